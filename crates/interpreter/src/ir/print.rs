//! The IR as text.

use std::fmt::{self, Display, Write};

use classfile::{Bytecode, Condition, Kind};

use super::{Callee, Graph, Instruction, Label, Operand, Test};
use crate::frame::{Layout, MONITOR, Slot};

/// How slots are named.
#[derive(Clone, Copy)]
pub enum Names {
    /// Local variables are `l0`, `l1` and so on, and the operand stack's entries `s0`, `s1`.
    Frame(Layout),
    /// A graph's values are `v0`, `v1`.
    Values,
}

impl Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "L{}", self.0)
    }
}

impl Names {
    pub fn operand(self, operand: impl Into<Operand>) -> String {
        match operand.into() {
            Operand::Slot(slot) => self.slot(slot),
            Operand::Number(Kind::Int, bits) => (bits as i32).to_string(),
            Operand::Number(Kind::Long, bits) => format!("{}L", bits as i64),
            Operand::Number(Kind::Float, bits) => format!("{:?}f", f32::from_bits(bits as u32)),
            Operand::Number(Kind::Double, bits) => format!("{:?}", f64::from_bits(bits)),
            Operand::Number(Kind::Reference, _) => "null".into(),
            Operand::Object(_) => "constant".into(),
            Operand::Unallocated(number) => format!("unallocated{number}"),
        }
    }

    fn slot(self, slot: Slot) -> String {
        let Names::Frame(layout) = self else {
            return format!("v{}", slot.0);
        };
        match layout.position_of(slot) {
            Some(position) => format!("s{position}"),
            None if slot == MONITOR => "monitor".into(),
            None => format!("l{}", layout.index_of(slot)),
        }
    }

    fn list<T: Into<Operand>>(self, operands: impl IntoIterator<Item = T>) -> String {
        let names: Vec<_> = operands.into_iter().map(|one| self.operand(one)).collect();
        names.join(", ")
    }

    fn test(self, test: &Test) -> String {
        let name = |operand| self.operand(operand);
        match *test {
            Test::Compare {
                condition,
                if_nan,
                left,
                right,
                ..
            } => {
                let sign = match condition {
                    Condition::Eq => "==",
                    Condition::Ne => "!=",
                    Condition::Lt => "<",
                    Condition::Ge => ">=",
                    Condition::Gt => ">",
                    Condition::Le => "<=",
                };
                let nan = if if_nan { " or NaN" } else { "" };
                format!("{} {sign} {}{nan}", name(left), name(right))
            }
            Test::InBounds { index, length } => format!("0 <= {} < {}", name(index), name(length)),
            Test::IsExactly { object, class } => format!("{} is exactly {class}", name(object)),
            Test::IsInstance {
                object,
                class,
                if_null,
            } => {
                let null = if if_null == Some(true) {
                    " or null"
                } else {
                    ""
                };
                format!("{} is {class}{null}", name(object))
            }
            Test::CanStore { array, value } => format!("{} fits {}", name(value), name(array)),
        }
    }

    pub fn instruction(self, instruction: &Instruction) -> String {
        match instruction.result() {
            Some(result) => format!("{} = {}", self.slot(result), self.work_of(instruction)),
            None => self.work_of(instruction),
        }
    }

    fn work_of(self, instruction: &Instruction) -> String {
        use Instruction::*;
        let name = |operand: &Operand| self.operand(*operand);
        let field_of = |object: &Operand, field: &runtime::Field| {
            if field.is_static() {
                field.to_string()
            } else {
                format!("{}.{}", name(object), field.name)
            }
        };
        match instruction {
            Enter => "enter".into(),
            Label(label) => format!("{label}:"),
            Mark => "mark".into(),
            LoopHead { polls: true } => "loop, poll".into(),
            LoopHead { polls: false } => "loop".into(),
            BeforeLoop => "before loop".into(),
            Move { from, .. } => name(from),
            Compute {
                operator,
                left,
                right,
                ..
            } => match operator.signature().right {
                Some(_) => format!("{operator:?} {}", self.list([*left, *right])),
                None => format!("{operator:?} {}", name(left)),
            },
            Select {
                test,
                then,
                otherwise,
                ..
            } => format!("{} ? {} : {}", self.test(test), name(then), name(otherwise)),
            GetField { object, field, .. } => field_of(object, field),
            PutField {
                object,
                field,
                value,
            } => format!("{} = {}", field_of(object, field), name(value)),
            ArrayLength { array, .. } => format!("{}.length", name(array)),
            ArrayLoad { array, index, .. } => format!("{}[{}]", name(array), name(index)),
            ArrayStore {
                array,
                index,
                value,
                ..
            } => format!("{}[{}] = {}", name(array), name(index), name(value)),
            Raw {
                access, operands, ..
            } => format!("unsafe {access:?} {}", self.list(**operands)),
            New { class, .. } => format!("new {class}"),
            NewArray { class, length, .. } => format!("new {class}, {}", name(length)),
            NewMultiArray { class, .. } => format!("new {class}"),
            CheckCast { object, class } => format!("checkcast {}, {class}", name(object)),
            InstanceOf { object, class, .. } => format!("{} instanceof {class}", name(object)),
            GetClass { object, .. } => format!("class of {}", name(object)),
            CurrentThread {
                is_carrier: true, ..
            } => "carrier thread".into(),
            CurrentThread { .. } => "current thread".into(),
            Constructed { object } => format!("constructed {}", name(object)),
            MonitorEnter { object, .. } => format!("lock {}", name(object)),
            MonitorExit { object, .. } => format!("unlock {}", name(object)),
            CheckUnlocked { .. } => "check unlocked".into(),
            Unresolved {
                bytecode,
                first,
                second,
                ..
            } => {
                let operands = self.list(first.iter().chain(second).copied());
                let entry = bytecode.constant().map(|index| format!(" #{index}"));
                let entry = entry.unwrap_or_default();
                match bytecode {
                    Bytecode::Invoke(..) => format!("unresolved call{entry}, from {operands}"),
                    _ => format!("unresolved{entry} {operands}").trim_end().into(),
                }
            }
            Argument { position, value } => format!("argument {position} = {}", name(value)),
            Call { callee, .. } => match callee {
                Callee::Direct(method) => format!("call {method}"),
                Callee::Leaf(method, _) => format!("call intrinsic {method}"),
                Callee::Virtual { resolved, .. } => format!("call virtual {resolved}"),
                Callee::Linked { linkage, .. } => format!("call linked {}", linkage.method),
                Callee::Member(call) => format!("call {call:?}"),
            },
            CallNative { .. } => "call native".into(),
            TryLeaf(_) => "try intrinsic".into(),
            CannotRun => "cannot run".into(),
            Hook(hook) => format!("{hook:?}"),
            Guard { test, expected, .. } => {
                let word = if *expected { "unless" } else { "if" };
                format!("deoptimize {word} {}", self.test(test))
            }
            Deoptimize(_) => "deoptimize".into(),
            Goto(target) => format!("goto {target}"),
            Branch {
                test,
                target,
                otherwise,
            } => format!("if {} goto {target} else {otherwise}", self.test(test)),
            Switch { key, cases } => {
                let keyed = cases.keyed.iter();
                let keyed: Vec<_> = keyed.map(|(key, to)| format!("{key}: {to}, ")).collect();
                format!(
                    "switch {} {}else {}",
                    name(key),
                    keyed.concat(),
                    cases.default
                )
            }
            Ret { address } => format!("ret {}", name(address)),
            Return(None) => "return".into(),
            Return(Some(value)) => format!("return {}", name(value)),
            Throw(throwable) => format!("throw {}", name(throwable)),
        }
    }
}

impl Display for Graph {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let names = Names::Values;
        let list = |values: Vec<Operand>| {
            if values.is_empty() {
                String::new()
            } else {
                format!("({})", names.list(values))
            }
        };
        for label in self.order().blocks {
            let block = &self[label];
            let mut parameters: Vec<_> = block.parameters.iter().map(|&one| one.into()).collect();
            if label == Graph::ENTRY {
                parameters.extend(self.inputs.iter().map(|input| Operand::from(input.0)));
            }
            write!(f, "{label}{}:", list(parameters))?;
            for statement in &block.statements {
                write!(f, "\n  {}", names.instruction(&statement.instruction))?;
            }
            f.write_str(&list(block.arguments.clone()))?;
            f.write_char('\n')?;
        }
        Ok(())
    }
}
