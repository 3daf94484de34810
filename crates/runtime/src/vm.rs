//! The one VM of this process: its options, its heap and its tables.

use std::sync::OnceLock;
use std::time::Instant;

use classfile::BasicType;
use heap::Heap;
use parking_lot::Mutex;

use crate::loading::constraints::Constraints;
use crate::method_area::arena::Arena;
use crate::method_area::class_space::ClassSpace;
use crate::method_area::{array_class, mirror};
use crate::objects::global::RootTable;
use crate::objects::references;
use crate::objects::strings::StringTable;
use crate::threads::monitor::MonitorTable;
use crate::threads::safepoint::Safepoints;
use crate::{Class, Engine, Library, Loader, Root, Thread, Throws, exception};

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
    /// Whether `finalize` methods are called.
    pub finalization: bool,
    /// The most frames that a throwable records.
    pub max_trace_depth: usize,
    /// Whether those include the frames of hidden classes and `@Hidden` methods.
    pub show_hidden_frames: bool,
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
            finalization: true,
            max_trace_depth: 1024,
            show_hidden_frames: false,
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
    pub(crate) arenas: Mutex<Vec<&'static Arena>>,
    /// The arenas' roots that may point into the young generation.
    pub(crate) young_roots: Mutex<Vec<&'static Root>>,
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
    /// Creates the VM. Next attach a thread, and call [`Vm::bootstrap`].
    pub fn create(
        options: Options,
        heap: Heap,
        engine: Box<dyn Engine>,
        library: Box<dyn Library>,
    ) -> std::io::Result<&'static Vm> {
        let boot_loader = Loader::boot();
        let class_space = ClassSpace::new()?;
        Ok(VM.get_or_init(|| Vm {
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
        self.primitives[basic_type as usize]
            .get()
            .expect("a primitive type, after bootstrap")
    }

    /// Every class in the method area. They stay valid until `cx` next reaches a safepoint.
    pub fn classes(&self, _cx: &Thread) -> Vec<&'static Class> {
        self.arenas
            .lock()
            .iter()
            .flat_map(|arena| arena.classes())
            .collect()
    }

    /// Loads the classes that the runtime itself needs. Runs no Java code.
    pub fn bootstrap(&self, cx: &mut Thread) -> Throws<()> {
        cx.scope(|cx| {
            mirror::create_first_mirrors(cx)?;
            array_class::create_primitive_classes(cx)?;
            references::describe_to_heap(cx)?;
            exception::preallocate_errors(cx)
        })?;
        crate::notify(|listener| listener.bootstrapped());
        Ok(())
    }
}
