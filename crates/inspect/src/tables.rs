//! What the tools remember of objects and methods, kept right as objects move and classes unload.
//!
//! Invariant: no lock here is held across a safepoint.

use std::any::{Any, TypeId};
use std::sync::{Arc, LazyLock};

use heap::{Collection, Ref};
use parking_lot::Mutex;
use runtime::{Listener, Location, Method, Object, Thread, vm};
use rustc_hash::FxHashMap;

/// Objects are numbered from 1 as they are first shown. An identity hash would change the program.
#[derive(Default)]
struct Numbers {
    of: FxHashMap<Ref, u64>,
    last: u64,
}

type Note = (&'static Method, Arc<dyn Any + Send + Sync>);

static NUMBERS: LazyLock<Mutex<Numbers>> = LazyLock::new(Mutex::default);
static NOTES: LazyLock<Mutex<FxHashMap<(usize, TypeId), Note>>> = LazyLock::new(Mutex::default);

pub fn number_of(object: Object<'_>) -> u64 {
    let Numbers { of, last } = &mut *NUMBERS.lock();
    *of.entry(object.to_ref()).or_insert_with(|| {
        *last += 1;
        *last
    })
}

#[expect(unsafe_code)]
pub fn numbered(_cx: &Thread, number: u64) -> Option<Object<'_>> {
    let reference = *NUMBERS
        .lock()
        .of
        .iter()
        .find(|(_, other)| **other == number)?
        .0;
    // SAFETY: the table is updated by each collection.
    unsafe { Object::from_ref(reference) }
}

/// The method's note of type `T`, which `make` supplies the first time.
pub fn note_on<T: Any + Send + Sync>(
    method: &'static Method,
    make: impl FnOnce() -> Arc<T>,
) -> Arc<T> {
    let mut notes = NOTES.lock();
    let key = (std::ptr::from_ref(method) as usize, TypeId::of::<T>());
    notes
        .entry(key)
        .or_insert_with(|| (method, make()))
        .1
        .clone()
        .downcast()
        .expect("keyed by type")
}

/// The note of the method that stepped last, which spares most steps a lock and a look-up.
pub struct LastNote<T>(Option<(usize, Arc<T>)>);

impl<T> LastNote<T> {
    pub const NONE: Self = LastNote(None);

    #[inline]
    pub fn get(&mut self, frame: Location, find: impl FnOnce() -> Arc<T>) -> &T {
        let method = std::ptr::from_ref(frame.method) as usize;
        // A new call may be of a method that has taken the place of an unloaded one.
        self.0
            .take_if(|(other, _)| *other != method || frame.pc == 0);
        &self.0.get_or_insert_with(|| (method, find())).1
    }
}

/// Where a collection has put an object, or `None` if it died.
pub fn moved(
    collection: Collection,
    forward: &dyn Fn(Ref) -> Option<Ref>,
    object: Ref,
) -> Option<Ref> {
    if collection == Collection::Young && !vm().heap.is_young(object) {
        Some(object)
    } else {
        forward(object)
    }
}

pub struct Upkeep;

impl Listener for Upkeep {
    fn objects_moved(&self, collection: Collection, forward: &dyn Fn(Ref) -> Option<Ref>) {
        let numbers = &mut NUMBERS.lock().of;
        *numbers = numbers
            .drain()
            .filter_map(|(object, number)| Some((moved(collection, forward, object)?, number)))
            .collect();
        if collection == Collection::Full {
            NOTES
                .lock()
                .retain(|_, (method, _)| !method.class().arena.is_dead(forward));
        }
    }
}
