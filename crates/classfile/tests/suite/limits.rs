//! The legal extremes are accepted within the verifier's own bound on work, and what passes it is refused.

use minijvm_classfile::Bytecode::*;
use minijvm_classfile::writer::{ClassWriter, CodeWriter};
use minijvm_classfile::{
    Access, ClassFile, Condition, InvokeKind, Kind, Shuffle, null_pointer_message,
};

use crate::exercise;
use crate::hierarchy::verdict;
use crate::jdk::{Classes, jdks};
use crate::verifying::class_with;

fn ours(major: u16, body: impl FnOnce(&mut CodeWriter)) -> String {
    verdict(&class_with(major, body), &jdks()[0], &Classes::new())
}

fn assert_too_complex(major: u16, body: impl FnOnce(&mut CodeWriter)) {
    let verdict = ours(major, body);
    assert!(verdict.contains("too complex"), "{verdict}");
}

/// A `StackMapTable` from each frame's offset and its bytes after `offset_delta`, all as full frames.
fn stack_map(code: &mut CodeWriter, frames: &[(usize, Vec<u8>)]) {
    let (mut table, mut earliest) = ((frames.len() as u16).to_be_bytes().to_vec(), 0);
    for (pc, types) in frames {
        table.extend([&[255][..], &((pc - earliest) as u16).to_be_bytes(), types].concat());
        earliest = pc + 1;
    }
    code.attribute("StackMapTable", &table);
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
        let mut table = [
            &6000u16.to_be_bytes()[..],
            &[255, 0, 9, 255, 255, 1],
            &[0; 65534],
            &[0, 0],
        ]
        .concat();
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
            let labels: Vec<[u32; 3]> =
                (0..COUNT).map(|_| [(); 3].map(|()| code.label())).collect();
            for &[start, end, handler] in &labels {
                code.catch(start, end, handler, None)
                    .bind(start)
                    .emit(Int(0))
                    .emit(Store(Kind::Int, 1));
            }
            for &[_, end, _] in labels.iter().rev() {
                code.emit(Nop).bind(end);
            }
            code.return_value("V");
            let [high, low] = code.pool.class("java/lang/Throwable").to_be_bytes();
            let mut table = [
                &(COUNT + 1).to_be_bytes()[..],
                &[247],
                &(code.pc() as u16).to_be_bytes(),
                &[7, high, low],
            ]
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
fn thousands_of_handlers_around_thousands_of_changing_locals() {
    let verdict = ours(49, |code| {
        let [start, end] = [(); 2].map(|()| code.label());
        (1..3000).for_each(|local| _ = code.emit(Int(0)).emit(Store(Kind::Int, local)));
        code.bind(start);
        (1..3000).for_each(|local| _ = code.emit(Null).emit(Store(Kind::Reference, local)));
        code.bind(end).return_value("V");
        for _ in 0..3000 {
            let handler = code.label();
            code.catch(start, end, handler, None)
                .bind(handler)
                .emit(Throw);
        }
    });
    assert_eq!(verdict, "accepted");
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
                code.emit(Jsr(next)).emit(if level == 1 {
                    Return(None)
                } else {
                    Ret(level - 1)
                });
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
    assert_too_complex(49, |code| {
        let [top, end] = [(); 2].map(|()| code.label());
        for local in 1..=3000 {
            code.emit(Null).emit(Store(Kind::Reference, local));
        }
        code.bind(top);
        for local in 1..3000 {
            code.emit(Load(Kind::Reference, local + 1))
                .emit(Store(Kind::Reference, local));
        }
        code.string("text")
            .emit(Store(Kind::Reference, 3000))
            .emit(Goto(top))
            .bind(end);
        for _ in 0..5000 {
            let handler = code.label();
            code.catch(top, end, handler, None)
                .bind(handler)
                .emit(Throw);
        }
    });
}

/// Blocks that each jump to the one before, and change the kind of one more local. Against stack maps
/// that declare no locals this checks in one pass, but inferring it takes a pass for each block.
fn backward_chain(code: &mut CodeWriter, blocks: u16, handlers: usize) {
    let [start, end] = [(); 2].map(|()| code.label());
    let labels: Vec<u32> = (0..blocks).map(|_| code.label()).collect();
    let mut frames = Vec::new();
    (1..=blocks).for_each(|block| _ = code.emit(Int(0)).emit(Store(Kind::Int, 16 * block)));
    code.bind(start);
    for (block, &label) in labels.iter().enumerate() {
        frames.push((code.bind(label).pc(), vec![0; 4]));
        let past = code.label();
        code.emit(Int(0)).emit(If(Condition::Eq, past));
        code.emit(Null)
            .emit(Store(Kind::Reference, 16 * (block as u16 + 1)));
        code.emit(Goto(labels[block.saturating_sub(1)])).bind(past);
    }
    frames.push((code.pc(), vec![0; 4]));
    code.return_value("V").bind(end);
    let [high, low] = code.pool.class("java/lang/Throwable").to_be_bytes();
    for _ in 0..handlers {
        let handler = code.label();
        frames.push((
            code.catch(start, end, handler, None).bind(handler).pc(),
            vec![0, 0, 0, 1, 7, high, low],
        ));
        code.emit(Throw);
    }
    frames.push((code.pc(), vec![0; 4]));
    stack_map(code, &frames);
}

#[test]
fn code_whose_frame_maps_would_be_slow_is_refused() {
    assert_eq!(ours(61, |code| backward_chain(code, 60, 100)), "accepted");
    assert_too_complex(61, |code| backward_chain(code, 2000, 20_000));
}

#[test]
fn frames_that_would_fill_memory_are_refused() {
    // Each target of the two switches gets its own copy of locals that lie far apart.
    assert_too_complex(49, |code| {
        let cases: Vec<_> = (0..2000).map(|key| (key, code.label())).collect();
        (1..=2000).for_each(|local| _ = code.emit(Int(0)).emit(Store(Kind::Int, 32 * local)));
        for value in [Int(0), Null] {
            let (next, kind) = (
                code.label(),
                if value == Null {
                    Kind::Reference
                } else {
                    Kind::Int
                },
            );
            (1..=2000).for_each(|local| _ = code.emit(value).emit(Store(kind, 32 * local + 1)));
            code.emit(Int(0)).switch(&cases, next).bind(next);
        }
        cases
            .iter()
            .for_each(|&(_, label)| _ = code.bind(label).return_value("V"));
    });
}

#[test]
fn equal_frames_that_share_nothing_are_paid_for() {
    assert_too_complex(61, |code| {
        let frame = |local: u8| [&[255, 255][..], &[local; 65535], &[0, 0]].concat();
        let [first, last] = [(); 2].map(|()| code.label());
        let cases: Vec<_> = (0..16_000).map(|key| (key, first)).collect();
        code.max_locals = 65535;
        code.return_value("V")
            .bind(first)
            .return_value("V")
            .return_value("V");
        code.emit(Int(0)).switch(&cases, first).bind(last);
        let frames = [
            (1, frame(1)),
            (2, frame(2)),
            (3, frame(1)),
            (code.pc(), frame(1)),
        ];
        stack_map(code, &frames);
    });
}

#[test]
fn the_longest_names_are_paid_for() {
    let name = "x".repeat(65_000);
    let repeated = |count, code: &mut CodeWriter| {
        let method = code
            .pool
            .method("Subject", "m", &format!("(L{name};)V"), false);
        (0..count).for_each(|_| _ = code.emit(Null).emit(Invoke(InvokeKind::Static, method)));
    };
    assert_eq!(ours(61, |code| repeated(1000, code)), "accepted");
    assert_too_complex(61, |code| repeated(16_000, code));
}

#[test]
fn a_null_is_not_traced_through_code_built_to_be_slow() {
    let bytes = class_with(49, |code| {
        let cases: Vec<_> = (0..3000).map(|key| (key, code.label())).collect();
        let other = code.label();
        code.load("I", 0).emit(If(Condition::Eq, other));
        for path in 0..2 {
            code.emit(Long(0));
            (0..15_000).for_each(|_| _ = code.emit(Shuffle(Shuffle::Dup2)));
            code.emit(Int(0)).switch(&cases, cases[0].1);
            if path == 0 {
                code.bind(other);
            }
        }
        cases
            .iter()
            .for_each(|&(_, label)| _ = code.bind(label).emit(Nop));
        code.emit(Null).emit(Throw);
    });
    let class = ClassFile::parse(&bytes).unwrap();
    let method = class.methods().next().unwrap();
    let throw = method.code(&class.pool).unwrap().bytecode.len() as u32 - 2;
    assert_eq!(
        null_pointer_message(&class, &method, throw).unwrap(),
        "Cannot throw exception"
    );
}

#[test]
fn annotations_nest_to_any_depth_among_the_most_attributes() {
    let mut writer = ClassWriter::new(61, Access::PUBLIC, "Subject", "java/lang/Object");
    let [high, low] = writer.pool.utf8("LSubject;").to_be_bytes();
    let level = [high, low, 0, 1, high, low, b'[', 0, 1, b'@'];
    let annotations = [&[0, 1][..], &level.repeat(1_000_000), &[high, low, 0, 0]].concat();
    let signature = writer.pool.utf8(&format!(
        "{}La;{}",
        "La<".repeat(13_000),
        ">;".repeat(13_000)
    ));
    (0..65_533).for_each(|_| _ = writer.attribute("Unknown", &[]));
    writer
        .attribute("RuntimeVisibleAnnotations", &annotations)
        .attribute("Signature", &signature.to_be_bytes());
    let bytes = writer.finish().unwrap();
    assert_eq!(verdict(&bytes, &jdks()[0], &Classes::new()), "accepted");
    let class = ClassFile::parse(&bytes).unwrap();
    assert!(
        class
            .attributes
            .annotation_types(&class.pool)
            .eq(["LSubject;"])
    );
    exercise::read_everything(&class);
}
