//! The JDK's methods that become a few instructions, which the other passes can then see through.

use classfile::{BasicType, Condition, Kind};
use runtime::{Class, Method, vm};

use super::calls::Call;
use super::{Builder, Point};
use crate::ir::{Element, Guess, Instruction, Operand, Operator, RawAccess, Reason, Region, Test};
use crate::link::invoke;

impl Builder<'_> {
    /// `None` unless the method is one of them. Else its result, if it has one.
    pub(super) fn expand(
        &mut self,
        at: &mut Point,
        call: &Call,
        method: &'static Method,
    ) -> Option<Option<Operand>> {
        if !invoke::may_stand_in_for(method) {
            return None;
        }
        let argument = |index| call.argument(index);
        if let Some(operator) = Operator::of_method(method) {
            let right = call
                .arguments
                .get(1)
                .map_or(Operand::UNUSED, |second| second.1);
            return Some(Some(self.compute(operator, argument(0), right)));
        }
        let result = match (method.class().name, method.name) {
            ("java/lang/Object", "getClass") => {
                let object = argument(0);
                let mirror = self.value(Kind::Reference, |result| Instruction::GetClass {
                    result,
                    object,
                });
                match mirror {
                    Operand::Object(root) => self.constant_in(root),
                    _ => mirror,
                }
            }
            ("jdk/internal/reflect/Reflection", "getCallerClass") => {
                // The innermost method is the one that asks. Its caller is known if it has been inlined.
                let mut callers = self.inlined.iter().rev().skip(1);
                let caller = callers.find(|caller| !vm().library.is_plumbing(caller))?;
                self.read(at, Operand::object(caller.class().mirror_root()))
            }
            ("java/lang/Thread", name @ ("currentThread" | "currentCarrierThread")) => {
                let is_carrier = name == "currentCarrierThread";
                self.value(Kind::Reference, |result| Instruction::CurrentThread {
                    result,
                    is_carrier,
                })
            }
            ("java/lang/ref/Reference", "refersTo0") => {
                let referent =
                    self.get_field(at, argument(0), method.class().field_named("referent")?);
                self.are_equal(Kind::Reference, referent, argument(1))
            }
            ("java/lang/Class", name @ ("isInstance" | "cast")) => {
                let Operand::Object(mirror) = argument(0) else {
                    return None;
                };
                let (object, class) = (argument(1), self.knowledge.constants.get(&mirror)?.1?);
                if class.is_primitive() {
                    return None;
                }
                if name == "isInstance" {
                    self.value(Kind::Int, |result| Instruction::InstanceOf {
                        result,
                        object,
                        class,
                    })
                } else {
                    self.guard_cast(at, object, class);
                    object
                }
            }
            ("java/lang/StringUTF16", "getChar") => {
                self.array_load(at, Element::Utf16, argument(0), argument(1))
            }
            ("java/lang/StringUTF16", "putChar") => {
                self.array_store(at, Element::Utf16, argument(0), argument(1), argument(2));
                return Some(None);
            }
            ("jdk/internal/misc/Unsafe", _) => return self.expand_unsafe(at, call, method),
            _ => return None,
        };
        Some(Some(result))
    }

    fn expand_unsafe(
        &mut self,
        at: &mut Point,
        call: &Call,
        method: &Method,
    ) -> Option<Option<Operand>> {
        let (access, basic_type, gives_flag) = unsafe_access(method.name)?;
        if !method.descriptor.starts_with("(Ljava/lang/Object;J")
            || call.arguments.len() != 3 + access.values()
        {
            return None;
        }
        let object = call.argument(1);
        let region = self.region_of(at, object);
        // The handlers of these cannot fail.
        let is_for_heap = basic_type == BasicType::Reference
            || matches!(access, RawAccess::GetAndAdd | RawAccess::GetAndSet);
        if is_for_heap && region.may_fault() {
            return None;
        }

        let mut operands = Box::new([object, call.argument(2), Operand::UNUSED, Operand::UNUSED]);
        for (operand, value) in operands[2..]
            .iter_mut()
            .zip(call.arguments[3..].iter().rev())
        {
            *operand = value.1;
        }
        let (kind, expected) = (basic_type.kind()?, operands[3]);
        let has_result = !matches!(access, RawAccess::Store { .. });
        let result = has_result.then(|| self.graph.new_value(kind));
        let instruction = Instruction::Raw {
            result,
            access,
            region,
            basic_type,
            operands,
        };
        if region.may_fault() {
            self.add_checked(at, instruction);
        } else {
            self.add_plain(instruction);
        }
        let found = result.map(Operand::from);
        if !gives_flag {
            return Some(found);
        }
        Some(Some(self.are_equal(kind, found?, expected)))
    }

    fn are_equal(&mut self, kind: Kind, left: Operand, right: Operand) -> Operand {
        self.value(Kind::Int, |result| Instruction::Select {
            result,
            test: Box::new(Test::compare(kind, left, Condition::Eq, right)),
            then: Operand::int(1),
            otherwise: Operand::int(0),
        })
    }

    /// Where an access from `object` goes. Most go into the heap, so that is guessed.
    fn region_of(&mut self, at: &mut Point, object: Operand) -> Region {
        if object == Operand::NULL {
            return Region::OffHeap;
        }
        if !self.knowledge.fact(object).is_non_null {
            if !self.may_guess(at, Guess::Operand) {
                return Region::Unknown;
            }
            let reason = Reason::Guessed(Guess::Operand);
            self.guard(at, Test::is_null(object), false, reason);
        }
        match self.knowledge.fact(object).class.and_then(Class::component) {
            Some(component) if component.is_primitive() => Region::Elements(component.basic_type),
            _ => Region::Heap,
        }
    }
}

/// Reads a name such as `putIntRelease`. The flag says that the result is whether an exchange happened.
fn unsafe_access(name: &str) -> Option<(RawAccess, BasicType, bool)> {
    const VERBS: [&str; 6] = [
        "getAndAdd",
        "getAndSet",
        "get",
        "put",
        "compareAndSet",
        "compareAndExchange",
    ];
    const TYPES: [(&str, BasicType); 8] = [
        ("Byte", BasicType::Byte),
        ("Char", BasicType::Char),
        ("Short", BasicType::Short),
        ("Int", BasicType::Int),
        ("Long", BasicType::Long),
        ("Float", BasicType::Float),
        ("Double", BasicType::Double),
        ("Reference", BasicType::Reference),
    ];
    let (verb, rest) = VERBS
        .iter()
        .find_map(|verb| Some((*verb, name.strip_prefix(verb)?)))?;
    let (basic_type, mode) = TYPES
        .iter()
        .find_map(|(name, of)| Some((*of, rest.strip_prefix(name)?)))?;
    let is_word = matches!(
        basic_type,
        BasicType::Int | BasicType::Long | BasicType::Reference
    );
    // The processor keeps stores in order, so only a volatile one needs a fence.
    let access = match (verb, mode) {
        ("get", "" | "Unaligned") => RawAccess::Load { is_ordered: false },
        ("get", "Volatile" | "Acquire" | "Opaque") => RawAccess::Load { is_ordered: true },
        ("put", "" | "Unaligned" | "Release" | "Opaque") => RawAccess::Store { is_volatile: false },
        ("put", "Volatile") => RawAccess::Store { is_volatile: true },
        ("compareAndSet" | "compareAndExchange", "") if is_word => RawAccess::CompareAndExchange,
        ("getAndAdd", "" | "Acquire" | "Release") if is_word => RawAccess::GetAndAdd,
        ("getAndSet", "" | "Acquire" | "Release") if is_word => RawAccess::GetAndSet,
        _ => return None,
    };
    Some((access, basic_type, verb == "compareAndSet"))
}
