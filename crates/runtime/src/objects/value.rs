//! A Java value as Rust code passes it: tagged, and rooted if it is a reference.
//! Frames hold the same values as untagged 64-bit slots.

use classfile::{BasicType, Kind};
use heap::Ref;

use crate::{Handle, Thread};

#[derive(Clone, Copy, Debug)]
pub enum Value {
    Void,
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    Reference(Option<Handle>),
}

macro_rules! conversions {
    ($($variant:ident $accessor:ident $type:ty, from $($source:ty),*;)*) => {$(
        impl Value {
            #[doc = concat!("The content of a value known to be `", stringify!($variant), "`.")]
            #[track_caller]
            pub fn $accessor(self) -> $type {
                match self {
                    Value::$variant(value) => value,
                    _ => panic!("expected {}, found {self:?}", stringify!($variant)),
                }
            }
        }
        $(impl From<$source> for Value {
            fn from(value: $source) -> Value {
                Value::$variant(value.into())
            }
        })*
    )*};
}

conversions! {
    Int int i32, from i32, bool, i8, i16, u16;
    Long long i64, from i64;
    Float float f32, from f32;
    Double double f64, from f64;
    Reference reference Option<Handle>, from Option<Handle>, Handle;
}

impl Value {
    pub const NULL: Value = Value::Reference(None);

    pub fn kind(self) -> Option<Kind> {
        match self {
            Value::Void => None,
            Value::Int(_) => Some(Kind::Int),
            Value::Long(_) => Some(Kind::Long),
            Value::Float(_) => Some(Kind::Float),
            Value::Double(_) => Some(Kind::Double),
            Value::Reference(_) => Some(Kind::Reference),
        }
    }

    /// The untagged form. That of a reference is valid only until the next safepoint.
    #[inline]
    pub fn to_slot(self, cx: &Thread) -> u64 {
        match self {
            Value::Void | Value::Reference(None) => 0,
            Value::Int(value) => value as u32 as u64,
            Value::Long(value) => value as u64,
            Value::Float(value) => value.to_bits().into(),
            Value::Double(value) => value.to_bits(),
            Value::Reference(Some(handle)) => cx.get(handle).to_ref().bits().into(),
        }
    }

    /// Reads a slot's low bits as `basic_type`.
    ///
    /// # Safety
    /// If that is `Reference`, the slot holds null or a current reference.
    #[inline]
    pub unsafe fn from_slot(cx: &Thread, basic_type: BasicType, slot: u64) -> Value {
        match basic_type {
            BasicType::Void => Value::Void,
            BasicType::Boolean => (slot as u8 != 0).into(),
            BasicType::Byte => (slot as i8).into(),
            BasicType::Char => (slot as u16).into(),
            BasicType::Short => (slot as i16).into(),
            BasicType::Int => (slot as i32).into(),
            BasicType::Long => (slot as i64).into(),
            BasicType::Float => f32::from_bits(slot as u32).into(),
            BasicType::Double => f64::from_bits(slot).into(),
            BasicType::Reference => cx.root(Ref::from_bits(slot as u32)).into(),
        }
    }
}
