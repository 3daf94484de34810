//! A method's code under construction, with its labels and its limits.
//!
//! An opcode is found by asking the decoder which of the likely ones gives the wanted instruction, so
//! the instruction set is described in one place only.

use super::{PoolWriter, Table, put};
use crate::decode::{NEW_ARRAY_TYPES, opcode};
use crate::{BasicType, Bytecode, InvokeKind, Kind, decode, descriptor, opcodes};

/// A place in the code. It stands for the target in the branches given to [`CodeWriter::emit`].
pub type Label = u32;

#[derive(Clone, Copy, Default)]
struct Place {
    pc: Option<usize>,
    /// The depth of the stack, once something is known to jump here.
    depth: Option<usize>,
}

/// A branch offset to fill in, `size` bytes long at `at`, relative to the instruction at `pc`.
struct Jump {
    pc: usize,
    at: usize,
    size: usize,
    label: Label,
}

pub struct CodeWriter<'a> {
    pub pool: &'a mut PoolWriter,
    /// Grows to fit the instructions written.
    pub max_stack: usize,
    /// Grows to fit the instructions written.
    pub max_locals: usize,
    depth: usize,
    bytecode: Vec<u8>,
    places: Vec<Place>,
    jumps: Vec<Jump>,
    handlers: Vec<([Label; 3], u16)>,
    attributes: Table,
}

impl<'a> CodeWriter<'a> {
    pub(super) fn new(pool: &'a mut PoolWriter, max_locals: usize) -> Self {
        let (bytecode, places, jumps, handlers, attributes) = Default::default();
        Self {
            pool,
            max_stack: 0,
            max_locals,
            depth: 0,
            bytecode,
            places,
            jumps,
            handlers,
            attributes,
        }
    }

    /// The offset of the next instruction.
    pub fn pc(&self) -> usize {
        self.bytecode.len()
    }

    /// A label that [`Self::bind`] must place before the method ends.
    pub fn label(&mut self) -> Label {
        self.places.push(Place::default());
        self.places.len() as Label - 1
    }

    pub fn bind(&mut self, label: Label) -> &mut Self {
        let place = &mut self.places[label as usize];
        place.pc = Some(self.bytecode.len());
        self.depth = place.depth.unwrap_or(self.depth);
        self
    }

    /// Adds an exception handler, before `handler` is bound. `None` catches everything.
    pub fn catch(
        &mut self,
        start: Label,
        end: Label,
        handler: Label,
        class: Option<&str>,
    ) -> &mut Self {
        self.handlers.push((
            [start, end, handler],
            class.map_or(0, |class| self.pool.class(class)),
        ));
        self.places[handler as usize].depth = Some(1);
        self.max_stack = self.max_stack.max(1);
        self
    }

    /// Writes the shortest form of any instruction but a [switch](Self::switch).
    pub fn emit(&mut self, instruction: Bytecode) -> &mut Self {
        use Bytecode::*;
        let instruction = self.pooled(instruction);
        self.account_for(instruction);
        let with_index = |index: u16, rest: &[u8]| [&index.to_be_bytes(), rest].concat();
        let wide = |operands: Vec<u8>| encode(instruction, &[opcode::WIDE], &operands);
        let plain = |operands: &[u8]| encode(instruction, &[], operands);
        let bytes = match instruction {
            Int(value) => plain(&[])
                .or_else(|| plain(&[value as u8]))
                .or_else(|| plain(&(value as i16).to_be_bytes())),
            Ldc(index) if BasicType::of(self.pool.type_of(index)).slots() == 2 => {
                Some([vec![opcode::LDC2_W], with_index(index, &[])].concat())
            }
            Ldc(index) => plain(&[index as u8]).or_else(|| plain(&index.to_be_bytes())),
            Load(_, local) | Store(_, local) | Ret(local) => plain(&[])
                .or_else(|| plain(&[local as u8]))
                .or_else(|| wide(with_index(local, &[]))),
            Increment(local, by) => plain(&[local as u8, by as u8])
                .or_else(|| wide(with_index(local, &by.to_be_bytes()))),
            If(_, label) | IfCompare(_, _, label) | IfNull(_, label) | Goto(label) | Jsr(label) => {
                self.jumps.push(Jump {
                    pc: self.pc(),
                    at: self.pc() + 1,
                    size: 2,
                    label,
                });
                self.places[label as usize].depth = Some(self.depth);
                self.depth -= usize::from(matches!(instruction, Jsr(_)));
                // At offset 0, a branch by as many bytes as its label has the label as its target.
                self.pool.overflowed |= label > i16::MAX as Label;
                plain(&(label as u16).to_be_bytes()).or(Some(vec![0; 3]))
            }
            Invoke(InvokeKind::Dynamic, index) => plain(&with_index(index, &[0, 0])),
            Invoke(InvokeKind::Interface, index) => plain(&with_index(
                index,
                &[
                    (1 + descriptor::parameter_slots(self.pool.type_of(index))) as u8,
                    0,
                ],
            )),
            NewArray(element) => (4..)
                .zip(NEW_ARRAY_TYPES)
                .find(|row| row.1 == element)
                .and_then(|row| plain(&[row.0])),
            NewMultiArray(index, dimensions) => plain(&with_index(index, &[dimensions])),
            _ => plain(
                &instruction
                    .constant()
                    .map_or(Vec::new(), |index| with_index(index, &[])),
            ),
        };
        self.raw(&bytes.unwrap_or_else(|| panic!("there is no opcode for {instruction:?}")))
    }

    /// Moves a number that no opcode can hold into the pool.
    fn pooled<'i>(&mut self, instruction: Bytecode<'i>) -> Bytecode<'i> {
        use Bytecode::*;
        match instruction {
            Int(value) if i16::try_from(value).is_err() => Ldc(self.pool.integer(value)),
            Long(value) if !matches!(value, 0 | 1) => Ldc(self.pool.long(value)),
            Float(value) if value.is_sign_negative() || ![0.0, 1.0, 2.0].contains(&value) => {
                Ldc(self.pool.float(value))
            }
            Double(value) if value.is_sign_negative() || ![0.0, 1.0].contains(&value) => {
                Ldc(self.pool.double(value))
            }
            _ => instruction,
        }
    }

    fn account_for(&mut self, instruction: Bytecode) {
        let (popped, pushed) = if let Bytecode::Shuffle(shuffle) = instruction {
            (shuffle.effect().0, shuffle.effect().1.len())
        } else {
            let effect = instruction.effect_with(|index| self.pool.type_of(index));
            (effect.popped_slots(), effect.pushed_slots())
        };
        self.depth = self.depth.saturating_sub(popped) + pushed;
        self.max_stack = self.max_stack.max(self.depth);
        self.max_locals = self.max_locals.max(instruction.locals().end);
    }

    /// Appends bytes as they are. They do not count towards the limits.
    pub fn raw(&mut self, bytes: &[u8]) -> &mut Self {
        self.bytecode.extend(bytes);
        self
    }

    /// Writes a `tableswitch` if the keys are consecutive, and otherwise a `lookupswitch`. They must ascend.
    pub fn switch(&mut self, cases: &[(i32, Label)], default: Label) -> &mut Self {
        let pc = self.pc();
        let is_table =
            !cases.is_empty() && cases.is_sorted_by(|a, b| a.0.checked_add(1) == Some(b.0));
        self.depth = self.depth.saturating_sub(1);
        self.raw(&[if is_table {
            opcode::TABLESWITCH
        } else {
            opcode::LOOKUPSWITCH
        }])
        .raw(&[0; 3][pc % 4..]);
        self.switch_target(pc, default);
        if is_table {
            self.raw(&cases[0].0.to_be_bytes())
                .raw(&cases[cases.len() - 1].0.to_be_bytes());
        } else {
            self.raw(&(cases.len() as u32).to_be_bytes());
        }
        for &(key, label) in cases {
            if !is_table {
                self.raw(&key.to_be_bytes());
            }
            self.switch_target(pc, label);
        }
        self
    }

    fn switch_target(&mut self, pc: usize, label: Label) {
        self.jumps.push(Jump {
            pc,
            at: self.pc(),
            size: 4,
            label,
        });
        self.places[label as usize].depth = Some(self.depth);
        self.raw(&[0; 4]);
    }

    /// Loads the local that holds a value of a field descriptor's type.
    pub fn load(&mut self, descriptor: &str, local: u16) -> &mut Self {
        self.emit(Bytecode::Load(
            BasicType::of(descriptor).kind().unwrap_or(Kind::Reference),
            local,
        ))
    }

    /// Loads a method descriptor's parameters from the locals that start at `first`.
    pub fn load_parameters(&mut self, descriptor: &str, first: u16) -> &mut Self {
        descriptor::parameters(descriptor).fold(first, |local, parameter| {
            self.load(parameter, local);
            local + BasicType::of(parameter).slots() as u16
        });
        self
    }

    /// Returns a value of a return descriptor's type, which may be `V`.
    pub fn return_value(&mut self, descriptor: &str) -> &mut Self {
        self.emit(Bytecode::Return(BasicType::of(descriptor).kind()))
    }

    pub fn string(&mut self, text: &str) -> &mut Self {
        let index = self.pool.string(text);
        self.emit(Bytecode::Ldc(index))
    }

    /// Writes an instruction that names a class, as in `with_class(Bytecode::CheckCast, name)`.
    pub fn with_class(
        &mut self,
        instruction: fn(u16) -> Bytecode<'static>,
        class: &str,
    ) -> &mut Self {
        let index = self.pool.class(class);
        self.emit(instruction(index))
    }

    /// Writes an instruction that names a field, as in `with_field(Bytecode::GetField, ..)`.
    pub fn with_field(
        &mut self,
        instruction: fn(u16) -> Bytecode<'static>,
        class: &str,
        name: &str,
        descriptor: &str,
    ) -> &mut Self {
        let index = self.pool.field(class, name, descriptor);
        self.emit(instruction(index))
    }

    /// Calls a method. For a static or special call to an interface, pass [`PoolWriter::method`] to `emit`.
    pub fn invoke(
        &mut self,
        kind: InvokeKind,
        class: &str,
        name: &str,
        descriptor: &str,
    ) -> &mut Self {
        let index = self
            .pool
            .method(class, name, descriptor, kind == InvokeKind::Interface);
        self.emit(Bytecode::Invoke(kind, index))
    }

    /// Adds an attribute to the code, such as a `StackMapTable`.
    pub fn attribute(&mut self, name: &str, body: &[u8]) -> &mut Self {
        self.attributes.attribute(self.pool, name, body);
        self
    }

    /// The body of the `Code` attribute.
    pub(super) fn finish(mut self) -> Vec<u8> {
        let pc_of = |label: Label| {
            self.places[label as usize]
                .pc
                .expect("every label in use is bound")
        };
        for Jump {
            pc,
            at,
            size,
            label,
        } in self.jumps
        {
            let offset = pc_of(label) as i32 - pc as i32;
            self.pool.overflowed |= size == 2 && i16::try_from(offset).is_err();
            self.bytecode[at..at + size].copy_from_slice(&offset.to_be_bytes()[4 - size..]);
        }
        let mut handlers = Table::default();
        for (labels, class) in self.handlers {
            put(
                handlers.row(&labels.map(|label| pc_of(label) as u16)),
                &[class],
            );
        }
        let mut body = Vec::new();
        put(
            &mut body,
            &[self.max_stack, self.max_locals, 0, self.bytecode.len()]
                .map(|value| self.pool.narrow(value)),
        );
        body.extend(self.bytecode);
        handlers.write(self.pool, &mut body);
        self.attributes.write(self.pool, &mut body);
        body
    }
}

/// The bytes of `prefix`, an opcode and `operands`, if some opcode makes them mean `instruction`.
fn encode(instruction: Bytecode, prefix: &[u8], operands: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = [prefix, &[0], operands].concat();
    let length = bytes.len() as u32;
    let found = opcodes::find(instruction, |opcode| {
        bytes[prefix.len()] = opcode;
        decode(&bytes, 0) == Ok((instruction, length))
    });
    found.and(Some(bytes))
}
