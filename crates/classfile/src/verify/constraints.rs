//! The static constraints (JVMS 4.9.1): what must hold of each instruction, reachable or not.
//!
//! Afterwards every instruction decodes, every target is an instruction, every local is in range and
//! every constant has the type that its instruction expects.

use super::{Verdict, Verifier, check_budget, malformed, reject, require};
use crate::decode::opcode;
use crate::pool::tag;
use crate::{BasicType, Bytecode, InvokeKind, Switch, decode, descriptor};

/// A method's code, taken apart.
pub(super) struct Decoded<'a> {
    /// Each instruction with its offset.
    pub instructions: Vec<(u32, Bytecode<'a>)>,
    starts: Vec<bool>,
}

impl Decoded<'_> {
    pub fn has_instruction_at(&self, pc: u32) -> bool {
        self.starts
            .get(pc as usize)
            .is_some_and(|&is_start| is_start)
    }

    /// Whether `start..end` is made of whole instructions.
    fn has_range(&self, start: u32, end: u32) -> bool {
        self.has_instruction_at(start)
            && (self.has_instruction_at(end) || end as usize == self.starts.len())
    }
}

fn dimensions(class: &str) -> usize {
    class.bytes().take_while(|&byte| byte == b'[').count()
}

impl<'a> Verifier<'_, 'a> {
    pub(super) fn decode(&mut self) -> Verdict<Decoded<'a>> {
        let bytecode = self.code.bytecode;
        let (mut instructions, mut starts) = (
            Vec::with_capacity(bytecode.len()),
            vec![false; bytecode.len()],
        );
        while let Some(is_start) = starts.get_mut(self.pc as usize) {
            let (instruction, next) = decode(bytecode, self.pc).or_else(reject)?;
            *is_start = true;
            instructions.push((self.pc, instruction));
            self.pc = next;
        }
        self.pc = 0;
        Ok(Decoded {
            instructions,
            starts,
        })
    }

    pub(super) fn check_instructions(&mut self, decoded: &Decoded) -> Verdict {
        for &(pc, instruction) in &decoded.instructions {
            self.pc = pc;
            self.check_operands(instruction, &self.code.bytecode[pc as usize..])?;
            instruction.try_for_each_target(|target| {
                require(
                    decoded.has_instruction_at(target),
                    "Illegal target of jump or branch",
                )
            })?;
        }
        Ok(())
    }

    pub(super) fn check_tables(&mut self, decoded: &Decoded) -> Verdict {
        for handler in self.code.handlers() {
            if !decoded.has_range(handler.start, handler.end) {
                return malformed(format!(
                    "Illegal exception table range {} to {}",
                    handler.start, handler.end
                ));
            }
            if !decoded.has_instruction_at(handler.handler) {
                return malformed(format!(
                    "Illegal exception table handler_pc {}",
                    handler.handler
                ));
            }
            self.pc = handler.handler;
            let (caught, throwable) = (
                self.lattice.caught(handler.catch_type),
                self.lattice.throwable(),
            );
            self.expect(
                caught,
                throwable,
                "Catch type is not a subclass of Throwable",
            )?;
            require(self.code.max_stack > 0, "Operand stack overflow")?;
        }
        if !self.inferring {
            for variable in self.code.local_variables(&self.class.pool) {
                if !decoded.has_range(variable.start, variable.end) {
                    return self.malformed_unless_fallback("Illegal local variable table range");
                }
            }
        }
        Ok(())
    }

    /// `bytes` is the code from the instruction on.
    #[inline]
    fn check_operands(&self, instruction: Bytecode, bytes: &[u8]) -> Verdict {
        use Bytecode::*;
        let pool = &self.class.pool;
        let class_name = |index| {
            self.constant(index, &[tag::CLASS])
                .map(|()| pool.class_name(index))
        };
        require(
            instruction.locals().end <= self.code.max_locals.into(),
            "Illegal local variable number",
        )?;
        match instruction {
            Ldc(index) => {
                let slots = pool
                    .loadable_type(index)
                    .map(|loaded| BasicType::of(loaded).slots());
                let too_early = pool.tag(index) == tag::CLASS && self.class.major < 49;
                let fits = slots == Some(1 + usize::from(bytes[0] == opcode::LDC2_W)) && !too_early;
                if fits {
                    Ok(())
                } else {
                    self.constant(index, &[])
                }
            }
            Switch(switch) => self.check_switch(switch, &bytes[1..4 - self.pc as usize % 4]),
            GetStatic(field) | PutStatic(field) => self.constant(field, &[tag::FIELDREF]),
            GetField(field) | PutField(field) => {
                self.constant(field, &[tag::FIELDREF])?;
                require(
                    dimensions(pool.class_name(pool.class_index(field))) == 0,
                    "Arrays have no fields",
                )
            }
            Invoke(kind, method) => self.check_invoke(kind, method, &bytes[3..]),
            New(class) => require(
                dimensions(class_name(class)?) == 0,
                "Illegal new instruction on an array type",
            ),
            NewReferenceArray(class) => require(
                dimensions(class_name(class)?) < 255,
                "Array has too many dimensions",
            ),
            NewMultiArray(class, count) => require(
                (1..=dimensions(class_name(class)?)).contains(&count.into()),
                "Illegal dimension in multianewarray instruction",
            ),
            CheckCast(class) | InstanceOf(class) => self.constant(class, &[tag::CLASS]),
            _ => Ok(()),
        }
    }

    #[inline]
    fn constant(&self, index: u16, tags: &[u8]) -> Verdict {
        if tags.iter().any(|&tag| tag == self.class.pool.tag(index)) {
            return Ok(());
        }
        reject(format!(
            "Illegal type at constant pool entry {index} in class {}",
            self.class.name()
        ))
    }

    fn check_switch(&self, switch: Switch, padding: &[u8]) -> Verdict {
        require(
            self.class.major >= 51 || padding.iter().all(|&byte| byte == 0),
            "Nonzero padding byte in a switch",
        )?;
        require(
            switch.cases().is_sorted_by(|a, b| a.0 < b.0),
            "Bad lookupswitch instruction: keys are not sorted",
        )
    }

    /// `extra` is what follows the constant's index.
    fn check_invoke(&self, kind: InvokeKind, index: u16, extra: &[u8]) -> Verdict {
        let tags: &[u8] = match kind {
            InvokeKind::Dynamic => &[tag::INVOKE_DYNAMIC],
            InvokeKind::Interface => &[tag::INTERFACE_METHODREF],
            InvokeKind::Special | InvokeKind::Static if self.class.major >= 52 => {
                &[tag::METHODREF, tag::INTERFACE_METHODREF]
            }
            _ => &[tag::METHODREF],
        };
        self.constant(index, tags)?;
        let pool = &self.class.pool;
        let name = pool.member_name(index);
        let is_constructor = kind == InvokeKind::Special && name == "<init>";
        require(
            is_constructor || !name.starts_with('<'),
            "Illegal call to internal method",
        )?;
        match kind {
            InvokeKind::Dynamic => require(
                extra[..2] == [0, 0],
                "Third and fourth operand bytes must be zero",
            ),
            InvokeKind::Interface => {
                let count =
                    1 + descriptor::parameter_slots(self.budget.read(pool.descriptor(index)));
                check_budget(self.budget)?;
                require(
                    usize::from(extra[0]) == count,
                    "Inconsistent args count operand in invokeinterface",
                )?;
                require(
                    extra[1] == 0,
                    "Fourth operand byte of invokeinterface must be zero",
                )
            }
            _ => Ok(()),
        }
    }
}
