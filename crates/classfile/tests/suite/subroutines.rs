//! `jsr` and `ret`, in the verifier and in the collector's frame maps.

use minijvm_classfile::Bytecode::*;
use minijvm_classfile::flow::{Flow, SlotKind};
use minijvm_classfile::writer::CodeWriter;
use minijvm_classfile::{ClassFile, Condition, Kind, Shuffle};

use crate::verifying::{assert_verdicts, class_with};

/// Calls a subroutine once with a string in local 1 and once with an int, and uses each afterwards.
/// The subroutine keeps its return address in local 2, and `body` is the rest of it.
pub fn two_callers(body: impl FnOnce(&mut CodeWriter)) -> Vec<u8> {
    class_with(49, |code| {
        let subroutine = code.label();
        code.string("text")
            .emit(Store(Kind::Reference, 1))
            .emit(Jsr(subroutine));
        code.emit(Load(Kind::Reference, 1))
            .emit(Shuffle(Shuffle::Pop));
        code.emit(Int(1))
            .emit(Store(Kind::Int, 1))
            .emit(Jsr(subroutine))
            .emit(Increment(1, 1))
            .return_value("V");
        code.bind(subroutine).emit(Store(Kind::Reference, 2));
        body(code);
    })
}

/// The subroutine calls another, inside a handler's range.
pub fn nested() -> Vec<u8> {
    two_callers(|code| {
        let [start, end, handler, inner] = [(); 4].map(|()| code.label());
        code.catch(start, end, handler, None)
            .bind(start)
            .emit(Jsr(inner))
            .bind(end)
            .emit(Ret(2));
        code.bind(handler)
            .emit(Store(Kind::Reference, 4))
            .emit(Jsr(inner))
            .emit(Load(Kind::Reference, 4))
            .emit(Throw);
        code.bind(inner)
            .emit(Store(Kind::Reference, 3))
            .emit(Increment(0, 1))
            .emit(Ret(3));
    })
}

#[test]
fn subroutines_keep_what_they_do_not_touch() {
    assert_verdicts(&[
        ("accepted", two_callers(|code| _ = code.emit(Ret(2)))),
        ("accepted", nested()),
        (
            "Bad local",
            two_callers(|code| {
                _ = code
                    .emit(Float(0.0))
                    .emit(Store(Kind::Float, 1))
                    .emit(Ret(2))
            }),
        ),
        (
            "Bad local",
            two_callers(|code| _ = code.emit(Load(Kind::Reference, 2))),
        ),
        ("Illegal return", two_callers(|code| _ = code.emit(Ret(0)))),
        ("Recursive", two_callers(|code| _ = code.emit(Jsr(0)))),
        (
            "Multiple returns",
            two_callers(|code| {
                let other = code.label();
                code.load("I", 0)
                    .emit(If(Condition::Eq, other))
                    .emit(Ret(2))
                    .bind(other)
                    .emit(Ret(2));
            }),
        ),
    ]);
}

#[test]
fn a_running_frame_shows_its_own_callers_references() {
    let bytes = nested();
    let class = ClassFile::parse(&bytes).unwrap();
    let (pool, code) = (
        &class.pool,
        class.methods().next().unwrap().code(&class.pool).unwrap(),
    );
    let flow = Flow::analyze(pool, &code, "(I)V", true);
    let returns: Vec<u32> = code
        .instructions()
        .filter(|(_, found)| matches!(found, Jsr(_)))
        .map(|(pc, _)| pc + 3)
        .collect();
    let (innermost, _) = code
        .instructions()
        .find(|&(_, found)| found == Ret(3))
        .unwrap();
    assert!(flow.has_subroutines());
    assert_eq!(
        flow.at(pool, &code, innermost).unwrap().locals[1],
        SlotKind::Unusable
    );
    let (reference, int) = (SlotKind::Value(Kind::Reference), SlotKind::Value(Kind::Int));
    for (outer, inner, expected) in [
        (0, 2, [reference, SlotKind::Unusable]),
        (1, 3, [int, reference]),
    ] {
        let frame = flow
            .at_running(pool, &code, innermost, |slot| {
                returns[if slot == 2 { outer } else { inner }]
            })
            .unwrap();
        assert_eq!([frame.locals[1], frame.locals[4]], expected);
    }
    assert_eq!(flow.at(pool, &code, code.bytecode.len() as u32 - 1), None);
}

#[test]
fn a_subroutine_cannot_return_after_calling_one_that_outside_code_calls_too() {
    let bytes = class_with(49, |code| {
        let [outer, inner] = [(); 2].map(|()| code.label());
        code.emit(Jsr(inner)).emit(Jsr(outer)).return_value("V");
        code.bind(outer)
            .emit(Store(Kind::Reference, 1))
            .emit(Jsr(inner))
            .emit(Ret(1));
        code.bind(inner)
            .emit(Store(Kind::Reference, 2))
            .emit(Ret(2));
    });
    assert_verdicts(&[("Illegal return", bytes)]);
}
