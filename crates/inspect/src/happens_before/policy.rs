//! What an access means, which depends on whose code makes it. Much of the JDK races on purpose, and
//! `java.util.concurrent` orders plain accesses with fences.

use classfile::{Access, BasicType};
use runtime::{Class, Field};

use crate::program;

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Program,
    /// A part of the JDK that leaves locking to its user.
    Unsynchronized,
    Concurrent,
    /// Variable handles, reflection and `sun.misc.Unsafe`, which access fields for others.
    Accessor,
    Other,
}

/// Their nested classes are meant too.
const UNSYNCHRONIZED: &str = "AbstractCollection AbstractList AbstractMap AbstractStringBuilder ArrayDeque \
    ArrayList Arrays BitSet Calendar Collections ComparableTimSort DualPivotQuicksort EnumMap \
    GregorianCalendar HashMap HashSet IdentityHashMap ImmutableCollections JumboEnumSet LinkedHashMap \
    LinkedList PriorityQueue RegularEnumSet SimpleDateFormat Spliterators StringBuilder StringJoiner \
    TimSort TreeMap TreeSet";

/// Maps cache their views in these, even for threads that only read.
const VIEWS: &str = "keySet values entrySet navigableKeySet descendingMap entrySetView navigableKeySetView \
    descendingMapView";

impl Origin {
    pub fn of(class: &Class) -> Origin {
        if program::is_own(class) || class.is_hidden() && !class.loader.is_boot() {
            return Origin::Program;
        }
        let outer = class
            .name
            .rsplit('/')
            .next()
            .and_then(|name| name.split('$').next());
        match class.package() {
            package if package.starts_with("java/util/concurrent") => Origin::Concurrent,
            "java/lang/invoke" | "jdk/internal/reflect" | "sun/misc" => Origin::Accessor,
            "java/util" | "java/lang" | "java/text"
                if UNSYNCHRONIZED.split(' ').any(|name| Some(name) == outer) =>
            {
                Origin::Unsynchronized
            }
            _ => Origin::Other,
        }
    }

    /// The mode of a field access by this code, if it matters.
    pub fn mode_of_field(self, field: &Field, is_write: bool) -> Option<Mode> {
        let is_reference = field.basic_type == BasicType::Reference;
        let is_set = |class, name| is_write && field.name == name && field.class().name == class;
        match self {
            _ if field.access.contains(Access::VOLATILE) => Some(Mode::Volatile),
            Origin::Unsynchronized if field.is_static() => None,
            Origin::Unsynchronized if VIEWS.split(' ').any(|name| name == field.name) => None,
            Origin::Program | Origin::Unsynchronized if field.access.contains(Access::FINAL) => {
                is_reference.then_some(Mode::Final)
            }
            Origin::Program | Origin::Unsynchronized => Some(Mode::Plain),
            _ if is_set("java/lang/Thread", "container") => Some(Mode::Start),
            _ if is_set(
                "java/util/concurrent/locks/AbstractOwnableSynchronizer",
                "exclusiveOwnerThread",
            ) =>
            {
                Some(Mode::Owner)
            }
            Origin::Concurrent
                if is_reference && !is_write && !field.access.contains(Access::FINAL) =>
            {
                Some(Mode::Volatile)
            }
            _ => None,
        }
    }

    pub fn mode_of_element(self, element: BasicType) -> Option<Mode> {
        match self {
            Origin::Program | Origin::Unsynchronized => Some(Mode::Plain),
            Origin::Concurrent if element == BasicType::Reference => Some(Mode::Volatile),
            _ => None,
        }
    }
}

/// Whether code of this class only does what its caller asks, so that the caller answers for its accesses.
pub fn acts_for_caller(class: &Class) -> bool {
    match Origin::of(class) {
        Origin::Unsynchronized | Origin::Accessor => true,
        Origin::Other => {
            matches!(
                class.name,
                "java/text/DateFormat" | "java/lang/reflect/Field" | "java/util/Map"
            )
        }
        Origin::Program | Origin::Concurrent => false,
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    /// It can race, and can be stale.
    Plain,
    /// Of a final reference.
    Final,
    /// It neither races nor, without a fence, orders.
    Opaque,
    /// A read acquires and a write releases.
    Volatile,
    /// The write by which a lock changes hands.
    Owner,
    /// A write that starting a virtual thread makes.
    Start,
}

/// The modes in which the `Unsafe` accessor of this name reads and writes.
pub fn modes_of_unsafe(name: &str) -> [Option<Mode>; 2] {
    let ends = |suffixes: &[&str]| suffixes.iter().any(|suffix| name.ends_with(suffix));
    if ["getAnd", "compareAnd", "weakCompareAnd"]
        .iter()
        .any(|prefix| name.starts_with(prefix))
    {
        let unless = |suffix| {
            Some(if ends(&["Plain", suffix]) {
                Mode::Opaque
            } else {
                Mode::Volatile
            })
        };
        return [unless("Release"), unless("Acquire")];
    }
    let mode = match () {
        _ if ends(&["Volatile", "Acquire", "Release"]) => Mode::Volatile,
        _ if ends(&["Opaque"]) => Mode::Opaque,
        _ => Mode::Plain,
    };
    ["get", "put"].map(|prefix| name.starts_with(prefix).then_some(mode))
}
