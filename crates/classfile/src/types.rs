//! The JVM's types as the bytecodes and the heap tell them apart (JVMS 2.11.1).

/// A computational type: what a local variable or an operand holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Int,
    Long,
    Float,
    Double,
    Reference,
}

impl Kind {
    /// In the order in which typed opcodes such as `iload` to `aload` are numbered.
    pub const ALL: [Kind; 5] = [
        Kind::Int,
        Kind::Long,
        Kind::Float,
        Kind::Double,
        Kind::Reference,
    ];

    #[inline]
    pub const fn slots(self) -> usize {
        match self {
            Kind::Long | Kind::Double => 2,
            _ => 1,
        }
    }
}

/// An actual type: what a field, an array element or a method's result holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum BasicType {
    Boolean,
    Byte,
    Char,
    Short,
    Int,
    Long,
    Float,
    Double,
    Reference,
    Void,
}

impl BasicType {
    pub const PRIMITIVES: [BasicType; 9] = {
        use BasicType::*;
        [Boolean, Byte, Char, Short, Int, Long, Float, Double, Void]
    };

    /// The type that a field or return descriptor starts with.
    #[inline]
    pub const fn of(descriptor: &str) -> BasicType {
        match descriptor.as_bytes().first() {
            Some(b'Z') => Self::Boolean,
            Some(b'B') => Self::Byte,
            Some(b'C') => Self::Char,
            Some(b'S') => Self::Short,
            Some(b'I') => Self::Int,
            Some(b'J') => Self::Long,
            Some(b'F') => Self::Float,
            Some(b'D') => Self::Double,
            Some(b'V') => Self::Void,
            _ => Self::Reference,
        }
    }

    #[inline]
    pub const fn kind(self) -> Option<Kind> {
        match self {
            Self::Boolean | Self::Byte | Self::Char | Self::Short | Self::Int => Some(Kind::Int),
            Self::Long => Some(Kind::Long),
            Self::Float => Some(Kind::Float),
            Self::Double => Some(Kind::Double),
            Self::Reference => Some(Kind::Reference),
            Self::Void => None,
        }
    }

    #[inline]
    pub const fn slots(self) -> usize {
        match self.kind() {
            Some(kind) => kind.slots(),
            None => 0,
        }
    }

    /// Bytes taken in the heap.
    #[inline]
    pub const fn size(self) -> usize {
        match self {
            Self::Void => 0,
            Self::Boolean | Self::Byte => 1,
            Self::Char | Self::Short => 2,
            Self::Int | Self::Float | Self::Reference => 4,
            Self::Long | Self::Double => 8,
        }
    }

    /// The Java keyword, or `object`.
    pub const fn name(self) -> &'static str {
        [
            "boolean", "byte", "char", "short", "int", "long", "float", "double", "object", "void",
        ][self as usize]
    }

    pub const fn descriptor(self) -> &'static str {
        [
            "Z",
            "B",
            "C",
            "S",
            "I",
            "J",
            "F",
            "D",
            "Ljava/lang/Object;",
            "V",
        ][self as usize]
    }
}

impl From<Kind> for BasicType {
    #[inline]
    fn from(kind: Kind) -> Self {
        [
            Self::Int,
            Self::Long,
            Self::Float,
            Self::Double,
            Self::Reference,
        ][kind as usize]
    }
}
