//! Detecting a class that would be its own supertype (JVMS 5.3.5, `ClassCircularityError`).
//!
//! Defining a class loads its supertypes first. If `A` extends `B` and `B` extends `A`, one thread
//! would recurse for ever. Two threads that start from either end would each hold one class's
//! loading lock and wait for the other's. So a thread notes "`A` waits for `B`" before it asks the
//! loader for `B`, and whoever would close a circle of such notes throws instead.

use parking_lot::Mutex;

use crate::{Class, Loader, Thread, Throws, exception};

/// A class that is being defined, and the supertype that it waits for.
struct Wait {
    thread: u64,
    loader: u64,
    class: String,
    supertype: String,
}

static WAITS: Mutex<Vec<Wait>> = Mutex::new(Vec::new());

/// Runs `load`, which asks `loader` for `supertype` on behalf of `class`, unless that cannot end.
pub(crate) fn guard(
    cx: &mut Thread,
    loader: &Loader,
    (class, supertype): (&str, &str),
    load: impl FnOnce(&mut Thread) -> Throws<&'static Class>,
) -> Throws<&'static Class> {
    let wait = Wait {
        thread: cx.peer.id,
        loader: loader.id,
        class: class.into(),
        supertype: supertype.into(),
    };
    let mut waits = WAITS.lock();
    if let Some(name) = wait.circle_through(&waits) {
        drop(waits);
        return Err(cx.throw(exception::CLASS_CIRCULARITY, name));
    }
    waits.push(wait);
    drop(waits);

    let result = load(cx);

    let mut waits = WAITS.lock();
    let own = waits.iter().rposition(|wait| wait.thread == cx.peer.id);
    waits.remove(own.expect("pushed above"));
    result
}

impl Wait {
    /// The name of the class at which this wait would close a circle.
    fn circle_through(&self, waits: &[Wait]) -> Option<&str> {
        // A circle may pass through other loaders, or a loader's own code. On one thread, it still
        // comes back to the same definition.
        let is_repeat = |other: &Wait| {
            (other.thread, other.loader, &other.class) == (self.thread, self.loader, &self.class)
        };
        if waits.iter().any(is_repeat) {
            return Some(&self.class);
        }
        let mut awaited = &self.supertype;
        for _ in 0..=waits.len() {
            if *awaited == self.class {
                return Some(&self.supertype);
            }
            let is_next = |other: &&Wait| other.loader == self.loader && other.class == *awaited;
            awaited = &waits.iter().find(is_next)?.supertype;
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::Wait;

    fn wait(thread: u64, loader: u64, class: &str, supertype: &str) -> Wait {
        let (class, supertype) = (class.into(), supertype.into());
        Wait {
            thread,
            loader,
            class,
            supertype,
        }
    }

    #[test]
    fn the_last_of_three_threads_closes_the_circle() {
        let waits = [wait(1, 7, "A", "B"), wait(2, 7, "B", "C")];
        assert_eq!(wait(3, 7, "C", "A").circle_through(&waits), Some("A"));
        assert_eq!(wait(3, 7, "C", "D").circle_through(&waits), None);
        assert_eq!(wait(3, 7, "D", "A").circle_through(&waits), None);
    }

    #[test]
    fn the_same_names_in_another_loader_are_other_classes() {
        let waits = [wait(1, 7, "A", "B")];
        assert_eq!(wait(2, 8, "B", "A").circle_through(&waits), None);
    }

    #[test]
    fn two_threads_may_define_one_class_but_one_thread_may_not_do_so_twice() {
        let waits = [wait(1, 7, "A", "B")];
        assert_eq!(wait(2, 7, "A", "B").circle_through(&waits), None);
        assert_eq!(wait(1, 7, "A", "B").circle_through(&waits), Some("A"));
    }
}
