//! The one VM of this process, and the two traits through which it reaches the crates above it.

use std::ops::ControlFlow;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use classfile::{BasicType, Constant};
use heap::{Heap, Slot};
use parking_lot::Mutex;

use crate::arena::Arena;
use crate::class_space::ClassSpace;
use crate::constraints::Constraints;
use crate::global::RootTable;
use crate::monitor::MonitorTable;
use crate::safepoint::Safepoints;
use crate::strings::StringTable;
use crate::{
    Class, ClassBytes, Frame, Handle, Leaf, Loader, Method, Native, Object, Prelude, Site, Thread, Throws,
    Value,
};

/// Runs bytecode.
pub trait Engine: Send + Sync {
    /// Runs exactly `method`, without dispatch. `arguments` match its descriptor, receiver first.
    fn invoke(&self, cx: &mut Thread, method: &'static Method, arguments: &[Value]) -> Throws<Value>;

    /// Visits the frames of the current or a stopped thread, innermost first.
    fn walk(&self, thread: &Thread, visit: &mut dyn FnMut(Frame) -> ControlFlow<()>);

    /// A local variable of the frame `depth` below the innermost, if it holds an object.
    fn reference_in_local<'a>(&self, thread: &'a Thread, depth: usize, index: usize) -> Option<Object<'a>>;

    /// The frames of a continuation that is not mounted, innermost first.
    fn frozen_frames(&self, continuation: Object<'_>) -> Vec<Frame>;

    /// Visits each slot of a stopped thread's frames that holds a reference, once.
    fn roots(&self, thread: &Thread, visit: &mut dyn FnMut(&Slot));

    /// The address past a stopped thread's frames, or 0 if it has none.
    fn stack_top(&self, thread: &Thread) -> usize;
}

/// Supplies the boot classes, native methods and `java.lang.invoke`.
pub trait Library: Send + Sync {
    /// The bytes of a class of the bootstrap loader, and where they came from.
    fn boot_class(&self, cx: &mut Thread, name: &str) -> Throws<Option<(ClassBytes, &str)>>;

    /// The class that a built-in `ClassLoader` would define, if that is known without asking it.
    fn built_in_class(
        &self,
        cx: &mut Thread,
        loader: &'static Loader,
        name: &str,
    ) -> Throws<Option<&'static Class>>;

    /// Finds the body of a `native` method, on its first call.
    fn bind(&self, cx: &mut Thread, method: &'static Method) -> Throws<Native>;

    /// The methods of a boot class that count as `native` although they have bytecode.
    fn replaced(&self, class: &str) -> &'static [&'static str];

    /// A shortcut for a method of the bootstrap loader, which callers try before the method itself.
    /// Unless `is_for_speed`, it is not one that merely computes faster what the bytecode would.
    fn intrinsic(&self, method: &'static Method, is_for_speed: bool) -> Option<Leaf>;

    /// What must run before the body of a method of the bootstrap loader, until this answers `None`.
    fn prelude(&self, method: &'static Method) -> Option<Prelude>;

    /// Links `invokedynamic`, or a call of a public signature-polymorphic method, at pool entry `index`.
    fn link(&self, cx: &mut Thread, site: Site, index: u16) -> Throws<(&'static Method, Option<Handle>)>;

    /// Resolves a `MethodType`, `MethodHandle` or `Dynamic` [`Constant`]. Primitives come back boxed.
    fn constant(
        &self,
        cx: &mut Thread,
        class: &'static Class,
        index: u16,
        constant: Constant,
    ) -> Throws<Option<Handle>>;

    /// Called before the VM throws an `OutOfMemoryError` with this message.
    fn out_of_memory(&self, cx: &mut Thread, message: &str);
}

/// Which classes the bytecode verifier checks.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Verify {
    None,
    /// All but the JDK's own.
    #[default]
    Remote,
    All,
}

#[derive(Clone, Debug)]
pub struct Options {
    /// The JDK's feature release: 17, 21 or 25.
    pub java_version: u16,
    pub preview: bool,
    pub verify: Verify,
    pub verbose_class: bool,
    /// Bytes of VM stack for a thread that asks for no size.
    pub stack_size: usize,
    pub max_metaspace: Option<usize>,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            java_version: 25,
            preview: false,
            verify: Verify::default(),
            verbose_class: false,
            stack_size: 1 << 20,
            max_metaspace: None,
        }
    }
}

pub struct Vm {
    pub options: Options,
    pub heap: Heap,
    pub engine: Box<dyn Engine>,
    pub library: Box<dyn Library>,
    pub started: Instant,
    pub boot_loader: &'static Loader,
    pub class_space: ClassSpace,
    /// `-verbose:class`, which a management bean can switch.
    pub verbose_class: AtomicBool,
    /// Called after each collection, with the world still stopped.
    pub on_collection: OnceLock<fn()>,
    pub(crate) arenas: Mutex<Vec<&'static Arena>>,
    /// The arenas' roots that may point into the young generation.
    pub(crate) young_roots: Mutex<Vec<&'static Slot>>,
    pub(crate) globals: Mutex<RootTable>,
    pub(crate) weak_globals: Mutex<RootTable>,
    pub(crate) strings: Mutex<StringTable>,
    pub(crate) constraints: Mutex<Constraints>,
    pub(crate) monitors: MonitorTable,
    pub(crate) safepoints: Safepoints,
    pub(crate) primitives: [OnceLock<&'static Class>; 10],
}

static VM: OnceLock<Vm> = OnceLock::new();

/// The VM, once [`Vm::create`] has made it.
#[inline]
pub fn vm() -> &'static Vm {
    VM.get().expect("the VM has been created")
}

impl Vm {
    /// Creates the VM. Next attach a thread, and call [`Thread::bootstrap`] on it.
    pub fn create(
        options: Options,
        heap: Heap,
        engine: Box<dyn Engine>,
        library: Box<dyn Library>,
    ) -> std::io::Result<&'static Vm> {
        let boot_loader = Loader::boot();
        let class_space = ClassSpace::new()?;
        Ok(VM.get_or_init(|| Vm {
            verbose_class: options.verbose_class.into(),
            on_collection: OnceLock::new(),
            options,
            heap,
            engine,
            library,
            started: Instant::now(),
            boot_loader,
            class_space,
            arenas: Mutex::new(vec![boot_loader.arena]),
            young_roots: Mutex::default(),
            globals: Mutex::default(),
            weak_globals: Mutex::default(),
            strings: Mutex::default(),
            constraints: Mutex::default(),
            monitors: MonitorTable::default(),
            safepoints: Safepoints::default(),
            primitives: Default::default(),
        }))
    }

    /// The class of a primitive type or `void`.
    pub fn primitive(&self, basic_type: BasicType) -> &'static Class {
        self.primitives[basic_type as usize].get().expect("a primitive type, after bootstrap")
    }

    /// Every class in the method area. They stay valid until `cx` next reaches a safepoint.
    pub fn classes(&self, _cx: &Thread) -> Vec<&'static Class> {
        self.arenas.lock().iter().flat_map(|arena| arena.classes()).collect()
    }
}

impl Thread {
    /// Loads the classes that the runtime itself needs. Runs no Java code.
    pub fn bootstrap(&mut self) -> Throws<()> {
        self.scope(|cx| {
            cx.create_first_mirrors()?;
            cx.create_primitive_classes()?;
            cx.describe_references()?;
            cx.preallocate_errors()
        })
    }

    /// Runs exactly `method`. The caller has initialised its class, if it is static.
    pub fn invoke(&mut self, method: &'static Method, arguments: &[Value]) -> Throws<Value> {
        self.check_native_stack()?;
        vm().engine.invoke(self, method, arguments)
    }

    /// Calls `method` as bytecode would: a static one after initialising its class, an overridable
    /// one by selecting on the class of the first argument.
    pub fn call(&mut self, method: &'static Method, arguments: &[Value]) -> Throws<Value> {
        if method.is_static() {
            self.initialize(method.class())?;
            return self.invoke(method, arguments);
        }
        let receiver = self.non_null(arguments[0].reference())?;
        let selected = self.select(self.class_of(receiver), method.class(), method)?;
        self.invoke(selected, arguments)
    }

    /// Allocates an instance and runs `constructor` on it.
    pub fn construct(&mut self, constructor: &'static Method, arguments: &[Value]) -> Throws<Handle> {
        let object = self.new_instance(constructor.class())?;
        self.invoke(constructor, &[&[object.into()], arguments].concat())?;
        Ok(object)
    }
}
