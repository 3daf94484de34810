//! The legal extremes are accepted within the verifier's own bound on work, and what passes it is refused.

use minijvm_classfile::Instruction::*;
use minijvm_classfile::writer::CodeWriter;
use minijvm_classfile::{Condition, Kind};

use crate::hierarchy::verdict;
use crate::jdk::{Classes, jdks};
use crate::verifying::class_with;

fn ours(major: u16, body: impl FnOnce(&mut CodeWriter)) -> String {
    verdict(&class_with(major, body), &jdks()[0], &Classes::new())
}

#[test]
fn thousands_of_blocks_with_65535_locals() {
    let blocks = |code: &mut CodeWriter| {
        for block in 0..6000 {
            let next = code.label();
            code.emit(Int(0))
                .emit(Store(Kind::Int, 65534 - 10 * block))
                .load("I", 0)
                .emit(If(Condition::Eq, next))
                .bind(next);
        }
    };
    assert_eq!(ours(49, blocks), "accepted");
    let verdict = ours(61, |code| {
        // A first frame that spells out every local, then the same frame for each block.
        let mut table =
            [&6000u16.to_be_bytes()[..], &[255, 0, 9, 255, 255, 1], &[0; 65534], &[0, 0]].concat();
        table.extend([8; 5999]);
        blocks(code);
        code.attribute("StackMapTable", &table);
    });
    assert_eq!(verdict, "accepted");
}

#[test]
fn thousands_of_nested_handlers() {
    const COUNT: u16 = 5000;
    for major in [49, 61] {
        let verdict = ours(major, |code| {
            let labels: Vec<[u32; 3]> = (0..COUNT).map(|_| [(); 3].map(|()| code.label())).collect();
            for &[start, end, handler] in &labels {
                code.catch(start, end, handler, None).bind(start).emit(Int(0)).emit(Store(Kind::Int, 1));
            }
            for &[_, end, _] in labels.iter().rev() {
                code.emit(Nop).bind(end);
            }
            code.return_value("V");
            let [high, low] = code.pool.class("java/lang/Throwable").to_be_bytes();
            let mut table =
                [&(COUNT + 1).to_be_bytes()[..], &[247], &(code.pc() as u16).to_be_bytes(), &[7, high, low]]
                    .concat();
            for &[_, _, handler] in &labels {
                code.bind(handler).emit(Throw);
                table.extend([64, 7, high, low]);
            }
            code.attribute("StackMapTable", &table);
        });
        assert_eq!(verdict, "accepted");
    }
}

#[test]
fn a_deep_stack_across_thousands_of_blocks() {
    let verdict = ours(49, |code| {
        for _ in 0..12000 {
            let next = code.label();
            code.emit(Long(0)).emit(Goto(next)).bind(next);
        }
    });
    assert_eq!(verdict, "accepted");
}

#[test]
fn subroutines_nest_255_deep() {
    let nesting = |depth| {
        ours(49, |code| {
            for level in 1..=depth {
                let next = code.label();
                code.emit(Jsr(next)).emit(if level == 1 { Return(None) } else { Ret(level - 1) });
                code.bind(next).emit(Store(Kind::Reference, level));
            }
            code.emit(Ret(depth));
        })
    };
    assert_eq!(nesting(255), "accepted");
    assert!(nesting(256).contains("nested more than 255"));
}

#[test]
fn code_built_to_be_slow_is_refused() {
    // Each pass round the loop changes the type of just one more local, under thousands of handlers.
    let verdict = ours(49, |code| {
        let [top, end] = [(); 2].map(|()| code.label());
        for local in 1..=3000 {
            code.emit(Null).emit(Store(Kind::Reference, local));
        }
        code.bind(top);
        for local in 1..3000 {
            code.emit(Load(Kind::Reference, local + 1)).emit(Store(Kind::Reference, local));
        }
        code.string("text").emit(Store(Kind::Reference, 3000)).emit(Goto(top)).bind(end);
        for _ in 0..5000 {
            let handler = code.label();
            code.catch(top, end, handler, None).bind(handler).emit(Throw);
        }
    });
    assert!(verdict.contains("too complex"), "{verdict}");
}
