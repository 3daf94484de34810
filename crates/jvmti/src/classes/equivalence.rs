//! Whether two versions of a method do the same.
//!
//! A compiler numbers the constants afresh each time, so a method that nobody has edited may have
//! other bytes. Two versions are *equivalent* if they have the same instructions at the same
//! offsets, and those name equal constants.

use classfile::{ClassFile, Code, Constant, ExceptionHandler, LocalVariable};

/// A method's code, and the file whose constants it names.
#[derive(Clone, Copy)]
pub(super) struct Version<'a> {
    pub file: &'a ClassFile<'a>,
    pub code: Code<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Likeness {
    /// Nothing can tell them apart.
    Same,
    /// Only the tables for debuggers and stack traces differ.
    Equivalent,
    Different,
}

pub(super) fn compare(old: Version, new: Version) -> Likeness {
    let files = Files {
        old: old.file,
        new: new.file,
    };
    if !files.are_equivalent(&old.code, &new.code) {
        Likeness::Different
    } else if files.have_same_source(&old.code, &new.code) {
        Likeness::Same
    } else {
        Likeness::Equivalent
    }
}

/// Each is a file and an index in its pool.
pub(super) fn is_same_constant(old: (&ClassFile, u16), new: (&ClassFile, u16)) -> bool {
    let files = Files {
        old: old.0,
        new: new.0,
    };
    files.same_constant(old.1, new.1)
}

#[derive(Clone, Copy)]
struct Files<'a> {
    old: &'a ClassFile<'a>,
    new: &'a ClassFile<'a>,
}

/// Whether the lists are as long as each other, and `agree` holds of each pair.
fn pairwise<T>(
    old: impl IntoIterator<Item = T>,
    new: impl IntoIterator<Item = T>,
    agree: impl Fn(T, T) -> bool,
) -> bool {
    let mut new = new.into_iter();
    let mut old = old.into_iter();
    old.all(|old| new.next().is_some_and(|new| agree(old, new))) && new.next().is_none()
}

impl Files<'_> {
    fn are_equivalent(self, old: &Code, new: &Code) -> bool {
        let same_handler = |old: ExceptionHandler, new: ExceptionHandler| {
            (old.start, old.end, old.handler) == (new.start, new.end, new.handler)
                && self.same_constant(old.catch_type, new.catch_type)
        };
        let same_instruction = |(pc, old_one), (new_pc, new_one)| {
            pc == new_pc && self.same_instruction(old_one, new_one, [old, new], pc)
        };
        (old.max_locals, old.max_stack) == (new.max_locals, new.max_stack)
            && pairwise(old.handlers(), new.handlers(), same_handler)
            && pairwise(old.instructions(), new.instructions(), same_instruction)
    }

    fn same_instruction(
        self,
        old: classfile::Bytecode,
        new: classfile::Bytecode,
        codes: [&Code; 2],
        pc: u32,
    ) -> bool {
        use classfile::Bytecode::NewMultiArray;
        let Some((old_constant, new_constant)) = old.constant().zip(new.constant()) else {
            return old == new;
        };
        let [old_opcode, new_opcode] = codes.map(|code| code.bytecode[pc as usize]);
        let has_same_operands = match (old, new) {
            (NewMultiArray(_, old), NewMultiArray(_, new)) => old == new,
            _ => true,
        };
        old_opcode == new_opcode
            && has_same_operands
            && self.same_constant(old_constant, new_constant)
    }

    fn have_same_source(self, old: &Code, new: &Code) -> bool {
        let same_variable = |old: LocalVariable, new: LocalVariable| {
            (old.start, old.end, old.slot) == (new.start, new.end, new.slot)
                && self.same_constant(old.descriptor, new.descriptor)
                && self.same_constant(old.name, new.name)
        };
        let (old_pool, new_pool) = (&self.old.pool, &self.new.pool);
        self.old.source_file() == self.new.source_file()
            && old.line_numbers(old_pool).eq(new.line_numbers(new_pool))
            && pairwise(
                old.local_variables(old_pool),
                new.local_variables(new_pool),
                same_variable,
            )
    }

    fn same_constant(self, old: u16, new: u16) -> bool {
        use Constant::*;
        let same = |old, new| self.same_constant(old, new);
        match (self.old.pool.get(old), self.new.pool.get(new)) {
            (Utf8, Utf8) => self.old.pool.utf8_bytes(old) == self.new.pool.utf8_bytes(new),
            (Float(old), Float(new)) => old.to_bits() == new.to_bits(),
            (Double(old), Double(new)) => old.to_bits() == new.to_bits(),
            (Class(old), Class(new))
            | (String(old), String(new))
            | (MethodType(old), MethodType(new)) => same(old, new),
            (Fieldref(a, b), Fieldref(c, d))
            | (Methodref(a, b), Methodref(c, d))
            | (InterfaceMethodref(a, b), InterfaceMethodref(c, d))
            | (NameAndType(a, b), NameAndType(c, d)) => same(a, c) && same(b, d),
            (
                MethodHandle { kind, reference },
                MethodHandle {
                    kind: new_kind,
                    reference: new_reference,
                },
            ) => kind == new_kind && same(reference, new_reference),
            (
                InvokeDynamic {
                    bootstrap,
                    name_and_type,
                },
                InvokeDynamic {
                    bootstrap: new_bootstrap,
                    name_and_type: new_name_and_type,
                },
            ) => {
                let old = self.old.bootstrap_method(bootstrap);
                let new = self.new.bootstrap_method(new_bootstrap);
                same(name_and_type, new_name_and_type)
                    && same(old.handle, new.handle)
                    && pairwise(old.arguments, new.arguments, same)
            }
            // A dynamic constant may name itself, and each pool computes its own value for it.
            (Dynamic { .. }, _) => false,
            (old, new) => old == new,
        }
    }
}
