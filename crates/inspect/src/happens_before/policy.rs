//! What an access means, which depends on whose code makes it and on whose object it is.
//!
//! The JDK races on purpose in its own objects, so its code is checked only on objects that the
//! program *shares*: those that the program passes to it, and whatever their fields lead to.

use std::sync::atomic::Ordering::Relaxed;

use classfile::{Access, BasicType};
use runtime::{Class, Field, Object};

use super::shadow;
use crate::{datum, program};

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Program,
    /// Most of the JDK. Unless it takes locks, it leaves locking to its user.
    Library,
    /// `java.util.concurrent`, which orders plain accesses in ways of its own.
    Concurrent,
    /// Variable handles, reflection and `sun.misc.Unsafe`, which access fields for others.
    Accessor,
    /// Threads, classes and references, whose state the VM shares with the JDK.
    Core,
}

const STRING: &str = "java/lang/String";
const CORE_PACKAGES: [&str; 9] = [
    "java/lang/module",
    "java/lang/ref",
    "java/lang/reflect",
    "jdk/internal/loader",
    "jdk/internal/misc",
    "jdk/internal/module",
    "jdk/internal/ref",
    "jdk/internal/vm",
    "sun/invoke/util",
];
/// The starts of names in `java.lang`.
const CORE_CLASSES: [&str; 7] = [
    "BaseVirtualThread",
    "Class",
    "Module",
    "ScopedValue",
    "System",
    "Thread",
    "VirtualThread",
];

impl Origin {
    pub fn of(class: &Class) -> Origin {
        if program::is_own(class) || class.is_hidden() && !class.loader.is_boot() {
            return Origin::Program;
        }
        let is_core = |name: &str| CORE_CLASSES.iter().any(|start| name.starts_with(start));
        match (class.package(), class.name) {
            (_, "jdk/internal/misc/ScopedMemoryAccess") => Origin::Library,
            ("java/lang/invoke" | "jdk/internal/reflect" | "sun/misc", _) => Origin::Accessor,
            ("java/lang", name) if is_core(&name["java/lang/".len()..]) => Origin::Core,
            (package, _) if package.starts_with("java/util/concurrent") => Origin::Concurrent,
            (package, _) if CORE_PACKAGES.contains(&package) => Origin::Core,
            _ => Origin::Library,
        }
    }

    /// Whether such code only does what its caller asks, so that the caller answers for its accesses.
    pub fn acts_for_caller(self) -> bool {
        !matches!(self, Origin::Program | Origin::Concurrent)
    }

    /// The mode of a field access by this code, if it matters.
    pub fn mode_of_field(self, field: &Field, is_write: bool) -> Option<Mode> {
        let is_reference = field.basic_type == BasicType::Reference;
        let is_final = field.access.contains(Access::FINAL);
        let is_set = |class, name| is_write && field.name == name && field.class().name == class;
        match self {
            _ if field.access.contains(Access::VOLATILE) => Some(Mode::Volatile),
            Origin::Library if field.is_static() || field.class().name == STRING => None,
            Origin::Program | Origin::Library if is_final && is_reference => Some(Mode::Final),
            Origin::Program | Origin::Library if is_final => None,
            Origin::Program | Origin::Library => Some(Mode::Plain),
            _ if is_set("java/lang/Thread", "container") => Some(Mode::Start),
            _ if is_set(program::OWNABLE_LOCK, "exclusiveOwnerThread") => Some(Mode::Owner),
            Origin::Concurrent if is_reference && !is_write && !is_final => Some(Mode::Ordered),
            _ => None,
        }
    }

    pub fn mode_of_element(self, element: BasicType) -> Option<Mode> {
        match self {
            Origin::Program | Origin::Library => Some(Mode::Plain),
            Origin::Concurrent if element == BasicType::Reference => Some(Mode::Ordered),
            _ => None,
        }
    }
}

/// Notes that the program has handed `object` to the JDK.
pub fn share(object: Object<'_>) {
    // These never change, and are many.
    if object.class().name != STRING && !datum::is_box(object.class()) && !is_shared(object) {
        shadow::of(object).is_shared.store(true, Relaxed);
    }
}

/// Whether `object` is the program's: one that it has handed over, or an instance or the mirror of
/// one of its classes.
#[inline]
pub fn is_shared(object: Object<'_>) -> bool {
    let class = object.class();
    if class.name == "java/lang/Class" {
        return program::is_own(Class::of_mirror(object));
    }
    shadow::find(object).is_some_and(|shadow| shadow.is_shared.load(Relaxed))
        || !class.is_array() && program::is_own(class)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    /// It can race, and a read can be stale.
    Plain,
    /// Of a final reference.
    Final,
    /// It does not race, and orders only together with a fence. A read can be stale, but never
    /// goes back to an older value.
    Opaque,
    /// As `Opaque`, but a read acquires and a write releases.
    Ordered,
    /// As `Ordered`, but a read is never stale.
    Volatile,
    /// The write by which a lock changes hands.
    Owner,
    /// A write that starting a virtual thread makes.
    Start,
}

/// The modes in which the `Unsafe` accessor of this name reads and writes.
pub fn modes_of_unsafe(name: &str) -> [Option<Mode>; 2] {
    let suffixes = ["Volatile", "Acquire", "Release", "Opaque", "Plain"];
    let suffix = suffixes.into_iter().find(|suffix| name.ends_with(suffix));
    let updates = ["getAnd", "compareAnd", "weakCompareAnd"];
    if updates.iter().any(|prefix| name.starts_with(prefix)) {
        let modes = match suffix {
            Some("Acquire") => [Mode::Ordered, Mode::Opaque],
            Some("Release") => [Mode::Opaque, Mode::Ordered],
            Some("Plain") => [Mode::Opaque; 2],
            _ => [Mode::Volatile; 2],
        };
        return modes.map(Some);
    }
    let mode = match suffix {
        Some("Volatile") => Mode::Volatile,
        Some("Acquire" | "Release") => Mode::Ordered,
        Some("Opaque") => Mode::Opaque,
        _ => Mode::Plain,
    };
    match name.get(..3) {
        Some("get") => [Some(mode), None],
        Some("put") => [None, Some(mode)],
        _ => [None, None],
    }
}
