//! Where the runtime's records keep the things that machine code reads, in bytes from their starts.

use std::mem::offset_of;

use crate::method_area::dispatch::Entry;
use crate::method_area::subtype::DISPLAY;
use crate::{Class, Thread};

pub mod thread {
    use super::*;

    /// See [`VmStack::limit`](crate::VmStack::limit).
    pub const LIMIT: usize = offset_of!(Thread, stack.limit);
    pub const TOP_FRAME: usize = offset_of!(Thread, stack.frame);
    pub const TOP_INSTRUCTION: usize = offset_of!(Thread, stack.instruction);
    pub const NATIVE_FLOOR: usize = offset_of!(Thread, stack.native_frames.floor);
    /// One byte.
    pub const HAS_FAULTED: usize = offset_of!(Thread, stack.native_frames.has_faulted);
    pub const TLAB_TOP: usize = offset_of!(Thread, tlab.top);
    pub const TLAB_END: usize = offset_of!(Thread, tlab.end);
    /// The root that holds `Thread.currentThread()`.
    pub const CURRENT: usize = offset_of!(Thread, current);
    /// The same for `Thread.currentCarrierThread()`.
    pub const CARRIER: usize = offset_of!(Thread, carrier);
}

pub mod class {
    use super::*;

    /// The address of the root that holds the mirror.
    pub const MIRROR: usize = offset_of!(Class, mirror);
    /// The address of an array class's component class.
    pub const COMPONENT: usize = offset_of!(Class, component);
    /// One byte.
    pub const HAS_FINALIZER: usize = offset_of!(Class, initialization.has_finalizer);

    /// The class words of the ancestors, by depth. The class's own depth follows, in 32 bits. If it
    /// has no place among them, that depth is the index of the depth itself.
    pub const ANCESTORS: usize = offset_of!(Class, supertypes.display);
    pub const DEPTH: usize = offset_of!(Class, supertypes.depth);
    /// 64 bits, among them the [`interface_bit`] of each superinterface.
    pub const INTERFACE_FILTER: usize = offset_of!(Class, supertypes.filter);
    /// The start and the end of a list of the superinterfaces' addresses.
    pub const INTERFACES: usize = offset_of!(Class, supertypes.interface_addresses);

    /// The dispatch table's address, above 16 bits of mask for a selector.
    pub const DISPATCH: usize = offset_of!(Class, dispatch.entries);
    pub const DISPATCH_ENTRY_SIZE: usize = size_of::<Entry>();
    pub const DISPATCH_SELECTOR: usize = offset_of!(Entry, selector);
    pub const DISPATCH_CODE: usize = offset_of!(Entry, code);

    /// Where the subclasses of `class` have its class word, if they do.
    pub fn ancestor(class: &Class) -> Option<usize> {
        let depth = class.supertypes.depth as usize;
        (depth < DISPLAY).then_some(ANCESTORS + 4 * depth)
    }

    pub fn interface_bit(interface: &Class) -> u64 {
        interface.supertypes.bit
    }
}
