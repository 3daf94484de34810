//! The low memory that holds class records, and the count and limit of the whole method area.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use heap::{Cause, Reservation};
use parking_lot::Mutex;

use crate::{Arena, Class, Thread, Throws, vm};

/// For a process whose address space is limited.
const SMALL_CAPACITY: usize = 32 << 20;
const RECORD: usize = size_of::<Class>().next_multiple_of(64);

/// Unloadable metadata may grow by this much, or to twice its size, before classes are unloaded.
const GROWTH: usize = 8 << 20;

/// A count of bytes that remembers its highest value.
#[derive(Default)]
pub struct Gauge {
    used: AtomicUsize,
    peak: AtomicUsize,
}

impl Gauge {
    pub fn used(&self) -> usize {
        self.used.load(Relaxed)
    }

    pub fn peak(&self) -> usize {
        self.peak.load(Relaxed)
    }

    pub fn reset_peak(&self) {
        self.peak.store(self.used(), Relaxed);
    }
}

/// What the method area's bytes hold.
#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    /// Classes, and their files unless those are mapped.
    Metadata,
    Code,
}

pub struct ClassSpace {
    memory: Reservation,
    /// The offset of the first record never used, and the class words of freed ones.
    free: Mutex<(usize, Vec<u32>)>,
    gauges: [Gauge; 2],
    /// The bootstrap loader's metadata, which is outside the limit, as HotSpot's class-data archive is.
    boot: AtomicUsize,
    unloadable: AtomicUsize,
    collect_above: AtomicUsize,
    loaded: AtomicUsize,
    unloaded: AtomicUsize,
}

impl ClassSpace {
    pub(crate) fn new() -> std::io::Result<ClassSpace> {
        Ok(ClassSpace {
            memory: Reservation::low(1 << 30).or_else(|_| Reservation::low(SMALL_CAPACITY))?,
            free: Mutex::default(),
            gauges: Default::default(),
            boot: 0.into(),
            unloadable: 0.into(),
            collect_above: GROWTH.into(),
            loaded: 0.into(),
            unloaded: 0.into(),
        })
    }

    pub fn gauge(&self, content: Content) -> &Gauge {
        &self.gauges[content as usize]
    }

    pub(crate) fn used(&self) -> usize {
        self.gauges.iter().map(Gauge::used).sum()
    }

    pub(crate) fn record_bytes(&self) -> usize {
        let (top, freed) = &*self.free.lock();
        top - freed.len() * RECORD
    }

    /// How many classes have ever been loaded from class files, and how many of those unloaded.
    pub fn class_counts(&self) -> (usize, usize) {
        (self.loaded.load(Relaxed), self.unloaded.load(Relaxed))
    }

    /// Places the class that `make` builds, given its class word.
    pub(crate) fn place(&self, make: impl FnOnce(u32) -> Class) -> &'static Class {
        let class = self.place_unlisted(make);
        self.list(class);
        class
    }

    /// The same, but nothing counts or finds the class until it is [listed](Self::list).
    pub(crate) fn place_unlisted(&self, make: impl FnOnce(u32) -> Class) -> &'static Class {
        let word = {
            let (top, freed) = &mut *self.free.lock();
            freed.pop().unwrap_or_else(|| {
                *top += RECORD;
                assert!(*top <= self.memory.len(), "`make_room` leaves room");
                (self.memory.start() + *top - RECORD) as u32
            })
        };
        let class = make(word);
        // SAFETY: the record is unused, aligned and large enough.
        unsafe {
            (word as usize as *mut Class).write(class);
            Class::from_word(word)
        }
    }

    pub(crate) fn list(&self, class: &'static Class) {
        self.loaded.fetch_add(class.pool.is_some().into(), Relaxed);
        class.arena.adopt(class, RECORD);
    }

    /// # Safety
    /// Nothing refers to the class any more.
    pub(crate) unsafe fn free(&self, class: &'static Class) {
        let word = class.word();
        self.unloaded
            .fetch_add(class.pool.is_some().into(), Relaxed);
        // SAFETY: the caller's promise.
        unsafe { (word as usize as *mut Class).drop_in_place() };
        self.free.lock().1.push(word);
    }

    pub(crate) fn charge(&self, arena: &Arena, content: Content, bytes: usize) {
        let Gauge { used, peak } = self.gauge(content);
        peak.fetch_max(used.fetch_add(bytes, Relaxed) + bytes, Relaxed);
        if arena.is_boot && content == Content::Metadata {
            self.boot.fetch_add(bytes, Relaxed);
        } else if !arena.is_permanent() {
            self.unloadable.fetch_add(bytes, Relaxed);
        }
    }

    pub(crate) fn refund(&self, charged: [usize; 2]) {
        for (gauge, bytes) in self.gauges.iter().zip(charged) {
            gauge.used.fetch_sub(bytes, Relaxed);
            self.unloadable.fetch_sub(bytes, Relaxed);
        }
    }

    /// Called after each full collection.
    pub(crate) fn collected(&self) {
        let unloadable = self.unloadable.load(Relaxed);
        self.collect_above
            .store(unloadable + unloadable.max(GROWTH), Relaxed);
    }

    pub(crate) fn has_room(&self, bytes: usize) -> bool {
        // The margin is for the classes that other threads have reserved but not yet placed.
        let has_record = self.record_bytes() < self.memory.len() - (16 << 20);
        // Code does not count, or how hot a program runs would decide whether its classes fit.
        let metadata = self.gauge(Content::Metadata).used();
        let limited = metadata.saturating_sub(self.boot.load(Relaxed));
        has_record
            && vm()
                .options
                .max_metaspace
                .is_none_or(|limit| limited + bytes <= limit)
    }

    /// Collects if classes that might be unloaded have piled up.
    pub(crate) fn unload_if_due(&self, cx: &mut Thread) {
        if self.unloadable.load(Relaxed) > self.collect_above.load(Relaxed) {
            cx.collect(Cause::Metadata);
        }
    }

    /// Makes room for a new class, by unloading others if need be.
    pub(crate) fn make_room(&self, cx: &mut Thread, bytes: usize) -> Throws<()> {
        self.unload_if_due(cx);
        for cause in [Cause::Metadata, Cause::LastResort] {
            if self.has_room(bytes) {
                return Ok(());
            }
            cx.collect(cause);
        }
        if self.has_room(bytes) {
            Ok(())
        } else {
            Err(cx.throw_out_of_memory("Metaspace"))
        }
    }
}
