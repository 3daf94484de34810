//! The verifier never panics, and in what it accepts the flow analysis finds every operand.

#![no_main]

use classfile::flow::{Flow, SlotKind};
use classfile::{ClassFile, Hierarchy, Instruction, LoadFailed, null_pointer_message, verify};

/// Any class extends any other, so that as much code as possible gets through.
struct Permissive;

impl Hierarchy for Permissive {
    fn is_interface(&mut self, class: &str) -> Result<bool, LoadFailed> {
        Ok(class.ends_with("able"))
    }

    fn is_subclass(&mut self, _: &str, _: &str) -> Result<bool, LoadFailed> {
        Ok(true)
    }

    fn super_name(&mut self, _: &str) -> Result<Option<String>, LoadFailed> {
        Ok(None)
    }

    fn is_protected_elsewhere(&mut self, _: &str, name: &str, _: &str) -> Result<bool, LoadFailed> {
        Ok(name == "clone")
    }

    fn is_superclass_of_current(&mut self, _: &str) -> bool {
        true
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(class) = ClassFile::parse(bytes) else { return };
    if class.check_format(u16::MAX, true).is_err() || verify(&class, &mut Permissive).is_err() {
        return;
    }
    let pool = &class.pool;
    for method in class.methods() {
        let Some(code) = method.code(pool) else { continue };
        let flow = Flow::analyze(pool, &code, pool.utf8(method.descriptor), method.is_static(pool));
        for (pc, instruction) in code.instructions().step_by(1 + code.bytecode.len() / 16) {
            let Some(frame) = flow.at(pool, &code, pc) else { continue };
            assert!(
                (instruction.effect(pool).popped_slots()..=code.max_stack.into())
                    .contains(&frame.stack.len())
            );
            if let Instruction::Load(kind, local) = instruction {
                assert_eq!(frame.locals[usize::from(local)], SlotKind::Value(kind));
            }
            null_pointer_message(&class, &method, pc);
        }
    }
});
