//! `java.lang.invoke`: linking `invokedynamic` and signature-polymorphic calls, and the constants
//! that go with them.
//!
//! The JDK links a call site by building method handles, which takes hundreds of classes and leaves
//! several frames in every call. So for the bootstrap methods that javac uses, the VM [spins](spin) a
//! small class that does the same job. Any site that is at all unusual goes to the JDK's [upcalls].

mod accessor;
#[expect(unsafe_code)]
mod concat;
mod conversion;
mod lambda;
pub(crate) mod member_name;
mod polymorphic;
mod record;
mod signature;
mod spin;
mod switch;
mod upcalls;

pub(crate) use spin::ENTRY;
pub(crate) use upcalls::constant;

use std::sync::atomic::Ordering::Relaxed;

use classfile::{BootstrapMethod, Constant, MemberRef};
use runtime::{
    Class, HOOKS, Handle, Location, Method, NativeFn, RuntimeConstantPool, Thread, Thrown, Throws,
    class, native,
};

/// A static method that takes a call's arguments and then the appendix, if there is one.
type Target = (&'static Method, Option<Handle>);

/// The kinds of method handle (JVMS 5.4.3.5).
mod kind {
    pub const GET_FIELD: u8 = 1;
    pub const GET_STATIC: u8 = 2;
    pub const PUT_FIELD: u8 = 3;
    pub const PUT_STATIC: u8 = 4;
    pub const VIRTUAL: u8 = 5;
    pub const STATIC: u8 = 6;
    pub const SPECIAL: u8 = 7;
    pub const NEW: u8 = 8;
    pub const INTERFACE: u8 = 9;
}

/// An `InvokeDynamic` or `Dynamic` constant of `caller`.
struct Dynamic {
    caller: &'static Class,
    pool: &'static RuntimeConstantPool,
    name: &'static str,
    descriptor: &'static str,
    handle: u16,
    arguments: Vec<u16>,
}

/// Why the VM does not link a site itself.
enum Declined {
    /// The JDK should link it.
    Unusual,
    /// Nothing can. To let the JDK try would run a loader or an initialiser for a second time.
    Failed(Thrown),
}

impl From<Thrown> for Declined {
    fn from(thrown: Thrown) -> Declined {
        Declined::Failed(thrown)
    }
}

type Attempt<T> = Result<T, Declined>;

fn require(condition: bool) -> Attempt<()> {
    if condition {
        Ok(())
    } else {
        Err(Declined::Unusual)
    }
}

/// Leaves a `LinkageError` to the JDK, which meets it again and has its own words for it.
fn or_decline<T>(cx: &mut Thread, result: Throws<T>) -> Attempt<T> {
    match result {
        Err(thrown) if class!("java/lang/LinkageError").includes(cx.thrown_class(&thrown)) => {
            cx.clear_exception();
            Err(Declined::Unusual)
        }
        _ => Ok(result?),
    }
}

/// `None` if the JDK should have its turn.
fn outcome<T>(attempt: Attempt<T>) -> Throws<Option<T>> {
    match attempt {
        Ok(result) => Ok(Some(result)),
        Err(Declined::Unusual) => Ok(None),
        Err(Declined::Failed(thrown)) => Err(thrown),
    }
}

/// Throws an error of the class `name`, whose cause is what was thrown.
fn wrap(cx: &mut Thread, thrown: Thrown, name: &str) -> Thrown {
    let cause = cx.catch(thrown);
    cx.throw_made(|cx| {
        let class = runtime::vm().boot_loader.load_class(cx, name)?;
        let constructor = class.declared_method("<init>", "(Ljava/lang/Throwable;)V");
        cx.construct(
            constructor.expect("a constructor with a cause"),
            &[cause.into()],
        )
    })
}

/// Resolving a dynamic constant or call site can only fail with an `Error` (JVMS 5.4.3.6), though
/// a class loader may throw anything on the way.
fn as_error(cx: &mut Thread, thrown: Thrown) -> Thrown {
    if class!("java/lang/Error").includes(cx.thrown_class(&thrown)) {
        return thrown;
    }
    wrap(cx, thrown, "java/lang/BootstrapMethodError")
}

impl Dynamic {
    fn at(pool: &'static RuntimeConstantPool, index: u16) -> Option<Dynamic> {
        let (Constant::InvokeDynamic {
            bootstrap,
            name_and_type,
        }
        | Constant::Dynamic {
            bootstrap,
            name_and_type,
        }) = pool.get(index)
        else {
            return None;
        };
        let (name, descriptor) = pool.name_and_type(name_and_type);
        let BootstrapMethod { handle, arguments } = pool.file().bootstrap_method(bootstrap);
        Some(Dynamic {
            caller: pool.class(),
            pool,
            name,
            descriptor,
            handle,
            arguments,
        })
    }

    /// The static argument at `position`.
    fn argument(&self, position: usize) -> Constant {
        self.arguments
            .get(position)
            .map_or(Constant::Unusable, |index| self.pool.get(*index))
    }

    fn string(&self, position: usize) -> Attempt<&'static str> {
        let Constant::String(text) = self.argument(position) else {
            return Err(Declined::Unusual);
        };
        Ok(self.pool.utf8(text))
    }

    fn class(&self, cx: &mut Thread, position: usize) -> Attempt<&'static Class> {
        require(matches!(self.argument(position), Constant::Class(_)))?;
        Ok(self.pool.resolve_class(cx, self.arguments[position])?)
    }

    /// The class and member of the `MethodHandle` constant at `index`, if it calls a static method.
    fn static_method(&self, index: u16) -> Attempt<(&'static str, MemberRef<'static>)> {
        let Constant::MethodHandle {
            kind: kind::STATIC,
            reference,
        } = self.pool.get(index)
        else {
            return Err(Declined::Unusual);
        };
        let member = self.pool.member(reference);
        require(
            !member.is_interface
                || self.pool.class_name(member.class) == "java/lang/constant/ClassDesc",
        )?;
        Ok((self.pool.class_name(member.class), member))
    }

    /// Resolves the member that a `MethodHandle` argument names at `reference`, and the class it names.
    fn member<T>(
        &self,
        cx: &mut Thread,
        reference: u16,
        resolve: fn(&RuntimeConstantPool, &mut Thread, u16) -> Throws<T>,
    ) -> Attempt<(&'static Class, T)> {
        let class = self
            .pool
            .resolve_class(cx, self.pool.member(reference).class)?;
        let member = resolve(self.pool, cx, reference);
        Ok((class, or_decline(cx, member)?))
    }

    fn link(&self, cx: &mut Thread, index: u16) -> Throws<Target> {
        match outcome(self.spin(cx))? {
            Some(target) => Ok(target),
            None => upcalls::link_call_site(cx, self, index),
        }
    }

    fn spin(&self, cx: &mut Thread) -> Attempt<Target> {
        const LOOKUP_AND_NAME: &str = "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;";
        const VARIADIC: &str =
            "Ljava/lang/invoke/MethodType;[Ljava/lang/Object;)Ljava/lang/invoke/CallSite;";
        // A spun class could not name a hidden caller.
        require(!self.caller.is_hidden())?;
        require(!HOOKS.forgoes_short_cuts.load(Relaxed))?;
        let (
            class,
            MemberRef {
                name, descriptor, ..
            },
        ) = self.static_method(self.handle)?;
        match (
            class,
            name,
            descriptor.strip_prefix(LOOKUP_AND_NAME).unwrap_or_default(),
        ) {
            ("java/lang/invoke/LambdaMetafactory", "metafactory", lambda::BOOTSTRAP) => {
                lambda::link(cx, self, false)
            }
            ("java/lang/invoke/LambdaMetafactory", "altMetafactory", VARIADIC) => {
                lambda::link(cx, self, true)
            }
            (
                "java/lang/invoke/StringConcatFactory",
                "makeConcatWithConstants",
                concat::BOOTSTRAP,
            ) => concat::link(cx, self),
            ("java/lang/runtime/ObjectMethods", "bootstrap", record::BOOTSTRAP) => {
                record::link(cx, self)
            }
            ("java/lang/runtime/SwitchBootstraps", "typeSwitch" | "enumSwitch", VARIADIC) => {
                switch::link(cx, self, name == "enumSwitch")
            }
            _ => Err(Declined::Unusual),
        }
    }
}

/// See [`runtime::Library::replaced`].
pub(crate) fn replaced(class: &str) -> &'static [&'static str] {
    match class {
        accessor::FACTORY => &accessor::REPLACED,
        "java/lang/invoke/MethodHandleImpl" => &["profile"],
        _ => &[],
    }
}

pub(crate) fn find(method: &Method) -> Option<NativeFn> {
    match (method.class().name, method.name) {
        (accessor::FACTORY, _) => Some(accessor::new_accessor),
        // The JDK would wrap the handle in one that counts calls, for the sake of a compiler.
        ("java/lang/invoke/MethodHandleImpl", "profile") => {
            Some(native!(|_: &mut Thread, handle: Handle| handle))
        }
        _ => member_name::find(method),
    }
}

/// See [`runtime::Library::link`].
pub(crate) fn link(cx: &mut Thread, site: Location, index: u16) -> Throws<Target> {
    let pool = site.pool();
    if let Some(dynamic) = Dynamic::at(pool, index) {
        return dynamic
            .link(cx, index)
            .map_err(|thrown| as_error(cx, thrown));
    }
    let is_bare = accessor::has_bare_handles(pool.class());
    match outcome(polymorphic::link(cx, pool, index, is_bare))? {
        Some(target) => Ok(target),
        None => upcalls::link_polymorphic(cx, pool, index),
    }
}
