//! What is noted of each object, outside the heap, and found by the object's address.
//!
//! Invariant: an entry of the table is null or owns a count of its `Arc`, and is listed in `YOUNG`
//! or `OLD`. Entries are cleared only by [`follow`], while no thread holds an `Object`.

use std::collections::BTreeMap;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicU64};
use std::sync::{Arc, LazyLock, OnceLock};

use heap::{Collection, Ref};
use parking_lot::Mutex;
use runtime::{Object, vm};
use rustc_hash::FxHashMap;

use super::actor::Actor;
use super::clock::{AtomicEpoch, Clock, Epoch};
use super::history::History;
use super::variable::Variable;

/// Variables that no field has the offset of.
pub const MONITOR: usize = 0;
pub const INITIALIZATION: usize = 1;
pub const START: usize = 2;
pub const END: usize = 3;

/// How many more reads of each variable are kept than its [`Cell`] has room for.
pub const PLANES: usize = 16;

/// One more read for every variable of an object. It is made when a thread needs it.
type Plane = OnceLock<Box<[AtomicU64]>>;

#[derive(Default)]
pub struct Shadow {
    /// When the object's final fields were set.
    pub constructed: Freeze,
    /// Writes up to here are visible to all, as the object was reached through a final field (JLS 17.5).
    /// In a mirror, when its class was initialised.
    pub frozen: Freeze,
    /// Whether the program has handed the object to the JDK.
    pub is_shared: AtomicBool,
    pub array_use: ArrayUse,
    /// Its name as a lock, or 0.
    pub label: AtomicU32,
    cells: OnceLock<Box<[Cell]>>,
    planes: OnceLock<Box<[Plane; PLANES]>>,
    pub notes: Mutex<Notes>,
}

#[derive(Default)]
pub struct Notes {
    /// What has been released, by the offset of the variable.
    pub clocks: FxHashMap<usize, Clock>,
    /// By [`Variable::index`].
    pub histories: BTreeMap<usize, History>,
    /// The epochs of reads for which there was no room.
    pub lost_reads: Option<Box<Clock>>,
    /// For the picture of working memory.
    pub users: Users,
    /// That of a thread that is not running.
    pub actor: Option<Box<Actor>>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Users {
    #[default]
    None,
    /// With its id.
    OneThread(i64),
    Many,
}

/// How an array is used as a whole. Which of its elements native code uses is not known.
#[derive(Default)]
pub struct ArrayUse {
    /// The epoch of the last use, as bits.
    pub last: AtomicU64,
    /// Whether two uses have come in no order.
    pub is_unordered: AtomicBool,
    pub is_native: AtomicBool,
}

/// A variable's last write and two of the reads since. Each is an epoch, with a trail in its spare bits.
pub struct Cell {
    pub write: AtomicU64,
    pub reads: [AtomicU64; 2],
}

/// The end of a constructor that set final fields.
#[derive(Default)]
pub struct Freeze {
    epoch: AtomicEpoch,
    /// What other threads had done before.
    clock: Mutex<Option<Arc<Clock>>>,
}

impl Freeze {
    #[inline]
    pub fn epoch(&self) -> Epoch {
        self.epoch.get()
    }

    pub fn set(&self, epoch: Epoch, clock: Option<Arc<Clock>>) {
        *self.clock.lock() = clock;
        self.epoch.set(epoch);
    }

    pub fn copy_from(&self, other: &Freeze) {
        let clock = other.clock.lock().clone();
        self.set(other.epoch(), clock);
    }

    /// Whether the actions of `epoch` happen before the freeze.
    pub fn follows(&self, epoch: Epoch) -> bool {
        let clock = self.clock.lock();
        self.epoch().covers(epoch) || clock.as_ref().is_some_and(|clock| clock.knows(epoch))
    }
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

    /// The place for a read of `variable` by a thread in `lane`, when the cell is full.
    pub fn further_read(&self, variable: Variable<'_>, lane: usize) -> &AtomicU64 {
        // SAFETY: zeros make an integer.
        let new = || unsafe { Box::new_zeroed_slice(variable.count_in_holder()).assume_init() };
        &self.planes.get_or_init(Box::default)[lane % PLANES].get_or_init(new)[variable.index]
    }

    /// All such places that there are for the variable at `index`.
    #[inline]
    pub fn further_reads(&self, index: usize) -> impl Iterator<Item = &AtomicU64> {
        let planes = self.planes.get().map_or(&[][..], |planes| &**planes);
        planes
            .iter()
            .filter_map(move |plane| Some(&plane.get()?[index]))
    }

    pub fn release(&self, variable: usize, clock: &Clock) {
        let clocks = &mut self.notes.lock().clocks;
        clocks.entry(variable).or_default().join(clock);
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
