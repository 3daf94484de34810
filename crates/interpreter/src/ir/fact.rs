//! What is known of a value, beyond its kind.

use classfile::{Access, BasicType};
use runtime::Class;
use rustc_hash::FxHashMap;

use super::{Operand, Rooted};

/// What is known of the objects that are constants, and the classes that some of them are mirrors of.
pub type Constants = FxHashMap<Rooted, (Fact, Option<&'static Class>)>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fact {
    pub is_non_null: bool,
    /// If it is an object, that is an instance of this.
    pub class: Option<&'static Class>,
    pub is_exact: bool,
    /// The bounds of an `int` or `long`.
    pub low: i64,
    pub high: i64,
    /// An array's length, if that is at hand.
    pub length: Option<Operand>,
}

impl Fact {
    pub const NONE: Fact = Fact {
        is_non_null: false,
        class: None,
        is_exact: false,
        low: i64::MIN,
        high: i64::MAX,
        length: None,
    };

    pub fn between(low: i64, high: i64) -> Fact {
        Fact {
            low,
            high,
            ..Fact::NONE
        }
    }

    /// A value that was stored as this type.
    pub fn of_type(basic_type: BasicType) -> Fact {
        match basic_type {
            BasicType::Boolean => Fact::between(0, 1),
            BasicType::Byte => Fact::between(-128, 127),
            BasicType::Char => Fact::between(0, 0xffff),
            BasicType::Short => Fact::between(-0x8000, 0x7fff),
            _ => Fact::NONE,
        }
    }

    /// Null, or an instance of `class`.
    pub fn instance_of(class: &'static Class) -> Fact {
        Fact {
            class: Some(class),
            is_exact: class.element_class().access.contains(Access::FINAL),
            ..Fact::NONE
        }
    }

    pub fn exactly(class: &'static Class) -> Fact {
        Fact {
            class: Some(class),
            is_exact: true,
            ..Fact::NON_NULL
        }
    }

    pub const NON_NULL: Fact = Fact {
        is_non_null: true,
        ..Fact::NONE
    };

    pub fn exact_class(self) -> Option<&'static Class> {
        if self.is_exact { self.class } else { None }
    }

    /// Both hold.
    pub fn and(self, other: Fact) -> Fact {
        let is_other_narrower = match (self.class, other.class) {
            _ if self.is_exact => false,
            (Some(own), Some(class)) => {
                other.is_exact || class.is_subtype_of(own) || own.is_interface()
            }
            (own, _) => own.is_none(),
        };
        let narrower = if is_other_narrower { other } else { self };
        Fact {
            is_non_null: self.is_non_null || other.is_non_null,
            class: narrower.class,
            is_exact: narrower.is_exact,
            low: self.low.max(other.low),
            high: self.high.min(other.high),
            length: self.length.or(other.length),
        }
    }

    /// One or the other holds.
    pub fn or(self, other: Fact) -> Fact {
        let is_alike = self.class == other.class;
        Fact {
            is_non_null: self.is_non_null && other.is_non_null,
            class: if is_alike { self.class } else { None },
            is_exact: is_alike && self.is_exact && other.is_exact,
            low: self.low.min(other.low),
            high: self.high.max(other.high),
            length: None,
        }
    }

    /// What a field's or a parameter's descriptor tells without loading a class.
    pub fn of_declared(descriptor: &str) -> Fact {
        if let Some(element) = descriptor.strip_prefix('[')
            && element.len() == 1
            && let Some(class) = runtime::vm()
                .primitive(BasicType::of(element))
                .existing_array()
        {
            return Fact::instance_of(class);
        }
        Fact::of_type(BasicType::of(descriptor))
    }
}
