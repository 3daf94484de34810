//! A `jobject`: a local, global or weak reference.
//!
//! ```text
//! local   | a handle's index        | 00 |
//! global  | address of a `Global`   | 01 |
//! weak    | address of a `Global`   | 10 |
//! ```

use runtime::{Global, Handle, Object, Thread};

/// Only C code and this module make one.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Reference(u64);

const TAG: u64 = 3;
const LOCAL: u64 = 0;
pub(super) const GLOBAL: u64 = 1;
pub(super) const WEAK: u64 = 2;

impl Reference {
    pub const NULL: Reference = Reference(0);

    #[inline]
    pub fn local(handle: Option<Handle>) -> Reference {
        Reference::local_at(handle.map_or(0, Handle::index))
    }

    /// The one for the handle that has, or will have, this [index](Handle::index).
    #[inline]
    pub fn local_at(index: u32) -> Reference {
        Reference(u64::from(index) << 2)
    }

    /// # Safety
    /// C code gave `bits` as a `jobject`.
    pub unsafe fn from_bits(bits: u64) -> Reference {
        Reference(bits)
    }

    pub fn bits(self) -> u64 {
        self.0
    }

    #[inline]
    pub fn local_index(self) -> Option<u32> {
        match self.0 & TAG {
            LOCAL => Some((self.0 >> 2) as u32),
            _ => None,
        }
    }

    #[inline]
    pub fn global<'a>(self) -> Option<&'a Global> {
        // SAFETY: `new_global` made the reference, and C code may not use it once deleted.
        (self.0 & TAG != LOCAL).then(|| unsafe { &*((self.0 & !TAG) as *const Global) })
    }

    #[inline]
    pub fn object(self, cx: &Thread) -> Option<Object<'_>> {
        match self.global() {
            Some(global) => global.get(cx),
            None => Some(cx.get(cx.handle_at(self.local_index()?)?)),
        }
    }

    #[inline]
    pub fn handle(self, cx: &Thread) -> Option<Handle> {
        match self.local_index() {
            Some(index) => cx.handle_at(index),
            None => self.object(cx).map(|object| cx.handle(object)),
        }
    }
}

pub(super) fn new_global<const KIND: u64>(cx: &mut Thread, reference: Reference) -> Reference {
    reference.object(cx).map_or(Reference::NULL, |object| {
        let global = if KIND == WEAK {
            Global::weak(object)
        } else {
            Global::new(object)
        };
        Reference(Box::into_raw(Box::new(global)) as u64 | KIND)
    })
}

pub(super) fn delete_global(_: &mut Thread, reference: Reference) {
    if reference.0 & TAG != LOCAL {
        // SAFETY: as in `Reference::global`.
        drop(unsafe { Box::from_raw((reference.0 & !TAG) as *mut Global) });
    }
}

/// A `jobjectRefType`.
pub(super) fn reference_type(cx: &mut Thread, reference: Reference) -> i32 {
    match reference.0 & TAG {
        LOCAL => reference.object(cx).is_some().into(),
        TAG => 0,
        kind => kind as i32 + 1,
    }
}
