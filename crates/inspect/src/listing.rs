//! A method's bytecode as people read it, worked out once. All its text is safe to print.

use std::iter::{repeat, repeat_n};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use classfile::dump::{self, escaped};
use classfile::{Access, BasicType, Bytecode, Code, Constant, ConstantPool, Kind, descriptor};
use interpreter::SlotView;
use runtime::{Class, Location, Method};
use rustc_hash::FxHashMap;

use crate::datum::{Datum, abridged, non_finite, simple_name, simple_type};
use crate::source::{self, Source};
use crate::tables;

const LONGEST_CONSTANT: usize = 60;

/// Valid while its method's class is loaded, except for the text that it owns.
pub struct Listing {
    pub method: &'static Method,
    /// `Class.method`, without the package.
    pub title: String,
    pub file: String,
    pub source: Option<Source>,
    pub code: Code<'static>,
    /// By slot, what [`variables_of`] gives.
    pub variables: Vec<Vec<Variable>>,
    /// The declared types on the operand stack, by offset, where they include a `boolean` or a `char`.
    stack_types: FxHashMap<u32, Box<[BasicType]>>,
    ops: Box<[OnceLock<Box<Op>>]>,
}

/// One instruction.
pub struct Op {
    pub instruction: Bytecode<'static>,
    pub mnemonic: &'static str,
    pub operands: String,
    pub line: Option<u16>,
    /// The variable that the instruction writes.
    pub target: Option<Variable>,
    stack_types: Box<[BasicType]>,
}

#[derive(Clone)]
pub struct Variable {
    /// `local3` if the class file gives none.
    pub name: String,
    pub is_named: bool,
    pub declared: BasicType,
    pub scope: Range<u32>,
}

/// For each slot, the variables that the class file names, and then one that stands in everywhere else.
fn variables_of(method: &Method, code: Code<'_>) -> Vec<Vec<Variable>> {
    let (pool, mut slots) = (
        method.class().pool(),
        vec![Vec::new(); code.max_locals.into()],
    );
    for named in code.local_variables(pool) {
        let (name, declared) = (
            escaped(pool.utf8(named.name)),
            BasicType::of(pool.utf8(named.descriptor)),
        );
        if let Some(slot) = slots.get_mut(usize::from(named.slot)) {
            slot.push(Variable {
                name,
                is_named: true,
                declared,
                scope: named.start..named.end,
            });
        }
    }
    let parameters = repeat_n(BasicType::Reference, usize::from(!method.is_static()))
        .chain(descriptor::parameters(method.descriptor).map(BasicType::of));
    let mut types = parameters.flat_map(|declared| repeat_n(declared, declared.slots()));
    for (number, slot) in slots.iter_mut().enumerate() {
        let is_named = number == 0 && !method.is_static();
        let name = if is_named {
            "this".into()
        } else {
            format!("local{number}")
        };
        slot.push(Variable {
            name,
            is_named,
            declared: types.next().unwrap_or(BasicType::Int),
            scope: 0..u32::MAX,
        });
    }
    slots
}

impl Listing {
    /// The method must have bytecode.
    pub fn of(method: &'static Method) -> Arc<Listing> {
        tables::note_on(method, || {
            let (class, code) = (method.class(), method.code().expect("bytecode"));
            let mut listing = Listing {
                method,
                title: title(method),
                file: class
                    .file()
                    .source_file()
                    .map_or_else(|| simple_name(class.name), escaped),
                source: source::of(class),
                code,
                variables: variables_of(method, code),
                stack_types: FxHashMap::default(),
                ops: code.bytecode.iter().map(|_| OnceLock::new()).collect(),
            };
            listing.stack_types = listing.infer_stack_types();
            Arc::new(listing)
        })
    }

    fn pool(&self) -> &'static ConstantPool<'static> {
        self.method.class().pool()
    }

    #[inline]
    pub fn op(&self, pc: u32) -> &Op {
        self.ops[pc as usize].get_or_init(|| {
            let (instruction, next) =
                classfile::decode(self.code.bytecode, pc).expect("an instruction");
            let target = match instruction {
                // A variable's scope starts after its first store, and may end with its last.
                Bytecode::Store(_, slot) | Bytecode::Increment(slot, _) => {
                    let after = self.variable(slot, next);
                    Some(
                        if after.is_named {
                            after
                        } else {
                            self.variable(slot, pc)
                        }
                        .clone(),
                    )
                }
                _ => None,
            };
            Box::new(Op {
                instruction,
                mnemonic: classfile::mnemonic(self.code.bytecode, pc),
                operands: self.operands(pc, instruction, target.as_ref()),
                line: self.code.line_number(self.pool(), pc),
                target,
                stack_types: self.stack_types.get(&pc).cloned().unwrap_or_default(),
            })
        })
    }

    pub fn source_line(&self, line: u16) -> Option<&str> {
        self.source
            .as_ref()?
            .get(usize::from(line).checked_sub(1)?)
            .map(|text| text.trim())
    }

    /// Whether the method has variables, and its class was compiled without their names.
    pub fn lacks_names(&self) -> bool {
        let mut bodies = self
            .method
            .class()
            .methods()
            .iter()
            .filter_map(Method::code);
        self.variables.len() > usize::from(!self.method.is_static())
            && self.variables.iter().all(|slot| slot.len() == 1)
            && bodies.all(|code| code.local_variables(self.pool()).is_empty())
    }

    /// The variable in each slot at `pc`.
    pub fn variables_at(&self, pc: u32) -> impl Iterator<Item = &Variable> {
        (0..self.code.max_locals).map(move |slot| self.variable(slot, pc))
    }

    /// The local slots before the instruction at `pc`, with their variables.
    pub fn typed_locals<'a>(
        &self,
        pc: u32,
        slots: impl Iterator<Item = SlotView<'a>>,
    ) -> impl Iterator<Item = (&Variable, Datum<'a>)> {
        self.variables_at(pc)
            .zip(slots)
            .map(|(variable, slot)| (variable, Datum(slot, variable.declared)))
    }

    #[inline]
    fn variable(&self, slot: u16, pc: u32) -> &Variable {
        let mut variables = self.variables[usize::from(slot)].iter();
        variables
            .find(|variable| variable.scope.contains(&pc))
            .expect("the last is everywhere")
    }

    fn operands(&self, pc: u32, instruction: Bytecode, target: Option<&Variable>) -> String {
        let plain = || dump::operands(self.pool(), self.code.bytecode, pc);
        let name = |variable: &Variable| match variable.is_named {
            true => Some(variable.name.clone()),
            false => None,
        };
        match (instruction, instruction.constant()) {
            (Bytecode::Load(_, slot), _) => name(self.variable(slot, pc)).unwrap_or_else(plain),
            (Bytecode::Store(..), _) => target.and_then(name).unwrap_or_else(plain),
            (Bytecode::Increment(_, by), _) => target
                .and_then(name)
                .map_or_else(plain, |name| format!("{name}, {by}")),
            (Bytecode::NewMultiArray(class, count), _) => {
                format!("{}, {count}", constant(self.pool(), class))
            }
            (_, Some(index)) => constant(self.pool(), index),
            _ => plain(),
        }
    }

    /// One pass in the order of the code. Where paths merge, the last one decides.
    fn infer_stack_types(&self) -> FxHashMap<u32, Box<[BasicType]>> {
        use Bytecode::*;
        let (mut found, mut at_targets, mut stack) =
            (FxHashMap::default(), FxHashMap::default(), Vec::new());
        for (pc, instruction) in self.code.instructions() {
            stack = at_targets.remove(&pc).unwrap_or(stack);
            if stack
                .iter()
                .any(|declared| matches!(declared, BasicType::Boolean | BasicType::Char))
            {
                found.insert(pc, stack.as_slice().into());
            }
            let declared = match instruction {
                Load(Kind::Int, slot) => self.variable(slot, pc).declared,
                GetField(index) | GetStatic(index) => BasicType::of(self.pool().descriptor(index)),
                Invoke(_, index) => {
                    BasicType::of(descriptor::return_type(self.pool().descriptor(index)))
                }
                ArrayLoad(declared) | Convert(_, declared) => declared,
                InstanceOf(_) => BasicType::Boolean,
                _ => BasicType::Int,
            };
            let effect = instruction.effect(self.pool());
            let (count, order) = match instruction {
                Shuffle(shuffle) => shuffle.effect(),
                _ => (effect.popped_slots(), &[][..]),
            };
            let popped = stack.split_off(stack.len().saturating_sub(count));
            stack.extend(order.iter().filter_map(|index| popped.get(*index)));
            stack.extend(repeat_n(declared, effect.pushed_slots()));
            instruction.for_each_target(|target| _ = at_targets.insert(target, stack.clone()));
            if !instruction.falls_through() {
                stack = vec![BasicType::Reference];
            }
        }
        found
    }
}

impl Op {
    /// The slots of the operand stack before this instruction, with their declared types.
    pub fn typed_stack<'a>(
        &self,
        slots: impl Iterator<Item = SlotView<'a>>,
    ) -> impl Iterator<Item = Datum<'a>> {
        let types = self
            .stack_types
            .iter()
            .copied()
            .chain(repeat(BasicType::Int));
        slots
            .zip(types)
            .map(|(slot, declared)| Datum(slot, declared))
    }
}

pub fn title(method: &Method) -> String {
    format!(
        "{}.{}",
        simple_name(method.class().name),
        escaped(method.name)
    )
}

/// What the instruction at `frame` does, to follow "before" or "while".
pub fn doing(frame: Location) -> String {
    use Bytecode::*;
    if frame.method.is_native() {
        return format!("running {}", title(frame.method));
    }
    let listing = Listing::of(frame.method);
    let op = listing.op(frame.pc);
    let field = |verb, index| match frame.pool().resolved_field(index) {
        Some(field) if field.access.contains(Access::VOLATILE) => {
            format!("{verb} volatile {}", op.operands)
        }
        _ => format!("{verb} {}", op.operands),
    };
    match op.instruction {
        _ if frame.pc == 0 && frame.method.is(Access::SYNCHRONIZED) => {
            format!("starting {}", listing.title)
        }
        GetField(index) | GetStatic(index) => field("reading", index),
        PutField(index) | PutStatic(index) => field("writing", index),
        ArrayLoad(_) => "reading an element".into(),
        ArrayStore(_) => "writing an element".into(),
        Invoke(..) => format!("calling {}", op.operands),
        MonitorEnter => "locking".into(),
        Goto(_) => "going round the loop".into(),
        _ => format!("running {}", op.mnemonic),
    }
}

/// Whether the VM called `callee` to prepare for the instruction at `caller`, by initialising or
/// loading a class or by linking a call site. That instruction then still has its operands, and has yet to run.
pub fn interrupts(callee: &Method, caller: Location) -> bool {
    if caller.method.is_native() {
        return false;
    }
    let Bytecode::Invoke(_, index) = Listing::of(caller.method).op(caller.pc).instruction else {
        return true;
    };
    let is_named = matches!(
        caller.pool().get(index),
        Constant::Methodref(..) | Constant::InterfaceMethodref(..)
    ) && caller.pool().member(index).name == callee.name;
    let is_for_vm = matches!(callee.name, "<clinit>" | "loadClass")
        || callee.class().name == "java/lang/invoke/MethodHandleNatives";
    is_for_vm && !is_named
}

pub fn is_string(class: &Class, index: u16) -> bool {
    matches!(class.pool().get(index), Constant::String(_))
}

/// A constant as Java source would name it, without packages.
pub fn constant(pool: &ConstantPool, index: u16) -> String {
    let call = |name, method_descriptor| {
        let parameters: Vec<_> = descriptor::parameters(method_descriptor)
            .map(simple_type)
            .collect();
        format!("{}({})", escaped(name), parameters.join(", "))
    };
    match pool.get(index) {
        Constant::Class(_) => simple_name(pool.class_name(index)),
        Constant::Fieldref(class, _) => {
            format!(
                "{}.{}",
                constant(pool, class),
                escaped(pool.member(index).name)
            )
        }
        Constant::Methodref(class, _) | Constant::InterfaceMethodref(class, _) => {
            format!(
                "{}.{}",
                constant(pool, class),
                call(pool.member(index).name, pool.descriptor(index))
            )
        }
        Constant::InvokeDynamic { name_and_type, .. } => {
            call(pool.name_and_type(name_and_type).0, pool.descriptor(index))
        }
        Constant::Float(value) if !value.is_finite() => non_finite(value.into()).into(),
        Constant::Double(value) if !value.is_finite() => non_finite(value).into(),
        _ => abridged(dump::constant(pool, index), LONGEST_CONSTANT),
    }
}

/// The entries that resolve to something, as opposed to numbers and the parts of other entries.
pub fn symbolic_entries(class: &Class) -> impl Iterator<Item = u16> {
    use Constant::*;
    (1..class.pool().len() as u16).filter(|&index| {
        let entry = class.pool().get(index);
        !matches!(
            entry,
            Unusable | Utf8 | NameAndType(..) | Integer(_) | Long(_) | Float(_) | Double(_)
        )
    })
}

/// What an entry of the constant pool has resolved to, if it has.
pub fn target(class: &'static Class, index: u16) -> Option<String> {
    let text = if let Some(class) = class.pool().resolved_class(index) {
        format!("class {class}")
    } else if let Some(field) = class.pool().resolved_field(index) {
        format!(
            "{}field {field} at offset {}",
            if field.is_static() { "static " } else { "" },
            field.offset
        )
    } else if let Some(method) = class.pool().resolved_method(index) {
        format!(
            "{}method {method}",
            if method.is_native() { "native " } else { "" }
        )
    } else if let Constant::InvokeDynamic { .. } = class.pool().get(index) {
        let uses = |method: &'static Method| {
            let instructions = method
                .code()
                .into_iter()
                .flat_map(|code| code.instructions());
            instructions
                .filter(|(_, found)| found.constant() == Some(index))
                .map(move |(pc, _)| Location::new(method, pc))
        };
        class
            .methods()
            .iter()
            .flat_map(uses)
            .find_map(|site| site.linkage(index))?;
        "a linked call site".into()
    } else {
        class.pool().resolved_constant(index)?;
        if is_string(class, index) {
            "an interned string"
        } else {
            "an object"
        }
        .into()
    };
    Some(escaped(&text))
}
