//! The verifier never panics, and in what it accepts the flow analysis finds every operand.

#![no_main]

#[path = "../../tests/suite/exercise.rs"]
#[expect(dead_code, reason = "the other half is the parser's")]
mod exercise;

use minijvm_classfile::{ClassFile, Hierarchy, LoadFailed, verify};

/// Any class but `String` extends any other, so that as much code as possible gets through.
struct Permissive;

impl Hierarchy for Permissive {
    fn is_interface(&mut self, class: &str) -> Result<bool, LoadFailed> {
        Ok(class.ends_with("able"))
    }

    fn is_subclass(&mut self, class: &str, _: &str) -> Result<bool, LoadFailed> {
        Ok(class != "java/lang/String")
    }

    fn super_name(&mut self, _: &str) -> Result<Option<String>, LoadFailed> {
        Ok(Some("java/lang/Number".into()))
    }

    fn is_protected_elsewhere(&mut self, _: &str, name: &str, _: &str) -> Result<bool, LoadFailed> {
        Ok(name == "clone")
    }

    fn is_superclass_of_current(&mut self, _: &str) -> bool {
        true
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(class) = ClassFile::parse(bytes) else {
        return;
    };
    if class.check_format(u16::MAX, true).is_ok() && verify(&class, &mut Permissive).is_ok() {
        exercise::analyze_everything(&class, 16);
    }
});
