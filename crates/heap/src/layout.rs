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
pub(crate) const SLOT_SIZE: usize = 4;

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
pub struct ReferenceCell(AtomicU32);

impl ReferenceCell {
    #[inline(always)]
    pub const fn new(value: Ref) -> ReferenceCell {
        ReferenceCell(AtomicU32::new(value.0))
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
    pub(crate) holder: Option<&'static ReferenceCell>,
    /// Whether an instance can be the `holder` of some class: see [`Roots::dependent`](crate::Roots::dependent).
    pub may_be_holder: bool,
    /// An object's size is `fixed + unit * length`, unless `unit` is 0. A mirror's length is its size.
    /// With these the collectors need no jump on `kind`, which processors predict badly.
    pub(crate) fixed: u8,
    pub(crate) unit: u8,
    /// Whether `references` lists every slot.
    pub(crate) plain: bool,
}

impl Shape {
    pub fn new(
        kind: ShapeKind,
        size: u32,
        references: Box<[u32]>,
        holder: Option<&'static ReferenceCell>,
    ) -> Shape {
        let (fixed, unit) = match kind {
            ShapeKind::Instance | ShapeKind::Reference(_) => (0, 0),
            ShapeKind::Mirror => (0, 1),
            ShapeKind::PrimitiveArray { element_shift } => {
                (ELEMENTS_OFFSET as u8, 1 << element_shift)
            }
            ShapeKind::ReferenceArray => (ELEMENTS_OFFSET as u8, SLOT_SIZE as u8),
        };
        let plain = matches!(kind, ShapeKind::Instance | ShapeKind::PrimitiveArray { .. });
        Shape {
            kind,
            size: size.next_multiple_of(WORD as u32),
            references,
            holder,
            may_be_holder: false,
            fixed,
            unit,
            plain,
        }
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
