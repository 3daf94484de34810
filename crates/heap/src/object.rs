//! References, and the layout of objects.
//!
//! ```text
//!            0      4       8        12           16
//! instance   | mark | class | fields ...
//! array      | mark | class | length | (unused)   | elements ...
//! mirror     | mark | class | size   | references | fields ... | reference statics | other statics
//! filler     | size | 0     | ...
//! ```
//!
//! Invariant: the class word is the address, below 2 GiB, of a record that begins with a [`Shape`].
//! A filler stands in for dead space, so that a space can be walked from one object to the next.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

pub const MARK_OFFSET: usize = 0;
pub const CLASS_OFFSET: usize = 4;
pub const HEADER_SIZE: usize = 8;
pub const LENGTH_OFFSET: usize = 8;
pub const ELEMENTS_OFFSET: usize = 16;
/// Where a mirror holds its whole size in bytes, statics included.
pub const MIRROR_SIZE_OFFSET: usize = LENGTH_OFFSET;
/// Where a mirror holds the number of its reference statics.
pub const MIRROR_REFERENCES_OFFSET: usize = 12;

/// Objects start at, and are sized in, multiples of this many bytes.
pub(crate) const WORD: usize = 8;
const SLOT_SIZE: usize = 4;
const FILLER_CLASS: u32 = 0;

/// The mark word: 26 bits of identity hash, 4 of age and 2 for locking. Collectors change only the age.
pub mod mark {
    pub const LOCKED: u32 = 1;
    pub const CONTENDED: u32 = 2;
    pub const HASH_SHIFT: u32 = 6;
    pub const AGE_SHIFT: u32 = 2;
    pub const MAX_AGE: u32 = 15;

    /// How many young collections the object has survived.
    #[inline]
    pub const fn age(mark: u32) -> u32 {
        mark >> AGE_SHIFT & MAX_AGE
    }
}

/// A compressed reference: an object's address divided by 8.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default, Debug)]
pub struct Ref(u32);

impl Ref {
    pub const NULL: Ref = Ref(0);

    #[inline(always)]
    pub const fn is_null(self) -> bool {
        self.0 == 0
    }

    #[inline(always)]
    pub const fn bits(self) -> u32 {
        self.0
    }

    #[inline(always)]
    pub const fn from_bits(bits: u32) -> Ref {
        Ref(bits)
    }

    #[inline(always)]
    pub const fn address(self) -> usize {
        self.0 as usize * WORD
    }

    #[inline(always)]
    pub const fn from_address(address: usize) -> Ref {
        Ref((address / WORD) as u32)
    }
}

/// A place that holds a reference: a field, an array element or a root.
#[repr(transparent)]
#[derive(Default, Debug)]
pub struct Slot(AtomicU32);

impl Slot {
    #[inline(always)]
    pub const fn new(value: Ref) -> Slot {
        Slot(AtomicU32::new(value.0))
    }

    #[inline(always)]
    pub fn get(&self) -> Ref {
        Ref(self.0.load(Relaxed))
    }

    #[inline(always)]
    pub fn set(&self, value: Ref) {
        self.0.store(value.0, Relaxed);
    }

    #[inline(always)]
    pub fn as_atomic(&self) -> &AtomicU32 {
        &self.0
    }

    #[inline(always)]
    pub fn address(&self) -> usize {
        std::ptr::from_ref(self) as usize
    }
}

/// All that the heap knows about a class.
#[repr(C)]
#[derive(Debug)]
pub struct Shape {
    pub kind: ShapeKind,
    /// The size of an instance in bytes, a multiple of 8. Unused for arrays.
    pub size: u32,
    /// The byte offsets of the reference fields, inherited ones included, but not `Reference.referent`.
    pub references: Box<[u32]>,
    /// The class loader, which each instance keeps alive. The VM updates this slot.
    pub holder: Option<&'static Slot>,
    /// An object's size is `fixed + unit * length`, unless `unit` is 0. A mirror's length is its size.
    /// With these the collectors need no jump on `kind`, which processors predict badly.
    fixed: u8,
    unit: u8,
    /// Whether `references` lists every slot.
    pub(crate) plain: bool,
}

impl Shape {
    pub fn new(kind: ShapeKind, size: u32, references: Box<[u32]>, holder: Option<&'static Slot>) -> Shape {
        let (fixed, unit) = match kind {
            ShapeKind::Instance | ShapeKind::Reference(_) => (0, 0),
            ShapeKind::Mirror => (0, 1),
            ShapeKind::PrimitiveArray { element_shift } => (ELEMENTS_OFFSET as u8, 1 << element_shift),
            ShapeKind::ReferenceArray => (ELEMENTS_OFFSET as u8, SLOT_SIZE as u8),
        };
        let plain = matches!(kind, ShapeKind::Instance | ShapeKind::PrimitiveArray { .. });
        Shape { kind, size: size.next_multiple_of(WORD as u32), references, holder, fixed, unit, plain }
    }
}

#[repr(u8)]
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ShapeKind {
    Instance,
    /// An instance of a subclass of `java.lang.ref.Reference`.
    Reference(Strength),
    /// An instance of `java.lang.Class`, followed by that class's statics.
    Mirror,
    PrimitiveArray {
        element_shift: u8,
    },
    ReferenceArray,
}

/// How a `java.lang.ref.Reference` holds its referent, strongest first.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Strength {
    Soft,
    Weak,
    Final,
    Phantom,
}

/// The size in bytes of an array whose elements take `1 << element_shift` bytes each.
#[inline(always)]
pub const fn array_size(element_shift: u8, length: usize) -> usize {
    (ELEMENTS_OFFSET + (length << element_shift) + WORD - 1) & !(WORD - 1)
}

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
pub unsafe fn for_each_reference(object: Ref, f: impl FnMut(&Slot)) {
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
    pub fn slot(self, offset: u32) -> &'static Slot {
        // SAFETY: the offset lies inside the object, and any four aligned bytes are a valid slot.
        unsafe { &*((self.0 + offset as usize) as *const Slot) }
    }

    #[inline(always)]
    fn read(self, offset: usize) -> u32 {
        self.slot(offset as u32).get().0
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
        self.slot(MARK_OFFSET as u32).set(Ref(mark));
        self.slot(CLASS_OFFSET as u32).set(Ref(class));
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
        self.0 + if self.is_filler() { self.mark() as usize * WORD } else { self.size(self.shape()) }
    }

    #[inline(always)]
    fn length(self) -> usize {
        self.read(LENGTH_OFFSET) as usize
    }

    /// The reference slots that the shape does not list: an array's elements or a mirror's statics.
    #[inline(always)]
    pub fn trailing_slots(self, shape: &Shape) -> &'static [Slot] {
        let (offset, count) = match shape.kind {
            ShapeKind::ReferenceArray => (ELEMENTS_OFFSET, self.length()),
            ShapeKind::Mirror => (shape.size as usize, self.read(MIRROR_REFERENCES_OFFSET) as usize),
            _ => return &[],
        };
        // SAFETY: the object's own length says that these slots lie inside it.
        unsafe { std::slice::from_raw_parts((self.0 + offset) as *const Slot, count) }
    }

    /// Those of the trailing slots that lie between two addresses.
    #[inline(always)]
    pub fn trailing_slots_within(self, shape: &Shape, start: usize, end: usize) -> &'static [Slot] {
        let slots = self.trailing_slots(shape);
        let index =
            |address: usize| (address.saturating_sub(slots.as_ptr() as usize) / SLOT_SIZE).min(slots.len());
        &slots[index(start)..index(end)]
    }

    /// Visits the reference fields that the shape lists.
    #[inline(always)]
    pub fn for_each_field(self, shape: &Shape, mut visit: impl FnMut(&'static Slot)) {
        for &offset in &shape.references {
            visit(self.slot(offset));
        }
    }

    #[inline(always)]
    pub fn for_each_strong_slot(self, shape: &Shape, mut visit: impl FnMut(&'static Slot)) {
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
                let (head, tail) =
                    (from.cast::<T>().read_unaligned(), from.add(last).cast::<T>().read_unaligned());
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
