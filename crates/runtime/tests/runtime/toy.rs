//! Just enough of an engine and a class library for the runtime to load classes and throw.
//!
//! The library makes up its classes on demand. The engine runs no bytecode: it knows the few methods
//! that the runtime calls, and notes each class initialiser.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Once;

use classfile::Access;
use classfile::writer::ClassWriter;
use heap::{Heap, ReferenceCell};
use minijvm_runtime::{
    Class, ClassBytes, Definition, Engine, Handle, Leaf, Library, Loader, Location, Method, Native,
    Object, Options, RuntimeConstantPool, Thread, Throws, Value, Vm, VmStack, class, exception,
    field, vm,
};

pub const OBJECT: &str = "java/lang/Object";

thread_local! {
    /// The classes whose initialisers this thread has run.
    pub static INITIALIZED: RefCell<Vec<&'static str>> = const { RefCell::new(Vec::new()) };
}

/// Runs `test` on a thread of the process's one VM.
pub fn run<R>(test: impl FnOnce(&mut Thread) -> Throws<R>) -> R {
    static START: Once = Once::new();
    START.call_once(|| {
        let options = Options {
            java_version: 21,
            ..Options::default()
        };
        let heap = Heap::new(&heap::Config::default()).unwrap();
        Vm::create(options, heap, Box::new(Toy), Box::new(Toy)).unwrap();
        attached(|cx| vm().bootstrap(cx));
    });
    attached(test)
}

/// Detaches after a panic too, or the other tests' collections would wait for this thread for ever.
fn attached<R>(body: impl FnOnce(&mut Thread) -> Throws<R>) -> R {
    let outcome = Thread::while_attached(VmStack::new(0).unwrap(), 1 << 20, |cx| {
        catch_unwind(AssertUnwindSafe(|| match body(cx) {
            Ok(result) => result,
            thrown => panic!("{}", error_of(cx, thrown)),
        }))
    });
    outcome.unwrap_or_else(|panic| resume_unwind(panic))
}

/// What was thrown, with its message.
pub fn error_of<T>(cx: &mut Thread, outcome: Throws<T>) -> String {
    let Err(thrown) = outcome else {
        return "nothing".into();
    };
    let throwable = cx.catch(thrown);
    cx.describe(throwable).replace("java.lang.", "")
}

/// A loader that finds only the boot classes and those given to it. The present scope keeps it alive.
pub fn new_loader(cx: &mut Thread) -> Throws<&'static Loader> {
    let class = class!("java/lang/ClassLoader").get(cx)?;
    let object = cx.new_instance(class)?;
    Ok(Loader::of(Some(cx.get(object))))
}

pub fn public_class(name: &str, superclass: &str) -> ClassWriter {
    ClassWriter::new(52, Access::PUBLIC | Access::SUPER, name, superclass)
}

pub fn interface(name: &str) -> ClassWriter {
    ClassWriter::new(
        52,
        Access::PUBLIC | Access::INTERFACE | Access::ABSTRACT,
        name,
        OBJECT,
    )
}

/// Adds a method that takes nothing and does nothing.
pub fn with_method(mut class: ClassWriter, access: Access, name: &str) -> ClassWriter {
    class.method(access, name, "()V", |code| _ = code.return_value("V"));
    class
}

pub fn define(
    cx: &mut Thread,
    loader: &'static Loader,
    class: ClassWriter,
) -> Throws<&'static Class> {
    loader.define_class(cx, class.finish().unwrap().into(), Definition::default())
}

struct Toy;

fn boot_class(name: &str) -> Option<ClassWriter> {
    let simple_name = name.strip_prefix("java/")?.rsplit('/').next()?;
    let superclass = match simple_name {
        "Cloneable" | "Serializable" => return Some(interface(name)),
        "LinkageError" | "OutOfMemoryError" | "StackOverflowError" => "java/lang/Error",
        "Error" => "java/lang/Throwable",
        _ if name.ends_with("Error") => exception::LINKAGE,
        _ if name.ends_with("Exception") => "java/lang/Throwable",
        _ => OBJECT,
    };
    let references: &[&str] = match simple_name {
        "Class" => &["classLoader", "module", "componentType", "classData"],
        "ClassLoader" => &["parallelLockMap", "nameAndId", "unnamedModule"],
        "Reference" => &["referent", "discovered", "next"],
        "String" => &["value"],
        "Throwable" => &["detailMessage", "cause", "backtrace"],
        _ => &[],
    };
    let mut class = public_class(name, superclass);
    for field in references {
        class.field(Access::PRIVATE, field, "Ljava/lang/Object;");
    }
    let native = Access::PUBLIC | Access::NATIVE;
    match simple_name {
        "ClassLoader" => {
            class.declare_method(native, "loadClass", "(Ljava/lang/String;)Ljava/lang/Class;")
        }
        "String" => class.field(Access::PRIVATE, "coder", "B"),
        "Throwable" => class.field(Access::PRIVATE, "depth", "I").declare_method(
            native,
            "getStackTrace",
            "()[Ljava/lang/StackTraceElement;",
        ),
        _ => &mut class,
    };
    for descriptor in ["()V", "(Ljava/lang/String;)V", "(Ljava/lang/Throwable;)V"] {
        class.declare_method(native, "<init>", descriptor);
    }
    Some(class)
}

/// The writer gives every class a superclass, which `Object` must lose again.
fn remove_superclass(bytes: &mut [u8]) {
    let file = classfile::ClassFile::parse(bytes).unwrap();
    let header = [file.access.bits(), file.this_class, file.super_class].map(u16::to_be_bytes);
    let at = bytes
        .windows(6)
        .position(|window| window == header.as_flattened());
    bytes[at.unwrap() + 4..][..2].fill(0);
}

// SAFETY: it supplies no natives, and its classes have no bytecode.
unsafe impl Library for Toy {
    fn boot_class(&self, _: &mut Thread, name: &str) -> Throws<Option<(ClassBytes, &str)>> {
        let Some(class) = boot_class(name) else {
            return Ok(None);
        };
        let mut bytes = class.finish().unwrap();
        if name == OBJECT {
            remove_superclass(&mut bytes);
        }
        Ok(Some((bytes.into(), "the toy library")))
    }

    fn built_in_class(
        &self,
        _: &mut Thread,
        _: &'static Loader,
        _: &str,
    ) -> Throws<Option<&'static Class>> {
        Ok(None)
    }

    fn bind(&self, cx: &mut Thread, method: &'static Method) -> Throws<Native> {
        Err(cx.throw(exception::UNSATISFIED_LINK, method))
    }

    fn replaced(&self, _: &str) -> &'static [&'static str] {
        &[]
    }

    fn intrinsic(&self, _: &'static Method, _: bool) -> Option<Leaf> {
        None
    }

    fn link(
        &self,
        cx: &mut Thread,
        _: Location,
        _: u16,
    ) -> Throws<(&'static Method, Option<Handle>)> {
        Err(cx.throw_plain(exception::UNSUPPORTED_OPERATION))
    }

    fn constant(
        &self,
        cx: &mut Thread,
        _: &'static RuntimeConstantPool,
        _: u16,
    ) -> Throws<Option<Handle>> {
        Err(cx.throw_plain(exception::UNSUPPORTED_OPERATION))
    }

    fn out_of_memory(&self, _: &mut Thread, _: &str) {}
}

// SAFETY: it has no frames.
unsafe impl Engine for Toy {
    unsafe fn invoke(
        &self,
        cx: &mut Thread,
        method: &'static Method,
        arguments: &[Value],
    ) -> Throws<Value> {
        match (method.name, arguments) {
            ("<init>", [this, message]) if method.descriptor.contains("String") => {
                let field = field!("java/lang/Throwable", "detailMessage");
                cx.write(this.reference().unwrap(), field, message.reference());
            }
            ("<clinit>", _) => {
                INITIALIZED.with_borrow_mut(|names| names.push(method.class().name));
                if method.class().name == "Failing" {
                    return Err(cx.throw(exception::ARITHMETIC, "/ by zero"));
                }
            }
            ("loadClass", [_, name]) => {
                let name = cx
                    .get(name.reference().unwrap())
                    .to_name()
                    .replace('.', "/");
                let class = vm().boot_loader.try_load_class(cx, &name)?;
                return Ok(class.map(|class| class.mirror(cx)).into());
            }
            _ => {}
        }
        Ok(Value::NULL)
    }

    fn walk(&self, _: &Thread, _: &mut dyn FnMut(Location) -> ControlFlow<()>) {}

    fn reference_in_local<'a>(&self, _: &'a Thread, _: usize, _: usize) -> Option<Object<'a>> {
        None
    }

    fn frozen_frames(&self, _: Object<'_>) -> Vec<Location> {
        Vec::new()
    }

    unsafe fn roots(&self, _: &Thread, _: &mut dyn FnMut(&ReferenceCell)) {}

    fn stack_top(&self, _: &Thread) -> usize {
        0
    }
}
