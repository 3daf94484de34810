//! The heap verifier, which `--gc-stress` runs around collections.
//!
//! It checks that the spaces can be walked, that every root and slot holds null or the start of an object,
//! that every old slot pointing to a young object lies on a dirty card, and that each card's first object
//! is on record. A failure means that the VM lost a root or skipped a write barrier, or that a collector erred.

use crate::cards::{self, CARD_SIZE};
use crate::heap::State;
use crate::layout::{Ref, ReferenceCell, WORD};
use crate::object::Object;
use crate::old::OldSpace;
use crate::os::LOW_ADDRESSES;
use crate::region::Region;
use crate::roots::Roots;
use crate::world::StoppedHeap;

pub(crate) fn verify(
    world: StoppedHeap,
    state: &mut State,
    roots: &mut dyn Roots,
    pending: &ReferenceCell,
) {
    let State {
        spaces,
        marks,
        layout,
        last_collection,
        ..
    } = state;
    let (starts, young_start) = (&mut marks.live, spaces.eden.start);
    let occupied = spaces.regions().map(Region::occupied);
    for addresses in occupied.clone() {
        world.for_each_object(addresses.clone(), |object| {
            if let Some(fault) = misplaced(object, addresses.end, &spaces.old) {
                panic!(
                    "heap verification: the object at {:#x} {fault}",
                    object.address()
                );
            }
            starts.set(object.address());
        });
    }

    let heap = spaces.addresses();
    let is_valid = |target: Ref| {
        target.is_null() || (heap.contains(&target.address()) && starts.get(target.address()))
    };
    let mut check_root = |slot: &ReferenceCell| {
        let (root, target) = (slot.address(), slot.get().address());
        assert!(
            is_valid(slot.get()),
            "heap verification: the root at {root:#x} holds {target:#x}, not an object"
        );
    };
    check_root(pending);
    roots.strong(*last_collection, &mut check_root);

    let check_slot = |object: Object, slot: &ReferenceCell| {
        let (address, target) = (object.address(), slot.get().address());
        let fault = if !is_valid(slot.get()) {
            "not an object"
        } else if address < young_start && target >= young_start && !cards::is_dirty(slot.address())
        {
            "a young object, but its card is clean"
        } else {
            return;
        };
        let (offset, class, kind) = (
            slot.address() - address,
            object.class(),
            object.shape().kind,
        );
        panic!(
            "heap verification: offset {offset} of the object at {address:#x} (class {class:#x}, {kind:?}) \
             holds {target:#x}, {fault}"
        );
    };
    for addresses in occupied {
        world.for_each_object(addresses, |object| {
            layout.for_each_slot(object, object.shape(), |slot| check_slot(object, slot));
        });
    }
    starts.clear();
}

/// What is wrong with an object's header, or with its place in a space that is occupied up to `top`.
fn misplaced(object: Object, top: usize, old: &OldSpace) -> Option<String> {
    let (address, class) = (object.address(), object.class() as usize);
    if !LOW_ADDRESSES.contains(&class) || !class.is_multiple_of(WORD) {
        return Some(format!("has the class word {class:#x}"));
    }
    let mut cards = (address.next_multiple_of(CARD_SIZE)..object.end()).step_by(CARD_SIZE);
    if object.end() > top {
        Some("overruns its space".into())
    } else if address < old.region.limit && cards.any(|card| old.start_covering(card) != address) {
        Some("is not where its cards lead".into())
    } else {
        None
    }
}
