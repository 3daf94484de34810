//! The reader: against an independent one, and on the attributes and text of our own samples.

use classfile_parser::attribute_info::code_attribute_parser;
use classfile_parser::constant_info::ConstantInfo;
use minijvm_classfile::writer::ClassWriter;
use minijvm_classfile::{Access, ClassFile, Constant, Member, descriptor, dump, text};

use crate::jdk::{jdks, samples, setting};

fn sample(name: &str) -> ClassFile<'static> {
    ClassFile::parse(&samples().1[name]).unwrap()
}

fn named<'a>(class: &ClassFile<'a>, name: &str) -> Member<'a> {
    class
        .fields()
        .chain(class.methods())
        .find(|member| class.pool.utf8(member.name) == name)
        .unwrap()
}

fn constant_of(theirs: &ConstantInfo) -> Constant {
    match theirs {
        ConstantInfo::Utf8(_) => Constant::Utf8,
        ConstantInfo::Integer(c) => Constant::Integer(c.value),
        ConstantInfo::Float(c) => Constant::Float(c.value),
        ConstantInfo::Long(c) => Constant::Long(c.value),
        ConstantInfo::Double(c) => Constant::Double(c.value),
        ConstantInfo::Class(c) => Constant::Class(c.name_index),
        ConstantInfo::String(c) => Constant::String(c.string_index),
        ConstantInfo::FieldRef(c) => Constant::Fieldref(c.class_index, c.name_and_type_index),
        ConstantInfo::MethodRef(c) => Constant::Methodref(c.class_index, c.name_and_type_index),
        ConstantInfo::InterfaceMethodRef(c) => {
            Constant::InterfaceMethodref(c.class_index, c.name_and_type_index)
        }
        ConstantInfo::NameAndType(c) => Constant::NameAndType(c.name_index, c.descriptor_index),
        ConstantInfo::MethodHandle(c) => Constant::MethodHandle {
            kind: c.reference_kind,
            reference: c.reference_index,
        },
        ConstantInfo::MethodType(c) => Constant::MethodType(c.descriptor_index),
        ConstantInfo::InvokeDynamic(c) => Constant::InvokeDynamic {
            bootstrap: c.bootstrap_method_attr_index,
            name_and_type: c.name_and_type_index,
        },
        ConstantInfo::Unusable => Constant::Unusable,
    }
}

#[test]
fn agrees_with_classfile_parser_on_jdk_classes() {
    for (name, bytes) in jdks()
        .iter()
        .flat_map(|jdk| &jdk.classes)
        .step_by(setting("CLASS_STEP", 10) as usize)
    {
        let ours = ClassFile::parse(bytes).unwrap();
        let pool = &ours.pool;
        assert_eq!(ours.name(), name);
        let Ok((_, theirs)) = classfile_parser::class_parser(bytes) else {
            let unknown_to_it = |index| matches!(pool.get(index), Constant::Dynamic { .. });
            assert!((0..pool.len() as u16).any(unknown_to_it), "{name}");
            continue;
        };
        assert_eq!(
            (ours.major, ours.super_class),
            (theirs.major_version, theirs.super_class),
            "{name}"
        );
        assert_eq!(pool.len(), theirs.const_pool.len() + 1, "{name}");
        for (index, constant) in (1..).zip(&theirs.const_pool) {
            let (found, expected) = (pool.get(index), constant_of(constant));
            assert!(
                found == expected || format!("{found:?}") == format!("{expected:?}"),
                "{name} #{index}"
            );
            // It replaces lone surrogates, which we keep.
            if let ConstantInfo::Utf8(theirs) = constant
                && !theirs
                    .utf8_string
                    .contains(|c| c == char::REPLACEMENT_CHARACTER || c >= '\u{10F800}')
            {
                assert_eq!(pool.utf8(index), theirs.utf8_string, "{name} #{index}");
            }
        }
        assert!(ours.interfaces().eq(theirs.interfaces), "{name}");
        let fields = theirs
            .fields
            .iter()
            .map(|field| (field.name_index, field.descriptor_index));
        assert!(
            ours.fields()
                .map(|field| (field.name, field.descriptor))
                .eq(fields),
            "{name}"
        );
        assert_eq!(ours.methods().len(), theirs.methods.len(), "{name}");
        for (method, other) in ours.methods().zip(&theirs.methods) {
            assert_eq!(
                (method.access.bits(), method.name),
                (other.access_flags.bits(), other.name_index),
                "{name}"
            );
            let attributes = other
                .attributes
                .iter()
                .map(|found| (found.attribute_name_index, &found.info[..]));
            assert!(method.attributes.iter().eq(attributes), "{name}");
            if let Some(code) = method.code(pool) {
                let (_, other) =
                    code_attribute_parser(method.attributes.find(pool, "Code").unwrap()).unwrap();
                assert_eq!(
                    (code.max_stack, code.max_locals, code.bytecode),
                    (other.max_stack, other.max_locals, &other.code[..])
                );
                let handlers = other
                    .exception_table
                    .iter()
                    .map(|entry| (entry.handler_pc.into(), entry.catch_type));
                assert!(
                    code.handlers()
                        .map(|entry| (entry.handler, entry.catch_type))
                        .eq(handlers),
                    "{name}"
                );
            }
        }
    }
}

#[test]
fn reads_the_attributes_of_a_record() {
    let pair = sample("Modern$Pair");
    let pool = &pair.pool;
    assert_eq!(pair.source_file(), Some("Modern.java"));
    assert_eq!(
        pair.signature(),
        Some("<T:Ljava/lang/Object;>Ljava/lang/Record;LModern;")
    );
    assert_eq!(pool.class_name(pair.nest_host().unwrap()), "Modern");
    assert!(
        pair.attributes
            .annotation_types(pool)
            .eq(["LModern$Marked;", "Ljava/lang/Deprecated;"])
    );
    let components = pair.record_components().unwrap();
    let components = components
        .iter()
        .map(|found| (pool.utf8(found.name), pair.signature_in(found.attributes)));
    assert!(components.eq([("first", Some("TT;")), ("second", None)]));
    assert_eq!(
        pool.class_name(named(&pair, "describe").exceptions(pool)[0]),
        "java/lang/IllegalStateException"
    );
    assert_eq!(
        pool.utf8(named(&pair, "<init>").parameters(pool).unwrap()[1].name),
        "second"
    );
    let recipe = dump::constant(pool, pair.bootstrap_method(0).arguments[0]);
    assert_eq!(recipe, r#""\u0001\u0001\ud800\u0001""#);
}

#[test]
fn reads_nesting_and_debugging_tables() {
    let host = sample("Modern");
    assert_eq!(
        (
            host.nest_members().len(),
            host.permitted_subclasses().unwrap().len()
        ),
        (4, 2)
    );
    let anonymous = sample("Classic$Inner$1");
    assert_eq!(
        anonymous
            .pool
            .name_and_type(anonymous.enclosing_method().unwrap().method)
            .0,
        "merge"
    );
    assert!(
        anonymous
            .inner_classes()
            .iter()
            .any(|row| (row.inner, row.outer, row.name) == (anonymous.this_class, 0, 0))
    );
    let numbers = sample("Classic$Numbers");
    let pool = &numbers.pool;
    assert_eq!(
        pool.get(named(&numbers, "BIG").constant_value(pool).unwrap()),
        Constant::Long(1 << 40)
    );
    let code = named(&numbers, "mix").code(pool).unwrap();
    let first_line = include_str!("../java/Classic.java")
        .lines()
        .position(|line| line.contains("long shifted"));
    assert_eq!(
        code.line_number(pool, 2).map(usize::from),
        first_line.map(|line| line + 1)
    );
    assert!(
        code.local_variables(pool)
            .iter()
            .any(|found| (pool.utf8(found.name), found.slot) == ("shifted", 6))
    );
}

#[test]
fn reads_a_module_declaration() {
    let class = ClassFile::parse(&jdks()[0].module_info).unwrap();
    let module = class.module_info().unwrap();
    assert!(class.is_module() && module.packages.contains(&"java/sql"));
    assert_eq!(
        (module.name, &*module.uses),
        ("java.sql", &["java/sql/Driver"][..])
    );
    let exported: Vec<_> = module.exports.iter().map(|it| it.package).collect();
    assert_eq!(exported, ["java/sql", "javax/sql"]);
}

#[test]
fn any_text_survives_every_spelling() {
    let mut random = fastrand::Rng::with_seed(7);
    let edges = [
        0, 0x41, 0x7F, 0x80, 0x7FF, 0x800, 0xD800, 0xDBFD, 0xDBFE, 0xDBFF, 0xDC00, 0xDFFF, 0xFFFF,
    ];
    for _ in 0..2000 {
        let units: Vec<u16> = (0..random.usize(..6))
            .map(|_| edges[random.usize(..edges.len())])
            .collect();
        let name = text::name_of_utf16(&units);
        assert_eq!(text::utf16_of_name(&name), units);
        let mut writer = ClassWriter::new(61, Access::PUBLIC, "A", "java/lang/Object");
        let index = writer.pool.utf8(&name);
        let bytes = writer.finish().unwrap();
        let class = ClassFile::parse(&bytes).unwrap();
        assert_eq!(class.check_format(61, false), Ok(()));
        assert_eq!(
            (
                class.pool.utf8(index),
                text::utf16_of_modified(class.pool.utf8_bytes(index))
            ),
            (&*name, units)
        );
    }
}

#[test]
fn takes_descriptors_apart() {
    let method = "(I[[JLa/b);D)[Lc;";
    assert!(descriptor::parameters(method).eq(["I", "[[J", "La/b);", "D"]));
    assert_eq!(
        (
            descriptor::return_type(method),
            descriptor::parameter_slots(method)
        ),
        ("[Lc;", 5)
    );
    assert_eq!(
        descriptor::external_method("p/C", "m", method),
        "c[] p.C.m(int, long[][], a.b), double)"
    );
}

#[test]
fn dumps_a_class() {
    let mut out = Vec::new();
    for name in ["Classic$Guarded", "Classic$Shape", "Classic$Numbers"] {
        dump::dump(&sample(name), &mut out).unwrap();
    }
    let out = String::from_utf8(out).unwrap();
    for expected in [
        "class Classic$Guarded\n  version: 61.0\n  flags: final super\n  extends: java/io/FilterOutputStream\n",
        ": invokevirtual   java/io/OutputStream.write:(I)V\n",
        "    catch java/lang/ArithmeticException in ",
        "  public static final NAME:Ljava/lang/String; = \"formé\\u0000\"\n",
        ": iinc            0, -300 (wide)\n",
        ": tableswitch     { 1: 28, 2: 30, 3: 36, default: 38 }\n",
    ] {
        assert!(out.contains(expected), "{expected} is not in\n{out}");
    }
}
