//! Throwing exceptions from Rust (JVMS 2.10).
//!
//! The VM throws too: for a null reference, a missing class or a full heap. It makes the exception
//! object, leaves it in the thread, and returns `Err(Thrown)`, which only says that it is there. `?`
//! carries that back to the engine, which looks for a handler as if `athrow` had run.

use std::fmt::Display;
use std::sync::OnceLock;

use crate::{Class, Handle, Root, Thread, Value, class, field, vm};

/// Proof that the thread has a pending exception.
#[derive(Debug)]
pub struct Thrown(());

pub type Throws<T> = Result<T, Thrown>;

macro_rules! names {
    ($($constant:ident $name:literal)*) => {
        $(pub const $constant: &str = concat!("java/lang/", $name);)*
    };
}

names! {
    ABSTRACT_METHOD "AbstractMethodError"
    ARITHMETIC "ArithmeticException"
    ARRAY_INDEX "ArrayIndexOutOfBoundsException"
    ARRAY_STORE "ArrayStoreException"
    CLASS_CAST "ClassCastException"
    CLASS_CIRCULARITY "ClassCircularityError"
    CLASS_FORMAT "ClassFormatError"
    CLASS_NOT_FOUND "ClassNotFoundException"
    ILLEGAL_ACCESS "IllegalAccessError"
    ILLEGAL_ARGUMENT "IllegalArgumentException"
    ILLEGAL_MONITOR_STATE "IllegalMonitorStateException"
    ILLEGAL_STATE "IllegalStateException"
    INCOMPATIBLE_CLASS_CHANGE "IncompatibleClassChangeError"
    INITIALIZER "ExceptionInInitializerError"
    INSTANTIATION "InstantiationError"
    INTERNAL "InternalError"
    INTERRUPTED "InterruptedException"
    LINKAGE "LinkageError"
    NEGATIVE_ARRAY_SIZE "NegativeArraySizeException"
    NO_CLASS_DEF "NoClassDefFoundError"
    NO_SUCH_FIELD "NoSuchFieldError"
    NO_SUCH_METHOD "NoSuchMethodError"
    NULL_POINTER "NullPointerException"
    OUT_OF_MEMORY "OutOfMemoryError"
    SECURITY "SecurityException"
    STACK_OVERFLOW "StackOverflowError"
    UNSATISFIED_LINK "UnsatisfiedLinkError"
    UNSUPPORTED_CLASS_VERSION "UnsupportedClassVersionError"
    UNSUPPORTED_OPERATION "UnsupportedOperationException"
    VERIFY "VerifyError"
}

pub(crate) const HEAP_SPACE: &str = "Java heap space";

/// Thrown, without a stack trace, when the heap has no room even for an error.
static LAST_RESORT: OnceLock<&'static Root> = OnceLock::new();

impl Thread {
    pub fn throw_object(&mut self, throwable: Handle) -> Thrown {
        self.exception.set(Some(self.get(throwable)));
        Thrown(())
    }

    /// Throws a new instance of the boot class named `class`.
    #[cold]
    pub fn throw(&mut self, class: &str, message: impl Display) -> Thrown {
        self.throw_with(class, Some(&message.to_string()), None)
    }

    /// Throws without a message.
    #[cold]
    pub fn throw_plain(&mut self, class: &str) -> Thrown {
        self.throw_with(class, None, None)
    }

    pub(crate) fn throw_with(
        &mut self,
        class: &str,
        message: Option<&str>,
        cause: Option<Handle>,
    ) -> Thrown {
        log::debug!("throwing {class}: {}", message.unwrap_or_default());
        self.throw_made(|cx| {
            let class = vm().boot_loader.load_class(cx, class)?;
            cx.new_throwable(class, message, cause)
        })
    }

    /// Throws what `make` returns, or what it throws.
    pub fn throw_made(&mut self, make: impl FnOnce(&mut Thread) -> Throws<Handle>) -> Thrown {
        self.clear_exception();
        self.scope(|cx| {
            make(cx).map_or_else(|thrown| thrown, |throwable| cx.throw_object(throwable))
        })
    }

    pub fn new_throwable(
        &mut self,
        class: &'static Class,
        message: Option<&str>,
        cause: Option<Handle>,
    ) -> Throws<Handle> {
        let message = message
            .map(|message| self.new_string(message).map(Value::from))
            .transpose()?;
        let descriptor = if message.is_some() {
            "(Ljava/lang/String;)V"
        } else {
            "()V"
        };
        let Some(constructor) = class.declared_method("<init>", descriptor) else {
            return Err(self.throw(NO_SUCH_METHOD, format_args!("{class}.<init>{descriptor}")));
        };
        let throwable = self.construct(constructor, message.as_slice())?;
        if cause.is_some() {
            self.write(throwable, field!("java/lang/Throwable", "cause"), cause);
        }
        Ok(throwable)
    }

    /// Takes the pending exception.
    pub fn catch(&mut self, _: Thrown) -> Handle {
        let throwable = self
            .handle_of(&self.exception)
            .expect("a pending exception");
        self.clear_exception();
        throwable
    }

    pub fn clear_exception(&mut self) {
        self.exception.set(None);
    }

    /// For JNI, where an exception stays pending while native code runs.
    #[inline]
    pub fn check_exception(&self) -> Throws<()> {
        if self.exception.get().is_null() {
            Ok(())
        } else {
            Err(Thrown(()))
        }
    }

    /// The class of the pending exception.
    pub fn thrown_class(&self, _: &Thrown) -> &'static Class {
        self.object_in(&self.exception)
            .expect("a pending exception")
            .class()
    }

    /// `Throwable.toString()` as far as it can be told without running Java code.
    pub fn describe(&self, throwable: Handle) -> String {
        let class = self.class_of(throwable);
        self.message_of(throwable).map_or_else(
            || class.to_string(),
            |message| format!("{class}: {message}"),
        )
    }

    /// `Throwable.getCause()`, unless a subclass overrides that.
    pub fn cause_of(&self, throwable: Handle) -> Option<Handle> {
        let cause = self.read(throwable, field!("java/lang/Throwable", "cause"))?;
        // Until a cause is set, the field points at the throwable itself.
        if self.get(cause) == self.get(throwable) {
            None
        } else {
            Some(cause)
        }
    }

    pub(crate) fn message_of(&self, throwable: Handle) -> Option<String> {
        self.get(throwable)
            .reference(field!("java/lang/Throwable", "detailMessage"))
            .map(|message| message.to_name())
    }

    #[cold]
    pub fn throw_stack_overflow(&mut self) -> Thrown {
        self.throw_made(|cx| {
            let class = class!(STACK_OVERFLOW).get(cx)?;
            cx.new_error(class, None)
        })
    }

    #[cold]
    pub fn throw_out_of_memory(&mut self, message: &str) -> Thrown {
        let last_resort = *LAST_RESORT
            .get()
            .expect("the heap has room to start the VM");
        if std::mem::replace(&mut self.is_out_of_memory, true) {
            self.exception.set(self.object_in(last_resort));
            return Thrown(());
        }
        vm().library.out_of_memory(self, message);
        let class = self.object_in(last_resort).expect("preallocated").class();
        let thrown = self.throw_made(|cx| cx.new_error(class, Some(message)));
        self.is_out_of_memory = false;
        thrown
    }

    /// Makes an error without running its constructor, for which there may be no room.
    fn new_error(&mut self, class: &'static Class, message: Option<&str>) -> Throws<Handle> {
        let error = self.allocate_instance(class)?;
        let message = message
            .map(|message| self.new_string(message))
            .transpose()?;
        self.write(
            error,
            field!("java/lang/Throwable", "detailMessage"),
            message,
        );
        self.write(error, field!("java/lang/Throwable", "cause"), error);
        self.fill_in_stack_trace(error)?;
        Ok(error)
    }
}

pub(crate) fn preallocate_errors(cx: &mut Thread) -> Throws<()> {
    class!(STACK_OVERFLOW).get(cx)?;
    let class = vm().boot_loader.load_class(cx, OUT_OF_MEMORY)?;
    let error = cx.new_error(class, Some(HEAP_SPACE))?;
    // Shared by all threads, so it must not take a cause.
    cx.write(error, field!("java/lang/Throwable", "cause"), None);
    LAST_RESORT.get_or_init(|| vm().boot_loader.arena.root(Some(cx.get(error))));
    Ok(())
}
