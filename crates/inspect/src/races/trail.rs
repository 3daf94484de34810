//! Trails: the innermost frames and the locks of an access, as a number that is cheap to find.
//!
//! A trail is built by steps, each adding a frame's position or a lock. Steps are remembered, so a
//! known one costs a look into a cache. Classes that appear in a trail stay loaded.

use std::cell::RefCell;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LazyLock};

use interpreter::{Position, fold_stack};
use parking_lot::Mutex;
use runtime::{Global, Location, Object, Thread};
use rustc_hash::FxHashMap;

use super::gaps::{self, Gap};
use crate::datum::{self, Datum};
use crate::happens_before::actor::{self, Actor};
use crate::happens_before::clock::SPARE_BITS;
use crate::happens_before::policy::Origin;
use crate::happens_before::shadow;
use crate::locks;

const DEPTH: usize = 16;
/// Past this many steps, new trails forget their callers.
const MAX_STEPS: usize = 1 << (SPARE_BITS - 2);
/// Locks after these go by the name of their class alone.
const NUMBERED_LOCKS: usize = 256;
const CACHE_BITS: u32 = 14;

/// Indices into the tables, innermost or latest first. Entry 0 of each table is empty.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Trail {
    places: [u32; DEPTH],
    locks: [u32; 4],
    /// The place of the program's frame that answers for the access; 0 if the JDK does.
    culprit: u32,
}

/// Numbers values from 1.
struct Table<T> {
    values: Vec<T>,
    numbers: FxHashMap<T, u32>,
}

impl<T: Clone + Default + Eq + std::hash::Hash> Table<T> {
    fn new() -> Self {
        Table {
            values: vec![T::default()],
            numbers: FxHashMap::default(),
        }
    }

    fn number(&mut self, value: T) -> u32 {
        *self.numbers.entry(value).or_insert_with_key(|value| {
            self.values.push(value.clone());
            self.values.len() as u32 - 1
        })
    }
}

/// The frames at a position, and the innermost that does not just act for its caller.
#[derive(Default)]
struct Place {
    frames: Vec<Location>,
    answering: Option<Location>,
    _keep_loaded: Vec<Global>,
}

struct Tables {
    trails: Table<Trail>,
    labels: Table<String>,
    places: Vec<Place>,
    place_numbers: FxHashMap<usize, u32>,
    /// From a trail, and a position's address or a lock's label, to the next trail.
    steps: FxHashMap<(u32, usize), u32>,
}

static TABLES: LazyLock<Mutex<Tables>> = LazyLock::new(|| {
    let (places, place_numbers, steps) = (
        vec![Place::default()],
        FxHashMap::default(),
        FxHashMap::default(),
    );
    Mutex::new(Tables {
        trails: Table::new(),
        labels: Table::new(),
        places,
        place_numbers,
        steps,
    })
});

thread_local! {
    static CACHE: RefCell<Vec<(usize, u32, u32)>> = RefCell::new(vec![(0, 0, 0); 1 << CACHE_BITS]);
}

/// The trail of the current access, if the program answers for it. Such trails have odd numbers.
pub fn of_program(cx: &Thread, actor: &mut Actor) -> Option<u32> {
    CACHE.with_borrow_mut(|cache| {
        let mut step = |from: u32, key: usize, position: Option<Position>| {
            let hash = (key as u64 ^ u64::from(from) << 24).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let entry = &mut cache[(hash >> (64 - CACHE_BITS)) as usize];
            if (entry.0, entry.1) != (key, from) {
                *entry = (key, from, TABLES.lock().step(cx, from, key, position));
            }
            entry.2
        };
        let stack = fold_stack(cx, |from, position| {
            step(from, position.address(), Some(position))
        });
        if stack % 2 == 0 {
            return None;
        }
        let Actor {
            lock_labels, owned, ..
        } = actor;
        let labels = lock_labels.get_or_insert_with(|| {
            let monitors = cx
                .locks()
                .iter()
                .filter_map(|record| cx.object_in(&record.object));
            let mut labels = Vec::new();
            for label in monitors
                .map(|monitor| label_of(cx, monitor))
                .chain(owned.iter().map(|lock| lock.1))
            {
                if !labels.contains(&label) {
                    labels.push(label);
                }
            }
            labels
        });
        Some(
            labels
                .iter()
                .fold(stack, |from, label| step(from, *label as usize, None)),
        )
    })
}

impl Tables {
    fn step(&mut self, cx: &Thread, from: u32, key: usize, position: Option<Position>) -> u32 {
        if let Some(known) = self.steps.get(&(from, key)) {
            return *known;
        }
        let (mut trail, is_full) = (
            self.trails.values[from as usize / 2],
            self.steps.len() >= MAX_STEPS,
        );
        if is_full {
            trail = Trail {
                culprit: trail.culprit,
                ..Trail::default()
            };
        }
        match position.map(|position| self.place(cx, position)) {
            _ if self.trails.values.len() == 1 << (SPARE_BITS - 1) => {
                gaps::note(Gap::Places);
                return from;
            }
            None if is_full => return from,
            None => {
                trail.locks.rotate_right(1);
                trail.locks[0] = key as u32;
            }
            Some(place) => {
                trail.places.rotate_right(1);
                trail.places[0] = place;
                if let Some(frame) = self.places[place as usize].answering {
                    trail.culprit = if Origin::of(frame.method.class()) == Origin::Program {
                        place
                    } else {
                        0
                    };
                }
            }
        }
        let number = 2 * self.trails.number(trail) + u32::from(trail.culprit != 0);
        if !is_full {
            self.steps.insert((from, key), number);
        }
        number
    }

    fn place(&mut self, cx: &Thread, position: Position) -> u32 {
        *self
            .place_numbers
            .entry(position.address())
            .or_insert_with(|| {
                let frames: Vec<_> = position.frames().collect();
                let unloadable = frames
                    .iter()
                    .map(|frame| frame.method.class())
                    .filter(|class| !class.arena.is_permanent());
                let mirrors = unloadable.filter_map(|class| cx.object_in(class.mirror_root()));
                self.places.push(Place {
                    _keep_loaded: mirrors.map(Global::new).collect(),
                    answering: frames
                        .iter()
                        .copied()
                        .find(|frame| !Origin::of(frame.method.class()).acts_for_caller()),
                    frames,
                });
                self.places.len() as u32 - 1
            })
    }
}

fn label_of(cx: &Thread, lock: Object<'_>) -> u32 {
    let label = &shadow::of(lock).label;
    if label.load(Relaxed) == 0 {
        let labels = &mut TABLES.lock().labels;
        let is_numbered =
            labels.values.len() <= NUMBERED_LOCKS || lock.class().name == "java/lang/Class";
        let name = if is_numbered {
            Datum::from(lock).brief(cx)
        } else {
            datum::simple_name(lock.class().name)
        };
        label.store(labels.number(locks::without_inner_class(name)), Relaxed);
    }
    label.load(Relaxed)
}

/// The thread has taken, or is giving up, a lock of `java.util.concurrent`.
pub fn note_owner(cx: &Thread, lock: Object<'_>, is_taken: bool) {
    if super::is_on() {
        let shadow = shadow::shared(lock);
        actor::with(|actor| {
            actor
                .owned
                .retain(|(other, _)| !Arc::ptr_eq(other, &shadow));
            if is_taken && lock.class().name.ends_with("Sync") {
                actor.owned.push((shadow, label_of(cx, lock)));
            }
            actor.lock_labels = None;
        });
    }
}

pub struct Description {
    pub frames: Vec<Location>,
    pub is_cut_short: bool,
    pub culprit: Option<Location>,
    /// Oldest first.
    pub locks: Vec<String>,
}

pub fn describe(number: u32) -> Description {
    let tables = TABLES.lock();
    let trail = tables.trails.values[number as usize / 2];
    let locks = trail.locks.iter().rev().filter(|label| **label != 0);
    let frames = trail
        .places
        .iter()
        .flat_map(|place| &tables.places[*place as usize].frames);
    Description {
        frames: frames.copied().collect(),
        is_cut_short: trail.places[DEPTH - 1] != 0,
        culprit: tables.places[trail.culprit as usize].answering,
        locks: locks
            .map(|label| tables.labels.values[*label as usize].clone())
            .collect(),
    }
}
