//! Format checks, one fault at a time, against HotSpot.

use minijvm_classfile::writer::ClassWriter;
use minijvm_classfile::{Access, ClassFile, FormatError};

use crate::jdk::samples;
use crate::verifying::assert_verdicts;

fn class(major: u16, name: &str, build: impl FnOnce(&mut ClassWriter)) -> Vec<u8> {
    let mut class = ClassWriter::new(major, Access::PUBLIC, name, "java/lang/Object");
    build(&mut class);
    class.finish().unwrap()
}

#[test]
fn each_fault_is_named() {
    let native = |descriptor: String| {
        class(61, "A", |a| {
            _ = a.declare_method(Access::NATIVE, "m", &descriptor)
        })
    };
    assert_verdicts(&[
        (
            "Illegal class name",
            class(61, "A", |a| _ = a.pool.class("a;b")),
        ),
        (
            "Illegal class name",
            class(61, "A", |a| _ = a.pool.class("a/")),
        ),
        (
            "accepted",
            class(61, "A", |a| {
                _ = a.pool.class(&format!("{}I", "[".repeat(255)))
            }),
        ),
        (
            "Illegal class name",
            class(61, "A", |a| {
                _ = a.pool.class(&format!("{}I", "[".repeat(256)))
            }),
        ),
        (
            "accepted",
            class(49, "A", |a| _ = a.field(Access::PUBLIC, "a-b", "I")),
        ),
        (
            "Illegal field name",
            class(48, "A", |a| _ = a.field(Access::PUBLIC, "a-b", "I")),
        ),
        (
            "Illegal field signature",
            class(61, "A", |a| _ = a.field(Access::PUBLIC, "f", "V")),
        ),
        (
            "Illegal field modifiers",
            class(61, "A", |a| {
                _ = a.field(Access::PUBLIC | Access::PRIVATE, "f", "I")
            }),
        ),
        (
            "Duplicate field",
            class(61, "A", |a| {
                _ = a
                    .field(Access::PUBLIC, "f", "I")
                    .field(Access::PRIVATE, "f", "I")
            }),
        ),
        (
            "constant tag 16",
            class(50, "A", |a| _ = a.pool.method_type("()V")),
        ),
        (
            "Absent Code",
            class(61, "A", |a| {
                _ = a.declare_method(Access::PUBLIC, "m", "()V")
            }),
        ),
        ("accepted", native(format!("({})V", "J".repeat(127)))),
        (
            "Too many arguments",
            native(format!("({}I)V", "J".repeat(127))),
        ),
        (
            "Wrong SourceFile attribute length",
            class(61, "A", |a| _ = a.attribute("SourceFile", &[0, 1, 0])),
        ),
        (
            "accepted",
            class(54, "A", |a| _ = a.attribute("NestHost", &[0, 1])),
        ),
        (
            "index 1 for NestHost",
            class(55, "A", |a| _ = a.attribute("NestHost", &[0, 1])),
        ),
        (
            "cannot implement",
            class(61, "java/lang/Object", |a| {
                _ = a.interface("java/lang/Runnable")
            }),
        ),
        ("more recent version", class(200, "A", |_| {})),
        (
            "more recent version",
            [&class(200, "A", |_| {})[..10], &[99; 9]].concat(),
        ),
    ]);
}

#[test]
fn every_truncation_is_refused() {
    let bytes = &samples().1["Modern$Pair"];
    for length in 0..bytes.len() {
        let error = ClassFile::parse(&bytes[..length]).err();
        assert_eq!(
            error,
            Some(FormatError::Malformed("Truncated class file".into()))
        );
    }
}
