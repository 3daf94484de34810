//! What each instruction does to the operand stack: the one description that every analysis shares.

use smallvec::SmallVec;

use crate::{BasicType, BinaryOp, ConstantPool, Instruction, Kind, descriptor};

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

impl Instruction<'_> {
    /// The values popped and pushed. The constant that the instruction names must be of the right type.
    ///
    /// A shuffle moves slots, not values: its effect here is empty, and [`crate::Shuffle::effect`]
    /// describes it. The return address that `jsr` pushes and `astore` pops counts as a reference.
    #[inline]
    pub fn effect(&self, pool: &ConstantPool) -> Effect {
        self.effect_with(|index| pool.type_of(index))
    }

    /// `type_of` gives the descriptor of a member reference or of a loadable constant.
    #[inline]
    pub(crate) fn effect_with<'p>(&self, type_of: impl Fn(u16) -> &'p str) -> Effect {
        use Kind::{Int, Reference};
        let effect = |pops: &[Kind], push| Effect {
            pops: SmallVec::from_slice(pops),
            push,
        };
        let kind_of = |descriptor: &str| BasicType::of(descriptor).kind();
        let storing = |pops: &[Kind], value: Option<Kind>| {
            let mut effect = effect(pops, None);
            effect.pops.extend(value);
            effect
        };
        match *self {
            Self::Nop | Self::Increment(..) | Self::Shuffle(_) | Self::Goto(_) | Self::Ret(_) => {
                effect(&[], None)
            }
            Self::Null | Self::New(_) | Self::Jsr(_) => effect(&[], Some(Reference)),
            Self::Int(_) => effect(&[], Some(Int)),
            Self::Long(_) => effect(&[], Some(Kind::Long)),
            Self::Float(_) => effect(&[], Some(Kind::Float)),
            Self::Double(_) => effect(&[], Some(Kind::Double)),
            Self::Ldc(index) => effect(&[], kind_of(type_of(index))),
            Self::Load(kind, _) => effect(&[], Some(kind)),
            Self::Store(kind, _) => effect(&[kind], None),
            Self::ArrayLoad(element) => effect(&[Reference, Int], element.kind()),
            Self::ArrayStore(element) => storing(&[Reference, Int], element.kind()),
            Self::Binary(kind, BinaryOp::Shl | BinaryOp::Shr | BinaryOp::Ushr) => {
                effect(&[kind, Int], Some(kind))
            }
            Self::Binary(kind, _) => effect(&[kind, kind], Some(kind)),
            Self::Negate(kind) => effect(&[kind], Some(kind)),
            Self::Convert(from, to) => effect(&[from], to.kind()),
            Self::Compare(kind, _) => effect(&[kind, kind], Some(Int)),
            Self::If(..) | Self::Switch(_) => effect(&[Int], None),
            Self::IfCompare(kind, ..) => effect(&[kind, kind], None),
            Self::IfNull(..) | Self::Throw | Self::MonitorEnter | Self::MonitorExit => {
                effect(&[Reference], None)
            }
            Self::Return(kind) => storing(&[], kind),
            Self::GetStatic(field) => effect(&[], kind_of(type_of(field))),
            Self::PutStatic(field) => storing(&[], kind_of(type_of(field))),
            Self::GetField(field) => effect(&[Reference], kind_of(type_of(field))),
            Self::PutField(field) => storing(&[Reference], kind_of(type_of(field))),
            Self::Invoke(invoke, method) => {
                let mut parameters = descriptor::parameters(type_of(method));
                let mut call = storing(&[], invoke.has_receiver().then_some(Reference));
                call.pops.extend(parameters.by_ref().filter_map(kind_of));
                call.push = kind_of(parameters.return_type());
                call
            }
            Self::NewArray(_) | Self::NewReferenceArray(_) => effect(&[Int], Some(Reference)),
            Self::NewMultiArray(_, dimensions) => Effect {
                pops: SmallVec::from_elem(Int, dimensions.into()),
                push: Some(Reference),
            },
            Self::ArrayLength | Self::InstanceOf(_) => effect(&[Reference], Some(Int)),
            Self::CheckCast(_) => effect(&[Reference], Some(Reference)),
        }
    }
}
