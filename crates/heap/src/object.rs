//! Reading and writing the memory of one object, as [`layout`](crate::layout) draws it.

use crate::layout::{
    CLASS_OFFSET, ELEMENTS_OFFSET, LENGTH_OFFSET, MARK_OFFSET, MIRROR_REFERENCES_OFFSET, Ref,
    ReferenceCell, SLOT_SIZE, Shape, ShapeKind, WORD,
};

const FILLER_CLASS: u32 = 0;

/// The size of `object` in bytes.
///
/// # Safety
/// `object` must be a heap object with its header written.
#[inline]
pub unsafe fn size_of(object: Ref) -> usize {
    // SAFETY: the caller's promise.
    let object = unsafe { Object::at(object.address()) };
    object.size(object.shape())
}

/// Visits the slots through which `object` holds others strongly: all but `Reference.referent`.
///
/// # Safety
/// `object` must be a heap object with its header written, and must not move during the call.
#[inline]
pub unsafe fn for_each_reference(object: Ref, f: impl FnMut(&ReferenceCell)) {
    // SAFETY: the caller's promise.
    let object = unsafe { Object::at(object.address()) };
    object.for_each_strong_slot(object.shape(), f);
}

/// An object or filler that is known to lie at this address. It is valid, as are the shapes and slots
/// that it lends, only until a collection moves or frees it, so none outlives the collection or walk
/// that made it.
#[derive(Clone, Copy)]
pub(crate) struct Object(usize);

impl Object {
    /// # Safety
    /// An object or a filler must start at `address`.
    #[inline(always)]
    pub unsafe fn at(address: usize) -> Object {
        Object(address)
    }

    /// Turns `size` bytes into a filler.
    ///
    /// # Safety
    /// They must be heap memory that holds nothing live.
    #[inline]
    pub unsafe fn fill(address: usize, size: usize) {
        Object(address).set_header((size / WORD) as u32, FILLER_CLASS);
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.0
    }

    #[inline(always)]
    pub fn reference(self) -> Ref {
        Ref::from_address(self.0)
    }

    /// The field at `offset`, which must come from this object's shape or the reference layout.
    #[inline(always)]
    pub fn slot(self, offset: u32) -> &'static ReferenceCell {
        // SAFETY: the offset lies inside the object, and any four aligned bytes are a valid slot.
        unsafe { &*((self.0 + offset as usize) as *const ReferenceCell) }
    }

    #[inline(always)]
    fn read(self, offset: usize) -> u32 {
        self.slot(offset as u32).get().bits()
    }

    #[inline(always)]
    pub fn mark(self) -> u32 {
        self.read(MARK_OFFSET)
    }

    #[inline(always)]
    pub fn class(self) -> u32 {
        self.read(CLASS_OFFSET)
    }

    #[inline(always)]
    pub fn set_header(self, mark: u32, class: u32) {
        self.slot(MARK_OFFSET as u32).set(Ref::from_bits(mark));
        self.slot(CLASS_OFFSET as u32).set(Ref::from_bits(class));
    }

    #[inline(always)]
    pub fn is_filler(self) -> bool {
        self.class() == FILLER_CLASS
    }

    /// Not for fillers, nor for objects that a young collection has forwarded.
    #[inline(always)]
    pub fn shape(self) -> &'static Shape {
        // SAFETY: the class word points to a shape, which the VM frees only when no instance is left.
        unsafe { &*(self.class() as usize as *const Shape) }
    }

    #[inline(always)]
    pub fn size(self, shape: &Shape) -> usize {
        match shape.unit as usize {
            0 => shape.size as usize,
            unit => (shape.fixed as usize + unit * self.length() + WORD - 1) & !(WORD - 1),
        }
    }

    /// The address after this object or filler.
    #[inline(always)]
    pub fn end(self) -> usize {
        self.0
            + if self.is_filler() {
                self.mark() as usize * WORD
            } else {
                self.size(self.shape())
            }
    }

    #[inline(always)]
    fn length(self) -> usize {
        self.read(LENGTH_OFFSET) as usize
    }

    /// The reference slots that the shape does not list: an array's elements or a mirror's statics.
    #[inline(always)]
    pub fn trailing_slots(self, shape: &Shape) -> &'static [ReferenceCell] {
        let (offset, count) = match shape.kind {
            ShapeKind::ReferenceArray => (ELEMENTS_OFFSET, self.length()),
            ShapeKind::Mirror => (
                shape.size as usize,
                self.read(MIRROR_REFERENCES_OFFSET) as usize,
            ),
            _ => return &[],
        };
        // SAFETY: the object's own length says that these slots lie inside it.
        unsafe { std::slice::from_raw_parts((self.0 + offset) as *const ReferenceCell, count) }
    }

    /// Those of the trailing slots that lie between two addresses.
    #[inline(always)]
    pub fn trailing_slots_within(
        self,
        shape: &Shape,
        start: usize,
        end: usize,
    ) -> &'static [ReferenceCell] {
        let slots = self.trailing_slots(shape);
        let index = |address: usize| {
            (address.saturating_sub(slots.as_ptr() as usize) / SLOT_SIZE).min(slots.len())
        };
        &slots[index(start)..index(end)]
    }

    /// Visits the reference fields that the shape lists.
    #[inline(always)]
    pub fn for_each_field(self, shape: &Shape, mut visit: impl FnMut(&'static ReferenceCell)) {
        for &offset in &shape.references {
            visit(self.slot(offset));
        }
    }

    #[inline(always)]
    pub fn for_each_strong_slot(
        self,
        shape: &Shape,
        mut visit: impl FnMut(&'static ReferenceCell),
    ) {
        self.for_each_field(shape, &mut visit);
        if !shape.plain {
            self.trailing_slots(shape).iter().for_each(visit);
        }
    }

    /// Copies the object's `size` bytes to `address`.
    ///
    /// # Safety
    /// Those bytes must be heap memory that holds nothing else live. They may overlap the object.
    #[inline(always)]
    pub unsafe fn copy_to(self, address: usize, size: usize) -> Object {
        /// Copies the first and the last `T`, which is all of an object up to twice that size, without a loop.
        #[inline(always)]
        unsafe fn copy_ends<T>(from: *const u8, to: *mut u8, size: usize) {
            let last = size - std::mem::size_of::<T>();
            // SAFETY: the object is no smaller than `T`, so both pieces lie inside it and inside its new place.
            unsafe {
                let (head, tail) = (
                    from.cast::<T>().read_unaligned(),
                    from.add(last).cast::<T>().read_unaligned(),
                );
                to.cast::<T>().write_unaligned(head);
                to.add(last).cast::<T>().write_unaligned(tail);
            }
        }
        let (from, to) = (self.0 as *const u8, address as *mut u8);
        // SAFETY: the caller's promise.
        unsafe {
            match size {
                16..=32 => copy_ends::<u128>(from, to, size),
                33..=64 => copy_ends::<(u128, u128)>(from, to, size),
                _ => from.copy_to(to, size),
            }
        }
        Object(address)
    }
}
