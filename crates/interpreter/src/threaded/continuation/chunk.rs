//! Frozen frames: a list of *chunks* in the heap, innermost first.
//!
//! A chunk is two ordinary arrays, so the collector needs to know nothing of it. A `long[]` has a
//! [`Preamble`] and a copy of some frames' slots. An `Object[]` has the next chunk's arrays, the held
//! monitors, the references among the slots in frame-map order, and mirrors that keep the frames'
//! classes loaded.

use heap::Ref;
use runtime::{Handle, KnownField, Location, Object, Thread, Throws, class, vm};
use smallvec::SmallVec;

use super::CONTINUATION;
use crate::threaded::activation::{Activation, Fp};
use crate::threaded::frame_map::for_each_reference;
use crate::threaded::machine::{Ip, object};

static SLOTS: KnownField<Ref> = KnownField::new(CONTINUATION, "vmFrames");
static REFERENCES: KnownField<Ref> = KnownField::new(CONTINUATION, "vmReferences");

/// The elements that lead to the next chunk.
const LINKS: usize = 2;

/// What precedes the slots. Addresses are those of the stack that the frames came from.
#[derive(Clone, Copy)]
pub struct Preamble {
    pub first_slot: Fp,
    /// The bytes that the chunks below this one take up.
    pub height: usize,
    pub top: Activation,
    pub locks: usize,
    /// Words to move on by once thawed.
    pub advance: usize,
    /// The address of a boxed [`Suspension`](runtime::Suspension) to see through first, or 0.
    pub suspension: usize,
}

impl Preamble {
    const LENGTH: usize = 7;

    fn pack(self) -> [i64; Preamble::LENGTH] {
        let Activation { fp, ip } = self.top;
        let place = [self.first_slot.0, self.height, fp.0, ip.0];
        let [first_slot, height, fp, ip] = place;
        let (locks, advance, suspension) = (self.locks, self.advance, self.suspension);
        [first_slot, height, fp, ip, locks, advance, suspension].map(|word| word as i64)
    }

    fn of(slots: &[i64]) -> Preamble {
        let [first_slot, height, fp, ip, locks, advance, suspension] =
            std::array::from_fn(|index| slots[index] as usize);
        Preamble {
            first_slot: Fp(first_slot),
            height,
            top: Activation {
                fp: Fp(fp),
                ip: Ip(ip),
            },
            locks,
            advance,
            suspension,
        }
    }

    /// The activations, innermost first, in a copy of the slots that starts at `copy`.
    fn activations_in(self, copy: Fp) -> impl Iterator<Item = Activation> {
        let moved = move |activation: Activation| {
            let offset = activation.fp.0.checked_sub(self.first_slot.0)?;
            Some(Activation {
                fp: Fp(copy.0 + offset),
                ..activation
            })
        };
        std::iter::successors(moved(self.top), move |activation| {
            moved(activation.fp.caller())
        })
    }
}

/// Consecutive frames of a stack, innermost first, which end at `ceiling`.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub activations: &'a [Activation],
    pub ceiling: Fp,
}

impl Run<'_> {
    pub fn first_slot(self) -> Fp {
        self.activations.last().expect("a frame").bottom()
    }

    fn for_each_reference(self, visit: impl FnMut(Fp)) {
        for_each_reference(self.activations.iter().copied(), self.ceiling, visit);
    }

    /// The mirrors of the frames' classes that could be unloaded.
    fn unloadable(self) -> impl Iterator<Item = Ref> {
        let activations = self.activations.iter();
        activations
            .map(|activation| activation.translation().method.class())
            .filter(|class| !class.arena.is_permanent())
            .map(|class| class.mirror_root().get())
    }

    /// The arrays of a chunk for these frames and so many monitors.
    pub fn allocate(self, cx: &mut Thread, locks: usize) -> Throws<[Handle; 2]> {
        let mut count = LINKS + locks + self.unloadable().count();
        self.for_each_reference(|_| count += 1);
        let length = Preamble::LENGTH + (self.ceiling.0 - self.first_slot().0) / 8;
        let slots = cx.new_array(vm().primitive(classfile::BasicType::Long), length as i32)?;
        let object_class = class!("java/lang/Object").get(cx)?;
        Ok([slots, cx.new_array(object_class, count as i32)?])
    }
}

#[derive(Clone, Copy)]
pub struct Chunk<'a> {
    pub slots: Object<'a>,
    pub references: Object<'a>,
}

impl<'a> Chunk<'a> {
    /// The innermost chunk that the continuation has not thawed.
    pub fn of(continuation: Object<'a>) -> Option<Chunk<'a>> {
        Some(Chunk {
            slots: continuation.reference(&SLOTS)?,
            references: continuation.reference(&REFERENCES)?,
        })
    }

    pub fn set(continuation: Object<'_>, chunk: Option<Chunk<'_>>) {
        continuation.set_reference(&SLOTS, chunk.map(|chunk| chunk.slots));
        continuation.set_reference(&REFERENCES, chunk.map(|chunk| chunk.references));
    }

    pub fn next(self) -> Option<Chunk<'a>> {
        Some(Chunk {
            slots: self.references.element(0)?,
            references: self.references.element(1)?,
        })
    }

    pub fn preamble(self) -> Preamble {
        Preamble::of(self.slots.elements())
    }

    fn frozen(self) -> &'a [i64] {
        &self.slots.elements()[Preamble::LENGTH..]
    }

    /// Fills the arrays, which [`Run::allocate`] made.
    pub fn fill(self, run: Run, preamble: Preamble, locks: &[Ref], next: Option<Chunk<'_>>) {
        self.slots.write_elements(0, &preamble.pack());
        let frozen = &self.slots.cells::<u64>().expect("a long[]")[Preamble::LENGTH..];
        for (index, slot) in (0..).zip(frozen) {
            slot.set(preamble.first_slot.get(index));
        }

        self.references.set_element(0, next.map(|next| next.slots));
        self.references
            .set_element(1, next.map(|next| next.references));
        let mut index = LINKS;
        let mut keep = |reference: Ref| {
            let kept = object(reference.bits() as i32);
            self.references.set_element(index, kept);
            index += 1;
        };
        locks.iter().copied().for_each(&mut keep);
        run.for_each_reference(|slot| keep(Ref::from_bits(slot.get(0) as u32)));
        run.unloadable().for_each(keep);
    }

    pub fn locks(self) -> impl Iterator<Item = Object<'a>> {
        let indices = LINKS..LINKS + self.preamble().locks;
        indices.map(move |index| self.references.element(index).expect("a monitor"))
    }

    /// Copies the frames to `first_slot`, as callees of `caller`. Returns them, innermost first.
    pub fn restore(self, first_slot: Fp, caller: Activation) -> SmallVec<[Activation; 32]> {
        let (preamble, frozen) = (self.preamble(), self.frozen());
        for (index, slot) in (0..).zip(frozen) {
            first_slot.set(index, *slot as u64);
        }
        let activations: SmallVec<[_; 32]> = preamble.activations_in(first_slot).collect();
        let callers = activations[1..].iter().chain([&caller]);
        for (activation, caller) in activations.iter().zip(callers) {
            activation.fp.set_caller(*caller);
        }
        let run = Run {
            activations: &activations,
            ceiling: first_slot.slot(frozen.len() as isize),
        };
        let mut index = LINKS + preamble.locks;
        run.for_each_reference(|slot| {
            let kept = self.references.element(index);
            slot.set(0, kept.map_or(0, |object| object.to_ref().bits().into()));
            index += 1;
        });
        activations
    }

    fn and_rest(self) -> impl Iterator<Item = Chunk<'a>> {
        std::iter::successors(Some(self), |chunk| chunk.next())
    }

    /// The frames of this chunk and of those after it, innermost first.
    pub fn frames(self) -> impl Iterator<Item = Location> {
        let chunks = self.and_rest();
        chunks
            .flat_map(|chunk| {
                let copy = Fp(chunk.frozen().as_ptr() as usize);
                chunk.preamble().activations_in(copy)
            })
            .flat_map(Activation::frames)
    }

    /// Visits a readable copy of each of those frames, with the address at which it ends.
    pub fn for_each_restored(self, mut visit: impl FnMut(Activation, Fp)) {
        for chunk in self.and_rest() {
            let mut buffer = vec![0u64; chunk.frozen().len()];
            let first_slot = Fp(buffer.as_mut_ptr() as usize);
            let mut ceiling = first_slot.slot(buffer.len() as isize);
            for activation in chunk.restore(first_slot, chunk.preamble().top) {
                visit(activation, ceiling);
                ceiling = activation.bottom();
            }
        }
    }
}
