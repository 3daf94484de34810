//! Any bytes are either refused or make a class on which no accessor panics.

#![no_main]

#[path = "../../tests/suite/exercise.rs"]
#[expect(dead_code, reason = "the other half is the verifier's")]
mod exercise;

use minijvm_classfile::{ClassFile, check_version};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    _ = check_version(bytes, "Subject", 61, false);
    let Ok(class) = ClassFile::parse(bytes) else {
        return;
    };
    // A module declaration is read without format checks.
    std::hint::black_box((class.name(), class.is_module(), class.module_info()));
    if class.check_format(u16::MAX, true).is_ok() {
        exercise::read_everything(&class);
    }
});
