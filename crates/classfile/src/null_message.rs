//! The messages of `NullPointerException`s that say what was null (JEP 358), worded as on HotSpot.
//!
//! The code is walked with each stack slot holding the offset of the instruction that pushed it.
//! From the null operand's origin, the expression is then rebuilt backwards.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::analysis::{Budget, Type, TypeState};
use crate::{
    BasicType, Bytecode, ClassFile, Code, ConstantPool, InvokeKind, Kind, LocalVariable, Member,
};
use crate::{decode, descriptor};

/// How many steps of `a.b[i].c` are spelt out.
const DETAIL: u32 = 5;
/// Indices do not count as steps, so their nesting needs a bound of its own.
const MOST_PARTS: u32 = 200;

/// The message for a null operand of the instruction at `pc`. There is none if that instruction
/// cannot throw one, which means that the program made the exception itself.
pub fn null_pointer_message(class: &ClassFile, method: &Member, pc: u32) -> Option<String> {
    let (pool, code) = (&class.pool, method.code(&class.pool)?);
    let (instruction, _) = decode(code.bytecode, pc).ok()?;
    let action = failed_action(pool, instruction)?;
    let (origins, variables) = (find_origins(pool, &code, pc), code.local_variables(pool));
    let mut expression = Expression {
        pool,
        method,
        code,
        origins,
        variables,
        parts_left: MOST_PARTS,
    };
    // The null is always the deepest operand.
    let slot = instruction.effect(pool).popped_slots() - 1;
    let is_result = matches!(expression.origin(pc, slot), Some((_, Bytecode::Invoke(..))));
    Some(match expression.describe(pc, slot, DETAIL) {
        Some(call) if is_result => {
            format!("{action} because the return value of \"{call}\" is null")
        }
        Some(value) => format!("{action} because \"{value}\" is null"),
        None => action,
    })
}

fn failed_action(pool: &ConstantPool, instruction: Bytecode) -> Option<String> {
    let array = |element: BasicType| {
        if element == BasicType::Byte {
            "byte/boolean"
        } else {
            element.name()
        }
    };
    Some(match instruction {
        Bytecode::ArrayLoad(element) => format!("Cannot load from {} array", array(element)),
        Bytecode::ArrayStore(element) => format!("Cannot store to {} array", array(element)),
        Bytecode::ArrayLength => "Cannot read the array length".into(),
        Bytecode::Throw => "Cannot throw exception".into(),
        Bytecode::MonitorEnter => "Cannot enter synchronized block".into(),
        Bytecode::MonitorExit => "Cannot exit synchronized block".into(),
        Bytecode::GetField(field) => {
            format!("Cannot read field \"{}\"", pool.member_name(field))
        }
        Bytecode::PutField(field) => {
            format!("Cannot assign field \"{}\"", pool.member_name(field))
        }
        Bytecode::Invoke(kind, method)
            if kind.has_receiver() && pool.member_name(method) != "<init>" =>
        {
            format!("Cannot invoke \"{}\"", method_name(pool, method))
        }
        _ => return None,
    })
}

fn qualified_name(pool: &ConstantPool, index: u16) -> String {
    let member = pool.member(index);
    let class = match pool.class_name(member.class) {
        "java/lang/Object" => "Object",
        "java/lang/String" => "String",
        other => other,
    };
    format!("{}.{}", class.replace('/', "."), member.name)
}

fn method_name(pool: &ConstantPool, index: u16) -> String {
    let parameters = descriptor::parameters(pool.descriptor(index))
        .map(descriptor::external)
        .map(|name| {
            let short = name
                .strip_prefix("java.lang.")
                .filter(|rest| rest.starts_with("Object") || rest.starts_with("String"));
            short.unwrap_or(&name).to_owned()
        });
    format!(
        "{}({})",
        qualified_name(pool, index),
        parameters.collect::<Vec<_>>().join(", ")
    )
}

/// The state before an instruction.
#[derive(Clone, Default)]
struct Origins {
    /// Each stack slot is the object type numbered by the offset that pushed it, or `TOP` if paths differ.
    frame: TypeState,
    /// Which of the first 64 locals have been assigned, and so may no longer hold their argument.
    assigned: u64,
}

/// Sweeps the code in order until it reaches `goal`. What loops would add is left out, as on HotSpot.
/// Nothing is found in code that takes too many steps.
fn find_origins(pool: &ConstantPool, code: &Code, goal: u32) -> FxHashMap<u32, Origins> {
    let mut states = FxHashMap::from_iter([(0, Origins::default())]);
    for handler in code.handlers() {
        let mut state = Origins::default();
        state.frame.push(Type::TOP);
        states.insert(handler.handler, state);
    }
    let mut pending: BTreeSet<u32> = states.keys().copied().collect();
    let (mut next, budget) = (0, Budget::full());
    while let Some(&pc) = pending
        .range(next..)
        .next()
        .or(pending.first())
        .filter(|&&pc| pc != goal)
    {
        pending.remove(&pc);
        let Ok((instruction, after)) = decode(code.bytecode, pc) else {
            break;
        };
        let mut state = states[&pc].clone();
        state.step(pool, pc, instruction);
        let mut flow_to = |target| match states.get_mut(&target) {
            _ if budget.is_spent() => {}
            Some(known) => {
                known.assigned |= state.assigned;
                known
                    .frame
                    .stack
                    .merge(&state.frame.stack, &budget, |_, _, _| Type::TOP);
            }
            None => {
                states.insert(target, state.clone());
                pending.insert(target);
            }
        };
        instruction.for_each_target(&mut flow_to);
        if instruction.falls_through() {
            flow_to(after);
        }
        next = after;
    }
    if budget.is_spent() {
        FxHashMap::default()
    } else {
        states
    }
}

impl Origins {
    fn step(&mut self, pool: &ConstantPool, pc: u32, instruction: Bytecode) {
        match instruction {
            Bytecode::Shuffle(shuffle) => return self.frame.shuffle(shuffle),
            Bytecode::CheckCast(_) => return,
            Bytecode::Store(..) => instruction
                .locals()
                .filter(|&local| local < 64)
                .for_each(|local| self.assigned |= 1 << local),
            _ => {}
        }
        let effect = instruction.effect(pool);
        self.frame.discard(effect.popped_slots());
        (0..effect.pushed_slots()).for_each(|_| self.frame.push(Type::object(pc as usize)));
    }
}

struct Expression<'a> {
    pool: &'a ConstantPool<'a>,
    method: &'a Member<'a>,
    code: Code<'a>,
    origins: FxHashMap<u32, Origins>,
    variables: Vec<LocalVariable>,
    parts_left: u32,
}

impl<'a> Expression<'a> {
    /// What pushed the operand that lies `slot` below the top before the instruction at `pc`.
    fn origin(&self, pc: u32, slot: usize) -> Option<(u32, Bytecode<'a>)> {
        let frame = &self.origins.get(&pc)?.frame;
        let origin = frame
            .stack
            .get(frame.depth.checked_sub(slot + 1)?)
            .object_number()? as u32;
        Some((origin, decode(self.code.bytecode, origin).ok()?.0))
    }

    fn describe(&mut self, pc: u32, slot: usize, detail: u32) -> Option<String> {
        let less = detail.checked_sub(1)?;
        self.parts_left = self.parts_left.checked_sub(1)?;
        let (origin, instruction) = self.origin(pc, slot)?;
        Some(match instruction {
            Bytecode::Null => "null".into(),
            Bytecode::Int(value) => value.to_string(),
            Bytecode::Load(Kind::Int | Kind::Reference, local) => {
                let is_argument = local < 64 && self.origins[&pc].assigned >> local & 1 == 0;
                self.variable(origin, local, is_argument)
            }
            Bytecode::ArrayLoad(BasicType::Int | BasicType::Reference) => {
                let (array, index) = (
                    self.describe(origin, 1, less),
                    self.describe(origin, 0, detail),
                );
                format!(
                    "{}[{}]",
                    array.as_deref().unwrap_or("<array>"),
                    index.as_deref().unwrap_or("...")
                )
            }
            Bytecode::GetStatic(field) => qualified_name(self.pool, field),
            Bytecode::GetField(field) => {
                let holder = self.describe(origin, 0, less).map(|holder| holder + ".");
                holder.unwrap_or_default() + self.pool.member_name(field)
            }
            Bytecode::Invoke(kind, method) if kind != InvokeKind::Dynamic => {
                method_name(self.pool, method)
            }
            _ => return None,
        })
    }

    fn variable(&self, pc: u32, local: u16, is_argument: bool) -> String {
        let declared = self
            .variables
            .iter()
            .find(|found| found.slot == local && (found.start..=found.end).contains(&pc));
        if let Some(variable) = declared {
            return self.pool.utf8(variable.name).to_owned();
        }
        let mut end = usize::from(!self.method.is_static());
        if is_argument && usize::from(local) < end {
            return "this".into();
        }
        let parameter =
            descriptor::parameters(self.pool.utf8(self.method.descriptor)).position(|parameter| {
                end += BasicType::of(parameter).slots();
                usize::from(local) < end
            });
        match parameter {
            Some(position) if is_argument => format!("<parameter{}>", position + 1),
            _ => format!("<local{local}>"),
        }
    }
}
