//! What is noted of each object, outside the heap, and found by the object's address.
//!
//! Invariant: an entry of the table is null or owns a count of its `Arc`, and is listed in `YOUNG`
//! or `OLD`. Entries are cleared only by [`follow`], while no thread holds an `Object`.

use std::ptr::null_mut;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicPtr, AtomicU32, AtomicU64};
use std::sync::{Arc, LazyLock, OnceLock};

use heap::{Collection, Ref};
use parking_lot::Mutex;
use runtime::{Global, Object, Value, vm};
use rustc_hash::FxHashMap;

use super::actor::Actor;
use super::clock::{AtomicEpoch, Clock, Epoch};
use super::variable::Variable;

/// Variables that no field has the offset of.
pub const MONITOR: usize = 0;
pub const INITIALIZATION: usize = 1;
pub const START: usize = 2;
pub const END: usize = 3;

#[derive(Default)]
pub struct Shadow {
    /// When the object's final fields were set.
    pub constructed: AtomicEpoch,
    /// Writes up to here are visible to all, as the object was reached through a final field (JLS 17.5).
    /// In a mirror, when its class was initialised.
    pub frozen: AtomicEpoch,
    /// Its name as a lock, or 0.
    pub label: AtomicU32,
    cells: OnceLock<Box<[Cell]>>,
    pub notes: Mutex<Notes>,
}

#[derive(Default)]
pub struct Notes {
    /// What has been released, by the offset of the variable.
    pub clocks: FxHashMap<usize, Clock>,
    /// Oldest first, by [`Variable::index`].
    pub histories: FxHashMap<usize, Vec<Former>>,
    /// That of a thread that is not running.
    pub actor: Option<Box<Actor>>,
}

/// A variable's last write and two of the reads since. Each is an epoch, with a trail in its spare bits.
pub struct Cell {
    pub write: AtomicU64,
    pub reads: [AtomicU64; 2],
}

/// A value that a variable had.
pub struct Former {
    /// Stands in for `value`, if that was an object. It is not kept alive.
    pub object: Option<Global>,
    pub value: Value,
    pub overwritten: Epoch,
    /// How often it has been read since.
    pub reads: u32,
}

impl Shadow {
    /// The cells of all the variables of this shadow's object, of which `variable` is one.
    #[inline]
    pub fn cells(&self, variable: Variable<'_>) -> &[Cell] {
        // SAFETY: zeros make a cell. Those of a large array take no memory until they are used.
        self.cells.get_or_init(|| unsafe {
            Box::new_zeroed_slice(variable.count_in_holder()).assume_init()
        })
    }

    pub fn release(&self, variable: usize, clock: &Clock) {
        self.notes
            .lock()
            .clocks
            .entry(variable)
            .or_default()
            .join(clock);
    }

    /// Adds what has been released on `variable`.
    pub fn add_clock_to(&self, variable: usize, clock: &mut Clock) {
        if let Some(released) = self.notes.lock().clocks.get(&variable) {
            clock.join(released);
        }
    }
}

const PAGE: usize = 1 << 16;
type Page = OnceLock<Box<[AtomicPtr<Shadow>]>>;

static TABLE: LazyLock<Box<[Page]>> = LazyLock::new(|| (0..PAGE).map(|_| Page::new()).collect());
static YOUNG: Mutex<Vec<Ref>> = Mutex::new(Vec::new());
static OLD: Mutex<Vec<Ref>> = Mutex::new(Vec::new());

/// Stands for all memory outside the heap.
pub static OUTSIDE: LazyLock<Arc<Shadow>> = LazyLock::new(Arc::default);

#[inline]
fn entry(object: Ref) -> &'static AtomicPtr<Shadow> {
    // SAFETY: zeros make a null pointer.
    let new_page = || unsafe { Box::new_zeroed_slice(PAGE).assume_init() };
    &TABLE[object.bits() as usize / PAGE].get_or_init(new_page)[object.bits() as usize % PAGE]
}

#[inline]
pub fn find(object: Object<'_>) -> Option<&Shadow> {
    // SAFETY: the entry owns a count until the next collection, which the borrow of `object` rules out.
    unsafe { entry(object.to_ref()).load(Acquire).as_ref() }
}

#[inline]
pub fn of(object: Object<'_>) -> &Shadow {
    find(object).unwrap_or_else(|| create(object))
}

/// A shadow that may be kept across collections.
pub fn shared(object: Object<'_>) -> Arc<Shadow> {
    of(object);
    let pointer = entry(object.to_ref()).load(Acquire);
    // SAFETY: `of` has filled the entry, which owns a count until the next collection.
    unsafe {
        Arc::increment_strong_count(pointer);
        Arc::from_raw(pointer)
    }
}

fn create(object: Object<'_>) -> &Shadow {
    let new = Arc::into_raw(Arc::<Shadow>::default()).cast_mut();
    match entry(object.to_ref()).compare_exchange(null_mut(), new, AcqRel, Acquire) {
        Ok(_) => YOUNG.lock().push(object.to_ref()),
        // SAFETY: another thread was first, so nothing else has this pointer.
        Err(_) => drop(unsafe { Arc::from_raw(new) }),
    }
    find(object).expect("just made")
}

/// Moves shadows as a collection has moved their objects, and frees those of the dead.
pub fn follow(collection: Collection, forward: &dyn Fn(Ref) -> Option<Ref>) {
    let (mut young, mut old) = (YOUNG.lock(), OLD.lock());
    match collection {
        Collection::Young => {
            old.extend(young.extract_if(.., |object| !vm().heap.is_young(*object)))
        }
        Collection::Full => young.append(&mut old),
    }
    // All leave first, since one may move to where another was.
    let leaving = young.drain(..).filter_map(|object| {
        let pointer = entry(object).load(Relaxed);
        entry(object).store(null_mut(), Relaxed);
        // SAFETY: the entry's count is now ours.
        let shadow = unsafe { Arc::from_raw(pointer) };
        Some((forward(object)?, shadow))
    });
    for (object, shadow) in leaving.collect::<Vec<_>>() {
        entry(object).store(Arc::into_raw(shadow).cast_mut(), Relaxed);
        young.push(object);
    }
}
