//! What an instruction does to the operand stack: its row of [`opcodes`], filled in from the
//! constant pool. Every analysis shares this one description.

use smallvec::SmallVec;

use crate::{BasicType, Bytecode, ConstantPool, Kind, descriptor, opcodes};

/// An entry of a row's stack effect.
#[derive(Clone, Copy)]
pub(crate) enum Stacked {
    Int,
    Long,
    Float,
    Double,
    /// Also the return address that `jsr` pushes and `astore` pops.
    Reference,
    /// A value of the type of the field or constant that the instruction names.
    Described,
    /// One value for each parameter of the method that it names.
    Parameters,
    /// That method's result, if it has one.
    Result,
    /// One `int` for each dimension.
    Lengths,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Effect {
    /// The operands, deepest first.
    pub pops: SmallVec<[Kind; 16]>,
    pub push: Option<Kind>,
}

impl Effect {
    #[inline]
    pub fn popped_slots(&self) -> usize {
        self.pops.iter().map(|kind| kind.slots()).sum()
    }

    #[inline]
    pub fn pushed_slots(&self) -> usize {
        self.push.map_or(0, Kind::slots)
    }
}

impl Bytecode<'_> {
    /// The values popped and pushed. The constant that the instruction names must be of the right type.
    ///
    /// A shuffle moves slots, not values: its effect here is empty, and [`crate::Shuffle::effect`]
    /// describes it.
    #[inline]
    pub fn effect(&self, pool: &ConstantPool) -> Effect {
        self.effect_with(|index| pool.type_of(index))
    }

    /// `type_of` gives the descriptor of a member reference or of a loadable constant.
    #[inline]
    pub(crate) fn effect_with<'p>(&self, type_of: impl Fn(u16) -> &'p str) -> Effect {
        let described = || type_of(self.constant().expect("the row names a constant"));
        let kind_of = |descriptor: &str| BasicType::of(descriptor).kind();
        let single = |entry| match entry {
            Stacked::Int | Stacked::Lengths => Some(Kind::Int),
            Stacked::Long => Some(Kind::Long),
            Stacked::Float => Some(Kind::Float),
            Stacked::Double => Some(Kind::Double),
            Stacked::Reference => Some(Kind::Reference),
            Stacked::Described => kind_of(described()),
            // A call's result is found below, where its descriptor is read anyway.
            Stacked::Parameters | Stacked::Result => None,
        };

        let (popped, pushed) = opcodes::stack_effect(*self);
        let mut pops = SmallVec::new();
        let mut push = pushed.and_then(single);
        for &entry in popped {
            match (entry, *self) {
                (Stacked::Parameters, _) => {
                    let mut parameters = descriptor::parameters(described());
                    pops.extend(parameters.by_ref().filter_map(kind_of));
                    push = kind_of(parameters.return_type());
                }
                (Stacked::Lengths, Bytecode::NewMultiArray(_, dimensions)) => {
                    pops.resize(dimensions.into(), Kind::Int);
                }
                _ => pops.extend(single(entry)),
            }
        }
        Effect { pops, push }
    }
}
