//! The static constraints (JVMS 4.9.1): what must hold of each instruction, reachable or not.
//!
//! Afterwards every instruction decodes, every target is an instruction, every local is in range and
//! every constant has the type that its instruction expects.

use super::{Verdict, Verifier, malformed, reject, require};
use crate::decode::opcode;
use crate::pool::tag;
use crate::{BasicType, Instruction, InvokeKind, Switch, decode, descriptor};

/// Which offsets start an instruction.
pub(super) struct Starts(Vec<bool>);

impl Starts {
    pub fn contains(&self, pc: u32) -> bool {
        self.0.get(pc as usize).is_some_and(|&is_start| is_start)
    }

    fn contains_or_ends_at(&self, pc: u32) -> bool {
        self.contains(pc) || pc as usize == self.0.len()
    }
}

fn dimensions(class: &str) -> usize {
    class.bytes().take_while(|&byte| byte == b'[').count()
}

impl<'a> Verifier<'_, 'a> {
    /// Also returns the decoded instructions with their offsets.
    pub(super) fn check_constraints(&mut self) -> Verdict<(Starts, Vec<(u32, Instruction<'a>)>)> {
        let bytecode = self.code.bytecode;
        let mut starts = Starts(vec![false; bytecode.len()]);
        let mut branches = Vec::new();
        let mut instructions = Vec::with_capacity(bytecode.len());
        while (self.pc as usize) < bytecode.len() {
            let (instruction, next) = decode(bytecode, self.pc).or_else(reject)?;
            starts.0[self.pc as usize] = true;
            self.check_operands(instruction, &bytecode[self.pc as usize..next as usize])?;
            instruction.for_each_target(|target| branches.push((self.pc, target)));
            instructions.push((self.pc, instruction));
            self.pc = next;
        }
        self.check_tables(&starts)?;
        for (pc, target) in branches {
            self.pc = pc;
            require(starts.contains(target), "Illegal target of jump or branch")?;
        }
        Ok((starts, instructions))
    }

    fn check_tables(&mut self, starts: &Starts) -> Verdict {
        for handler in self.code.handlers() {
            if !starts.contains(handler.start) || !starts.contains_or_ends_at(handler.end) {
                return malformed(format!(
                    "Illegal exception table range {} to {}",
                    handler.start, handler.end
                ));
            }
            if !starts.contains(handler.handler) {
                return malformed(format!("Illegal exception table handler_pc {}", handler.handler));
            }
            self.pc = handler.handler;
            let (caught, throwable) = (self.lattice.caught(handler.catch_type), self.lattice.throwable());
            self.expect(caught, throwable, "Catch type is not a subclass of Throwable")?;
            require(self.code.max_stack > 0, "Operand stack overflow")?;
        }
        if !self.inferring {
            for variable in self.code.local_variables(&self.class.pool) {
                if !starts.contains(variable.start) || !starts.contains_or_ends_at(variable.end) {
                    return self.malformed_unless_fallback("Illegal local variable table range");
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn check_operands(&self, instruction: Instruction, bytes: &[u8]) -> Verdict {
        use Instruction::*;
        let pool = &self.class.pool;
        let class_name = |index| self.constant(index, &[tag::CLASS]).map(|()| pool.class_name(index));
        require(instruction.locals().end <= self.code.max_locals.into(), "Illegal local variable number")?;
        match instruction {
            Ldc(index) => {
                let slots = pool.loadable_type(index).map(|loaded| BasicType::of(loaded).slots());
                let too_early = pool.tag(index) == tag::CLASS && self.class.major < 49;
                let fits = slots == Some(1 + usize::from(bytes[0] == opcode::LDC2_W)) && !too_early;
                if fits { Ok(()) } else { self.constant(index, &[]) }
            }
            Switch(switch) => self.check_switch(switch, &bytes[1..bytes.len() - switch.operands.len()]),
            GetStatic(field) | PutStatic(field) => self.constant(field, &[tag::FIELDREF]),
            GetField(field) | PutField(field) => {
                self.constant(field, &[tag::FIELDREF])?;
                require(dimensions(pool.class_name(pool.class_index(field))) == 0, "Arrays have no fields")
            }
            Invoke(kind, method) => self.check_invoke(kind, method, &bytes[3..]),
            New(class) => {
                require(dimensions(class_name(class)?) == 0, "Illegal new instruction on an array type")
            }
            NewReferenceArray(class) => {
                require(dimensions(class_name(class)?) < 255, "Array has too many dimensions")
            }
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
        reject(format!("Illegal type at constant pool entry {index} in class {}", self.class.name()))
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
        let is_constructor =
            kind == InvokeKind::Special && name == "<init>" && pool.tag(index) == tag::METHODREF;
        require(is_constructor || !name.starts_with('<'), "Illegal call to internal method")?;
        match kind {
            InvokeKind::Dynamic => require(extra == [0, 0], "Third and fourth operand bytes must be zero"),
            InvokeKind::Interface => {
                let count = 1 + descriptor::parameter_slots(pool.descriptor(index));
                require(
                    usize::from(extra[0]) == count,
                    "Inconsistent args count operand in invokeinterface",
                )?;
                require(extra[1] == 0, "Fourth operand byte of invokeinterface must be zero")
            }
            _ => Ok(()),
        }
    }
}
