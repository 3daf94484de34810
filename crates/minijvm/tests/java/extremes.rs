//! Legal classes at the format's limits, or that no compiler writes, must run as on HotSpot, on both engines.
//!
//! Each case writes `static int run(int)`, which is called often enough to be optimized.

use std::path::Path;

use classfile::Bytecode::*;
use classfile::writer::{ClassWriter, CodeWriter};
use classfile::{Access, BinaryOp, Bytecode, Condition, InvokeKind, Kind};
use libtest_mimic::Trial;

use crate::support::{self, Run};

const OBJECT: &str = "java/lang/Object";
const ADD: Bytecode = Binary(Kind::Int, BinaryOp::Add);
const ARGUMENT: Bytecode = Load(Kind::Int, 0);
const RETURN: Bytecode = Return(Some(Kind::Int));
const STATIC: Access = Access::PUBLIC.union(Access::STATIC);

/// Writes `run` into the main class, and any other classes into the folder.
type Case = fn(&mut ClassWriter, &Path);

pub fn tests() -> Vec<Trial> {
    let cases: [(&str, Case); 10] = [
        ("locals", locals),
        ("operand_stack", operand_stack),
        ("branches", branches),
        ("handlers", handlers),
        ("parameters_and_dimensions", parameters_and_dimensions),
        ("fields_and_constants", fields_and_constants),
        ("hierarchy", hierarchy),
        ("irreducible_loop", irreducible_loop),
        ("unbalanced_monitors", unbalanced_monitors),
        ("final_set_late", final_set_late),
    ];
    cases
        .map(|(name, case)| support::test(format!("extremes::{name}"), move || check(case)))
        .into()
}

fn check(case: Case) {
    let folder = tempfile::tempdir().unwrap();
    let mut class = new_class("Main", OBJECT);
    case(&mut class, folder.path());
    class.method(STATIC, "main", "([Ljava/lang/String;)V", |code| {
        let again = code.label();
        emit(
            code,
            &[Int(0), Store(Kind::Int, 0), Int(0), Store(Kind::Int, 1)],
        )
        .bind(again);
        code.emit(ARGUMENT)
            .invoke(InvokeKind::Static, "Main", "run", "(I)I");
        emit(
            code,
            &[
                Load(Kind::Int, 1),
                ADD,
                Store(Kind::Int, 1),
                Increment(0, 1),
                ARGUMENT,
                Int(600),
            ],
        );
        code.emit(IfCompare(Kind::Int, Condition::Lt, again));
        code.with_field(
            GetStatic,
            "java/lang/System",
            "out",
            "Ljava/io/PrintStream;",
        )
        .emit(Load(Kind::Int, 1));
        code.invoke(
            InvokeKind::Virtual,
            "java/io/PrintStream",
            "println",
            "(I)V",
        )
        .emit(Return(None));
    });
    save(class, "Main", folder.path());
    let jdk = support::newest_jdk();
    let run = |mut vm: std::process::Command, flags: &[&str]| {
        vm.args(flags)
            .args(["-Xss64m", "-cp"])
            .arg(folder.path())
            .arg("Main")
            .run()
    };
    let expected = run(jdk.hotspot(), &["-Xint"]);
    expected.ensure(expected.status.success(), "HotSpot rejects the case");
    for engine in ["--engine=plain", "--engine=fused"] {
        run(jdk.minijvm(), &[engine, "-Xmn2m"]).assert_same_as(&expected);
    }
}

fn new_class(name: &str, superclass: &str) -> ClassWriter {
    ClassWriter::new(49, Access::PUBLIC, name, superclass)
}

fn save(class: ClassWriter, name: &str, folder: &Path) {
    std::fs::write(
        folder.join(format!("{name}.class")),
        class.finish().unwrap(),
    )
    .unwrap();
}

fn emit<'c, 'p>(code: &'c mut CodeWriter<'p>, instructions: &[Bytecode]) -> &'c mut CodeWriter<'p> {
    instructions
        .iter()
        .fold(code, |code, instruction| code.emit(*instruction))
}

fn garbage(code: &mut CodeWriter) {
    emit(
        code,
        &[
            Int(10_000),
            NewArray(classfile::BasicType::Int),
            Shuffle(classfile::Shuffle::Pop),
        ],
    );
}

/// All 65,535 locals, with references among them that collections must find.
fn locals(class: &mut ClassWriter, _: &Path) {
    class.method(STATIC, "run", "(I)I", |code| {
        let slots = || (1..65_534).step_by(64).chain([65_533]);
        for slot in slots() {
            emit(
                code,
                &[
                    ARGUMENT,
                    Store(Kind::Int, slot),
                    Increment(slot, 300),
                    Int(slot.into()),
                ],
            );
            emit(
                code,
                &[
                    Int(7),
                    Binary(Kind::Int, BinaryOp::And),
                    NewArray(classfile::BasicType::Byte),
                    Store(Kind::Reference, slot + 1),
                ],
            );
        }
        garbage(code);
        code.emit(ARGUMENT);
        slots().for_each(|slot| {
            _ = emit(
                code,
                &[
                    Load(Kind::Int, slot),
                    ADD,
                    Load(Kind::Reference, slot + 1),
                    ArrayLength,
                    ADD,
                ],
            )
        });
        code.emit(RETURN);
    });
}

/// A 64 KB method that is nearly all one expression, 30,000 operands deep.
fn operand_stack(class: &mut ClassWriter, _: &Path) {
    class.method(STATIC, "run", "(I)I", |code| {
        (0..30_000).for_each(|depth| {
            _ = code.emit(if depth % 3 == 0 {
                ARGUMENT
            } else {
                Int(depth % 5)
            })
        });
        garbage(code);
        (1..30_000).for_each(|_| _ = code.emit(ADD));
        code.emit(RETURN);
    });
}

fn branches(class: &mut ClassWriter, _: &Path) {
    class.method(STATIC, "run", "(I)I", |code| {
        for bound in 0..5_000 {
            let skip = code.label();
            emit(
                code,
                &[
                    ARGUMENT,
                    Int(bound),
                    IfCompare(Kind::Int, Condition::Lt, skip),
                    Increment(0, 2),
                ],
            )
            .bind(skip);
        }
        emit(code, &[ARGUMENT, RETURN]);
    });
}

fn handlers(class: &mut ClassWriter, _: &Path) {
    class.method(STATIC, "run", "(I)I", |code| {
        emit(code, &[Int(0), Store(Kind::Int, 1)]);
        for case in 0..3_000 {
            let [start, handler, next] = [(); 3].map(|()| code.label());
            code.catch(
                start,
                handler,
                handler,
                Some("java/lang/ArithmeticException"),
            )
            .bind(start);
            emit(
                code,
                &[
                    Load(Kind::Int, 1),
                    ARGUMENT,
                    Int(case),
                    Binary(Kind::Int, BinaryOp::Sub),
                    Binary(Kind::Int, BinaryOp::Rem),
                ],
            );
            emit(code, &[Store(Kind::Int, 1), Goto(next)]).bind(handler);
            emit(code, &[Shuffle(classfile::Shuffle::Pop), Increment(1, 99)]).bind(next);
        }
        emit(code, &[Load(Kind::Int, 1), RETURN]);
    });
}

fn parameters_and_dimensions(class: &mut ClassWriter, _: &Path) {
    let descriptor = format!("({})I", "I".repeat(255));
    class.method(STATIC, "ends", &descriptor, |code| {
        _ = emit(code, &[ARGUMENT, Load(Kind::Int, 254), ADD, RETURN])
    });
    class.method(STATIC, "run", "(I)I", |code| {
        (0..255).for_each(|_| _ = code.emit(Int(1)));
        code.with_class(
            |index| NewMultiArray(index, 255),
            &format!("{}I", "[".repeat(255)),
        )
        .emit(ArrayLength);
        (1..255).for_each(|_| _ = code.emit(ARGUMENT));
        code.invoke(InvokeKind::Static, "Main", "ends", &descriptor)
            .emit(RETURN);
    });
}

/// Fills the constant pool with fields and references to them.
fn fields_and_constants(class: &mut ClassWriter, _: &Path) {
    (0..34_000).for_each(|field| _ = class.field(STATIC, &format!("f{field}"), "I"));
    class.method(STATIC, "run", "(I)I", |code| {
        emit(code, &[ARGUMENT, ARGUMENT]).with_field(PutStatic, "Main", "f33999", "I");
        (18_500..34_000).for_each(|field| {
            _ = code
                .with_field(GetStatic, "Main", &format!("f{field}"), "I")
                .emit(ADD)
        });
        code.emit(RETURN);
    });
}

fn hierarchy(class: &mut ClassWriter, folder: &Path) {
    for depth in 0..1_000 {
        let (name, superclass) = (
            format!("C{depth}"),
            if depth == 0 {
                OBJECT.into()
            } else {
                format!("C{}", depth - 1)
            },
        );
        let mut link = new_class(&name, &superclass);
        link.method(Access::PUBLIC, "<init>", "()V", |code| {
            code.emit(Load(Kind::Reference, 0))
                .invoke(InvokeKind::Special, &superclass, "<init>", "()V")
                .emit(Return(None));
        });
        if depth % 300 == 0 {
            link.method(Access::PUBLIC, "depth", "()I", |code| {
                _ = emit(code, &[Int(depth), RETURN])
            });
        }
        save(link, &name, folder);
    }
    class.method(STATIC, "run", "(I)I", |code| {
        code.with_class(New, "C999")
            .emit(Shuffle(classfile::Shuffle::Dup))
            .invoke(InvokeKind::Special, "C999", "<init>", "()V");
        code.with_class(CheckCast, "C500")
            .invoke(InvokeKind::Virtual, "C0", "depth", "()I")
            .emit(RETURN);
    });
}

/// A loop with two ways in, and an operand carried around it.
fn irreducible_loop(class: &mut ClassWriter, _: &Path) {
    class.method(STATIC, "run", "(I)I", |code| {
        let (first, second) = (code.label(), code.label());
        emit(
            code,
            &[
                ARGUMENT,
                ARGUMENT,
                Int(1),
                Binary(Kind::Int, BinaryOp::And),
                If(Condition::Eq, second),
            ],
        )
        .bind(first);
        emit(
            code,
            &[Int(3), Binary(Kind::Int, BinaryOp::Mul), Increment(0, -2)],
        )
        .bind(second);
        emit(
            code,
            &[
                ARGUMENT,
                ADD,
                Increment(0, -1),
                ARGUMENT,
                If(Condition::Gt, first),
                RETURN,
            ],
        );
    });
}

/// Tells which ways of breaking structured locking throw, from how deep, and whether the lock stays held.
fn unbalanced_monitors(class: &mut ClassWriter, _: &Path) {
    const LOCK: Bytecode = Load(Kind::Reference, 0);
    let callees: [(&str, &[Bytecode]); 4] = [
        (
            "balanced",
            &[LOCK, MonitorEnter, LOCK, MonitorExit, Return(None)],
        ),
        ("returns", &[LOCK, MonitorEnter, Return(None)]),
        ("throws", &[LOCK, MonitorEnter, Null, Throw]),
        ("exits", &[LOCK, MonitorExit, Return(None)]),
    ];
    for (name, body) in callees {
        class.method(STATIC, name, "(Ljava/lang/Object;)V", |code| {
            _ = emit(code, body)
        });
    }
    class.method(STATIC, "run", "(I)I", |code| {
        code.with_class(Ldc, "Main");
        emit(
            code,
            &[
                Store(Kind::Reference, 0),
                Int(0),
                Store(Kind::Int, 1),
                LOCK,
                MonitorEnter,
            ],
        );
        for (bit, (name, _)) in callees.into_iter().enumerate() {
            let [start, handler, next] = [(); 3].map(|()| code.label());
            code.catch(
                start,
                handler,
                handler,
                Some("java/lang/IllegalMonitorStateException"),
            )
            .bind(start);
            code.emit(LOCK)
                .invoke(InvokeKind::Static, "Main", name, "(Ljava/lang/Object;)V");
            code.emit(Goto(next)).bind(handler);
            code.invoke(
                InvokeKind::Virtual,
                "java/lang/Throwable",
                "getStackTrace",
                "()[Ljava/lang/StackTraceElement;",
            );
            emit(
                code,
                &[
                    ArrayLength,
                    Int(2 << (4 * bit)),
                    Binary(Kind::Int, BinaryOp::Mul),
                ],
            );
            emit(code, &[Load(Kind::Int, 1), ADD, Store(Kind::Int, 1)]).bind(next);
        }
        emit(code, &[LOCK, MonitorExit, LOCK]);
        code.invoke(
            InvokeKind::Static,
            "java/lang/Thread",
            "holdsLock",
            "(Ljava/lang/Object;)Z",
        );
        emit(code, &[Load(Kind::Int, 1), ADD, RETURN]);
    });
}

/// Before version 53, a static final field need not be a constant.
fn final_set_late(class: &mut ClassWriter, _: &Path) {
    class.field(STATIC | Access::FINAL | Access::SYNTHETIC, "last", "I");
    class.method(STATIC, "run", "(I)I", |code| {
        code.with_field(GetStatic, "Main", "last", "I")
            .emit(ARGUMENT);
        code.with_field(PutStatic, "Main", "last", "I").emit(RETURN);
    });
}
