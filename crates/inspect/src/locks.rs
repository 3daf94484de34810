//! Who holds and who awaits each lock: monitors, and the locks of `java.util.concurrent`.

use heap::mark;
use runtime::{Object, Thread, ThreadStatus, World, class, field};
use rustc_hash::FxHashMap;

use crate::datum::Datum;
use crate::program::{self, OWNABLE_LOCK};

const MOST_LOCKS: usize = 100;
const MOST_NAMES: usize = 20;

/// The parts that threads play for a lock, in the order in which they are listed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Holds,
    Enters,
    Waits,
    Parks,
}

const WORDS: [(Part, &str); 4] = [
    (Part::Holds, "held by"),
    (Part::Enters, "awaited by"),
    (Part::Waits, "a notify is awaited by"),
    (Part::Parks, "awaited by"),
];

/// A lock, and a `java.lang.Thread` that has to do with it.
struct Use<'a> {
    lock: Object<'a>,
    part: Part,
    thread: Object<'a>,
}

/// A lock of `java.util.concurrent` keeps its state in an inner object, whose name says nothing more.
pub fn without_inner_class(name: String) -> String {
    let inner = ["$NonfairSync", "$FairSync", "$Sync"];
    inner
        .iter()
        .fold(name, |name, inner| name.replace(inner, ""))
}

fn id_of(thread: Object<'_>) -> i64 {
    thread.get(field!("java/lang/Thread", "tid", i64))
}

fn monitor_uses<'a>(cx: &'a Thread, thread: &Thread, uses: &mut Vec<Use<'a>>) {
    let Some(object) = cx.object_in(&thread.current) else {
        return;
    };
    let mut add = |lock, part| {
        uses.push(Use {
            lock,
            part,
            thread: object,
        })
    };
    let awaited = cx.object_in(&thread.blocked_on);
    match (awaited, thread.peer().status()) {
        (Some(lock), ThreadStatus::Waiting | ThreadStatus::TimedWaiting) => add(lock, Part::Waits),
        (Some(lock), _) => add(lock, Part::Enters),
        (None, _) => {}
    }
    let entered = thread.locks().iter();
    for lock in entered.filter_map(|record| cx.object_in(&record.object)) {
        // A thread gives a monitor up while it waits on it.
        if Some(lock) != awaited {
            add(lock, Part::Holds);
        }
    }
}

/// One line for each lock that the program's threads hold or await. It walks the heap, since nothing
/// else lists the locks of `java.util.concurrent`, or the virtual threads.
pub fn describe(cx: &Thread, world: &World) -> String {
    let (mut uses, mut locked) = (Vec::new(), Vec::new());
    for thread in world.threads() {
        monitor_uses(cx, thread, &mut uses);
    }
    world.for_each_object(cx, |object| {
        if object.mark_word() & mark::LOCKED != 0 {
            locked.push(object);
        }
        let (lock, part, thread) = if class!(OWNABLE_LOCK).includes(object.class()) {
            let owner = object.reference(field!(OWNABLE_LOCK, "exclusiveOwnerThread"));
            (Some(object), Part::Holds, owner)
        } else if class!("java/lang/Thread").includes(object.class()) {
            let blocker = object.reference(field!("java/lang/Thread", "parkBlocker"));
            (blocker, Part::Parks, Some(object))
        } else {
            return;
        };
        if let (Some(lock), Some(thread)) = (lock, thread) {
            uses.push(Use { lock, part, thread });
        }
    });
    // Addresses differ from run to run, but this order does not.
    uses.sort_by_key(|it| (it.part, id_of(it.thread)));

    let in_jdk_only = world
        .threads()
        .filter(|it| program::own_frame(it).is_none());
    let housekeepers: Vec<_> = in_jdk_only
        .filter_map(|it| cx.object_in(&it.current))
        .collect();
    let (mut order, mut by_lock) = (Vec::new(), FxHashMap::<_, Vec<&Use>>::default());
    for lock_use in &uses {
        let group = by_lock.entry(lock_use.lock.to_ref()).or_default();
        if group.is_empty() {
            order.push(lock_use.lock);
        }
        group.push(lock_use);
    }
    order.retain(|lock| {
        let mut group = by_lock[&lock.to_ref()].iter();
        group.any(|it| !housekeepers.contains(&it.thread))
    });
    order.extend(
        locked
            .iter()
            .filter(|it| !by_lock.contains_key(&it.to_ref())),
    );

    if order.is_empty() {
        return "The program's threads hold and await no lock.".into();
    }
    let mut text = String::from("Locks:");
    for lock in order.iter().take(MOST_LOCKS) {
        let group = by_lock.get(&lock.to_ref()).map_or(&[][..], Vec::as_slice);
        let name = without_inner_class(Datum::from(*lock).brief(cx));
        text += &format!("\n  {name}: {}", parts(group, locked.contains(lock)));
    }
    if order.len() > MOST_LOCKS {
        text += &format!("\n  and {} more", order.len() - MOST_LOCKS);
    }
    text
}

fn parts(uses: &[&Use], is_locked: bool) -> String {
    let mut parts = Vec::new();
    for (part, words) in WORDS {
        let players = uses.iter().filter(|it| it.part == part);
        let mut threads: Vec<_> = players.map(|it| it.thread).collect();
        threads.dedup();
        let quoted = |thread: &Object| format!("\"{}\"", program::name_of(*thread));
        let mut names: Vec<_> = threads.iter().take(MOST_NAMES).map(quoted).collect();
        if threads.len() > MOST_NAMES {
            names.push(format!("and {} more", threads.len() - MOST_NAMES));
        }
        if !names.is_empty() {
            parts.push(format!("{words} {}", names.join(", ")));
        } else if part == Part::Holds && is_locked {
            parts.push("held by a virtual thread that is not mounted".into());
        }
    }
    parts.join("; ")
}
