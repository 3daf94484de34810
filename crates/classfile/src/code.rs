//! The `Code` attribute (JVMS 4.7.3) and the debugging tables inside it.

use crate::reader::{Reader, Truncated, counted_rows, rows};
use crate::{Attributes, Bytecode, ConstantPool, decode};

#[derive(Debug, Clone, Copy)]
pub struct Code<'a> {
    pub max_stack: u16,
    pub max_locals: u16,
    pub bytecode: &'a [u8],
    pub attributes: Attributes<'a>,
    exception_table: &'a [u8],
}

/// Covers `start..end`. A `catch_type` of 0 catches everything.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ExceptionHandler {
    pub start: u32,
    pub end: u32,
    pub handler: u32,
    pub catch_type: u16,
}

impl ExceptionHandler {
    #[inline]
    pub fn covers(&self, pc: u32) -> bool {
        (self.start..self.end).contains(&pc)
    }
}

/// A source variable that lives in `slot` during `start..end`. `name` and `descriptor` are constants.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct LocalVariable {
    pub start: u32,
    pub end: u32,
    pub name: u16,
    pub descriptor: u16,
    pub slot: u16,
}

impl<'a> Code<'a> {
    #[inline]
    pub(crate) fn read(reader: &mut Reader<'a>) -> Result<Self, Truncated> {
        let (max_stack, max_locals, length) = (reader.u16()?, reader.u16()?, reader.u32()?);
        Ok(Self {
            max_stack,
            max_locals,
            bytecode: reader.take(length as usize)?,
            exception_table: reader.table(8)?,
            attributes: Attributes::read(reader)?,
        })
    }

    /// The exception table, in the order in which it is searched.
    #[inline]
    pub fn handlers(&self) -> impl ExactSizeIterator<Item = ExceptionHandler> + use<'a> {
        rows(self.exception_table).map(|[start, end, handler, catch_type]| ExceptionHandler {
            start: start.into(),
            end: end.into(),
            handler: handler.into(),
            catch_type,
        })
    }

    /// The bytes of the instructions and of the exception table.
    pub(crate) fn size(&self) -> usize {
        self.bytecode.len() + self.exception_table.len()
    }

    /// Each instruction with its offset, up to the first that cannot be decoded.
    #[inline]
    pub fn instructions(&self) -> impl Iterator<Item = (u32, Bytecode<'a>)> + use<'a> {
        let (bytecode, mut pc) = (self.bytecode, 0);
        std::iter::from_fn(move || {
            let (instruction, next) = decode(bytecode, pc).ok()?;
            Some((std::mem::replace(&mut pc, next), instruction))
        })
    }

    /// The offsets at which source lines start, with their numbers, in no particular order.
    pub fn line_numbers(&self, pool: &ConstantPool) -> impl Iterator<Item = (u32, u16)> {
        let tables = self.attributes.find_all(pool, "LineNumberTable");
        tables
            .flat_map(counted_rows)
            .map(|[start, line]| (start.into(), line))
    }

    pub fn line_number(&self, pool: &ConstantPool, pc: u32) -> Option<u16> {
        let mut best: Option<(u32, u16)> = None;
        for (start, line) in self.line_numbers(pool) {
            if start == pc {
                return Some(line);
            }
            if start < pc && best.is_none_or(|(best_start, _)| start >= best_start) {
                best = Some((start, line));
            }
        }
        best.map(|(_, line)| line)
    }

    pub fn local_variables(&self, pool: &ConstantPool) -> Vec<LocalVariable> {
        self.variables_in(pool, "LocalVariableTable")
    }

    /// The variables of generic types, each with its signature in place of its descriptor.
    pub fn generic_local_variables(&self, pool: &ConstantPool) -> Vec<LocalVariable> {
        self.variables_in(pool, "LocalVariableTypeTable")
    }

    fn variables_in(&self, pool: &ConstantPool, attribute: &str) -> Vec<LocalVariable> {
        let tables = self.attributes.find_all(pool, attribute);
        let variable = |[start, length, name, descriptor, slot]: [u16; 5]| LocalVariable {
            start: start.into(),
            end: u32::from(start) + u32::from(length),
            name,
            descriptor,
            slot,
        };
        tables.flat_map(counted_rows).map(variable).collect()
    }
}
