//! The verifier on real classes, and on faults made one at a time.

use std::path::Path;

use minijvm_classfile::Bytecode::*;
use minijvm_classfile::writer::{ClassWriter, CodeWriter};
use minijvm_classfile::{
    Access, BasicType, ClassFile, Condition, Hierarchy, InvokeKind, Kind, LoadFailed, Shuffle,
    verify,
};

use crate::hierarchy::{Lookup, error_class, verdict};
use crate::jdk::{Classes, Subject, classes_in, jdks, run, samples, scratch, setting};

const OBJECT: &str = "java/lang/Object";

/// A class with one method, `static void run(int)`. A `return` is added to its code.
pub fn class_with(major: u16, body: impl FnOnce(&mut CodeWriter)) -> Vec<u8> {
    let mut class = ClassWriter::new(major, Access::PUBLIC, "Subject", OBJECT);
    class.method(Access::STATIC, "run", "(I)V", |code| {
        body(code);
        code.return_value("V");
    });
    class.finish().unwrap()
}

/// Our verdict on each class must contain its text, and HotSpot must give the same kind of verdict.
pub fn assert_verdicts(cases: &[(&str, Vec<u8>)]) {
    for jdk in jdks() {
        let theirs = jdk.judge(
            &samples().0,
            cases.iter().map(|(_, bytes)| Subject::Bytes(bytes)),
        );
        for (number, ((expected, bytes), theirs)) in cases.iter().zip(theirs).enumerate() {
            let ours = verdict(bytes, jdk, &Classes::new());
            assert!(
                ours.contains(expected),
                "case {number}: expected {expected}, found {ours}"
            );
            assert_eq!(
                error_class(&ours),
                error_class(&theirs),
                "case {number}: {ours}\n{theirs}"
            );
        }
    }
}

#[test]
fn accepts_the_jdk() {
    for jdk in jdks() {
        let mut count = 0;
        for (name, bytes) in jdk
            .classes
            .iter()
            .step_by(setting("CLASS_STEP", 10) as usize)
        {
            assert_eq!(verdict(bytes, jdk, &Classes::new()), "accepted", "{name}");
            count += 1;
        }
        println!("{}: {count} classes", jdk.home.display());
        assert!(count > 0);
    }
}

/// With its version lowered, a class is verified by inference. Those that need a newer one are skipped.
#[test]
fn infers_the_types_in_the_jdk() {
    let jdk = &jdks()[0];
    let mut accepted = 0;
    for (name, bytes) in jdk
        .classes
        .iter()
        .step_by(setting("CLASS_STEP", 10) as usize)
    {
        let ours = verdict(
            &[&bytes[..7], &[49], &bytes[8..]].concat(),
            jdk,
            &Classes::new(),
        );
        let too_new = [
            "constant tag",
            "illegal modifiers",
            "Illegal type at constant pool",
            "class modifiers",
        ];
        assert!(
            ours == "accepted" || too_new.iter().any(|reason| ours.contains(reason)),
            "{name}: {ours}"
        );
        accepted += usize::from(ours == "accepted");
    }
    assert!(accepted > 0);
}

#[test]
fn agrees_with_hotspot_on_third_party_jars() {
    let jars = std::env::var("JARS")
        .unwrap_or_else(|_| "/usr/share/java/h2.jar:/usr/share/java/sqlite-jdbc.jar".into());
    let (jdk, folder) = (&jdks()[0], scratch("jars"));
    for jar in jars.split(':').filter(|jar| Path::new(jar).exists()) {
        run(jdk.tool("jar").current_dir(&folder).args(["xf", jar]));
    }
    let mut classes = classes_in(&folder);
    classes.extend(samples().1.clone());
    for (name, bytes) in &samples().1 {
        std::fs::write(folder.join(format!("{name}.class")), bytes).unwrap();
    }
    let theirs = jdk.judge(&folder, classes.keys().map(|name| Subject::Named(name)));
    let mut accepted = 0;
    for ((name, bytes), theirs) in classes.iter().zip(theirs) {
        let ours = verdict(bytes, jdk, &classes);
        // HotSpot also fails when a supertype is missing, which is not the verifier's business.
        if ours != "accepted" || error_class(&theirs) != "NoClassDefFoundError" {
            assert_eq!(
                error_class(&ours),
                error_class(&theirs),
                "{name}: {ours}\n{theirs}"
            );
        }
        accepted += usize::from(theirs == "accepted");
    }
    println!(
        "{} classes, of which HotSpot accepts {accepted}",
        classes.len()
    );
}

#[test]
fn names_the_place_and_both_types() {
    let bytes = class_with(61, |code| _ = code.emit(Float(1.0)).emit(Negate(Kind::Int)));
    assert_eq!(
        verdict(&bytes, &jdks()[0], &Classes::new()),
        "java.lang.VerifyError: Bad type on operand stack\nException Details:\n  Location:\n    \
         Subject.run(I)V @1: ineg\n  Reason:\n    Type float is not assignable to integer"
    );
}

#[test]
fn loads_only_the_classes_that_names_cannot_decide() {
    let bytes = class_with(61, |code| {
        for (from, to) in [
            ("Missing", "Missing"),
            ("Missing", OBJECT),
            ("Missing", "java/util/List"),
            ("java/lang/Long", "java/lang/Number"),
        ] {
            code.emit(Null).with_class(CheckCast, from).with_field(
                PutStatic,
                "Absent",
                "f",
                &format!("L{to};"),
            );
        }
    });
    let (class, none) = (ClassFile::parse(&bytes).unwrap(), Classes::new());
    let mut lookup = Lookup::new(&class, &jdks()[0], &none);
    assert_eq!(verify(&class, &mut lookup), Ok(()));
    assert_eq!(
        lookup.loaded,
        ["java/util/List", "java/lang/Number", "java/lang/Long"]
    );
}

#[test]
fn merging_stops_at_a_superclass_whose_name_means_another_class() {
    /// `A` extends `B`, which extends another loader's `A`.
    struct Namesakes;
    impl Hierarchy for Namesakes {
        fn is_interface(&mut self, _: &str) -> Result<bool, LoadFailed> {
            Ok(false)
        }
        fn is_subclass(&mut self, class: &str, ancestor: &str) -> Result<bool, LoadFailed> {
            Ok((class, ancestor) == ("A", "B"))
        }
        fn super_name(&mut self, class: &str) -> Result<Option<String>, LoadFailed> {
            Ok(Some(if class == "A" { "B" } else { "A" }.into()))
        }
        fn is_protected_elsewhere(
            &mut self,
            _: &str,
            _: &str,
            _: &str,
        ) -> Result<bool, LoadFailed> {
            Ok(false)
        }
        fn is_superclass_of_current(&mut self, _: &str) -> bool {
            false
        }
    }
    let bytes = class_with(49, |code| {
        let end = code.label();
        code.emit(Null)
            .with_class(CheckCast, "A")
            .load("I", 0)
            .emit(If(Condition::Eq, end));
        code.with_class(CheckCast, "C").bind(end);
    });
    assert_eq!(
        verify(&ClassFile::parse(&bytes).unwrap(), &mut Namesakes),
        Ok(())
    );
}

#[test]
fn both_verifiers_find_each_kind_of_fault() {
    type Body = for<'c, 'p> fn(&'c mut CodeWriter<'p>) -> &'c mut CodeWriter<'p>;
    fn init<'c, 'p>(code: &'c mut CodeWriter<'p>, class: &str) -> &'c mut CodeWriter<'p> {
        code.invoke(InvokeKind::Special, class, "<init>", "()V")
    }
    let faults: &[(&str, Body)] = &[
        ("underflow", |code| code.emit(Shuffle(Shuffle::Pop))),
        ("overflow", |code| code.raw(&[1])),
        ("Illegal local", |code| code.raw(&[27])),
        ("Bad instruction", |code| code.raw(&[203])),
        ("Illegal target", |code| code.raw(&[167, 0, 1])),
        ("constant pool entry 1", |code| code.emit(Ldc(1))),
        ("a whole value", |code| {
            code.emit(Long(0)).emit(Shuffle(Shuffle::Pop))
        }),
        ("a whole value", |code| {
            code.emit(Long(0))
                .emit(Int(0))
                .emit(Shuffle(Shuffle::DupX1))
        }),
        ("top is not assignable to long", |code| {
            code.emit(Long(0))
                .emit(Store(Kind::Long, 0))
                .emit(Int(0))
                .emit(Store(Kind::Int, 1))
                .load("J", 0)
        }),
        ("an array of int", |code| {
            code.emit(Int(1))
                .emit(NewArray(BasicType::Byte))
                .emit(Int(0))
                .emit(ArrayLoad(BasicType::Int))
        }),
        ("'java/lang/Throwable'", |code| {
            code.string("text").emit(Throw)
        }),
        ("does not expect", |code| {
            code.emit(Int(0)).return_value("I")
        }),
        ("uninitialized 0", |code| {
            code.with_class(New, OBJECT).with_class(CheckCast, OBJECT)
        }),
        ("wrong <init>", |code| {
            init(code.with_class(New, "Subject"), OBJECT)
        }),
        ("an uninitialized object", |code| {
            init(
                init(
                    code.with_class(New, OBJECT).emit(Shuffle(Shuffle::Dup)),
                    OBJECT,
                ),
                OBJECT,
            )
        }),
        ("protected", |code| {
            code.string("text")
                .invoke(InvokeKind::Virtual, OBJECT, "clone", "()Ljava/lang/Object;")
        }),
        ("accepted", |code| {
            code.string("text")
                .invoke(InvokeKind::Interface, "java/lang/Runnable", "run", "()V")
        }),
    ];
    let versions = |&(expected, body): &(&'static str, Body)| {
        [49, 61].map(|major| (expected, class_with(major, |code| _ = body(code))))
    };
    assert_verdicts(&faults.iter().flat_map(versions).collect::<Vec<_>>());
}

#[test]
fn a_constructor_may_be_named_by_an_interface_method_reference() {
    let bytes = class_with(61, |code| {
        let constructor = code.pool.method(OBJECT, "<init>", "()V", true);
        code.with_class(New, OBJECT)
            .emit(Invoke(InvokeKind::Special, constructor));
    });
    assert_verdicts(&[("accepted", bytes)]);
}

#[test]
fn stack_maps_are_optional_up_to_version_50() {
    let branching = |major| {
        class_with(major, |code| {
            let end = code.label();
            code.load("I", 0).emit(If(Condition::Eq, end)).bind(end);
        })
    };
    assert_verdicts(&[
        ("accepted", branching(49)),
        ("accepted", branching(50)),
        ("Expecting a stackmap frame", branching(51)),
    ]);
}

#[test]
fn version_50_falls_back_only_from_a_stack_map_that_can_be_read() {
    let mapped = |major, frame: &[u8]| {
        class_with(major, |code| {
            _ = code.attribute("StackMapTable", &[&[0, 1], frame].concat())
        })
    };
    let (two_more_locals, unknown_type) = ([253, 0, 0, 1, 1], [252, 0, 0, 9]);
    assert_verdicts(&[
        ("accepted", mapped(50, &two_more_locals)),
        ("exceeds max_locals", mapped(51, &two_more_locals)),
        ("bad verification type", mapped(50, &unknown_type)),
        ("accepted", mapped(49, &unknown_type)),
    ]);
}

#[test]
fn a_constructor_must_call_another() {
    let constructor = |major, body: fn(&mut CodeWriter)| {
        let mut class = ClassWriter::new(major, Access::PUBLIC, "Subject", OBJECT);
        class
            .field(Access::PRIVATE, "own", "I")
            .method(Access::PUBLIC, "<init>", "()V", |code| {
                body(code.emit(Load(Kind::Reference, 0)));
                code.return_value("V");
            });
        class.finish().unwrap()
    };
    fn set_early(code: &mut CodeWriter, field: &str) {
        code.emit(Shuffle(Shuffle::Dup))
            .emit(Int(1))
            .with_field(PutField, "Subject", field, "I");
        code.invoke(InvokeKind::Special, OBJECT, "<init>", "()V");
    }
    let mut cases = vec![(
        "does not allow for 'this'",
        // A frame with `uninitializedThis` on its stack, but not in its locals.
        constructor(61, |code| {
            _ = code.attribute("StackMapTable", &[0, 1, 255, 0, 1, 0, 0, 0, 1, 6])
        }),
    )];
    for major in [49, 61] {
        cases.extend([
            ("must call super", constructor(major, |_| {})),
            (
                "accepted",
                constructor(major, |code| set_early(code, "own")),
            ),
            (
                "uninitializedThis",
                constructor(major, |code| set_early(code, "inherited")),
            ),
        ]);
    }
    assert_verdicts(&cases);
}
