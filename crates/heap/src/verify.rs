//! The heap verifier, which `--gc-stress` runs around collections.
//!
//! It checks that the spaces can be walked, that every root and slot holds null or the start of an object,
//! that every old slot pointing to a young object lies on a dirty card, and that each card's first object
//! is on record. A failure means that the VM lost a root or skipped a write barrier, or that a collector erred.

use crate::cards::{self, CARD_SIZE};
use crate::heap::State;
use crate::object::{Ref, Slot, WORD};
use crate::os::LOW_ADDRESSES;
use crate::region::{self, Region};
use crate::roots::Roots;

/// # Safety
/// The world must be stopped, with every TLAB retired.
pub(crate) unsafe fn verify(state: &mut State, roots: &mut dyn Roots, pending: &Slot) {
    let State { spaces, marks, layout, last_collection, .. } = state;
    let (starts, young_start) = (&mut marks.live, spaces.eden.start);
    let occupied = spaces.regions().map(Region::occupied);
    for addresses in occupied.clone() {
        // SAFETY: the caller's promise; each header is checked before the walk relies on it.
        unsafe {
            region::for_each_object(addresses.clone(), |object| {
                let (address, class) = (object.address(), object.class() as usize);
                assert!(
                    LOW_ADDRESSES.contains(&class) && class.is_multiple_of(WORD),
                    "heap verification: the object at {address:#x} has the class word {class:#x}"
                );
                let end = object.end();
                assert!(
                    end <= addresses.end,
                    "heap verification: the object at {address:#x} overruns its space"
                );
                starts.set(address);
                let mut cards = (address.next_multiple_of(CARD_SIZE)..end).step_by(CARD_SIZE);
                assert!(
                    address >= young_start || cards.all(|card| spaces.old.start_covering(card) == address),
                    "heap verification: the cards of the object at {address:#x} do not lead to it"
                );
            });
        }
    }

    let heap = spaces.addresses();
    let is_valid =
        |target: Ref| target.is_null() || (heap.contains(&target.address()) && starts.get(target.address()));
    let mut check_root = |slot: &Slot| {
        let (root, target) = (slot.address(), slot.get().address());
        assert!(
            is_valid(slot.get()),
            "heap verification: the root at {root:#x} holds {target:#x}, not an object"
        );
    };
    check_root(pending);
    roots.strong(*last_collection, &mut check_root);
    for addresses in occupied {
        // SAFETY: the first walk found the space sound.
        unsafe {
            region::for_each_object(addresses, |object| {
                layout.for_each_slot(object, object.shape(), |slot| {
                    let (address, target) = (object.address(), slot.get().address());
                    let fault = if !is_valid(slot.get()) {
                        "not an object"
                    } else if address < young_start && target >= young_start && !cards::is_dirty(slot.address()) {
                        "a young object, but its card is clean"
                    } else {
                        return;
                    };
                    panic!(
                        "heap verification: offset {} of the object at {address:#x} (class {:#x}, {:?}) holds \
                         {target:#x}, {fault}",
                        slot.address() - address,
                        object.class(),
                        object.shape().kind,
                    );
                });
            });
        }
    }
    starts.clear();
}
