//! The decoder against `javap`, and the writer against the decoder.

use minijvm_classfile::writer::{ClassWriter, TooLarge};
use minijvm_classfile::{Access, BasicType, Bytecode, ClassFile, Constant, Kind, decode, mnemonic};

use crate::jdk::{jdks, run};

#[test]
fn offsets_and_mnemonics_match_javap() {
    let jdk = &jdks()[0];
    for name in [
        "java/math/BigDecimal",
        "java/lang/Math",
        "java/util/DualPivotQuicksort",
    ] {
        let listing = run(jdk.tool("javap").args(["-c", "-p", name]));
        let expected = listing.lines().filter_map(|line| {
            let (pc, rest) = line.trim().split_once(": ")?;
            let opcode = rest
                .split(' ')
                .next()
                .filter(|word| word.starts_with(char::is_lowercase))?;
            Some((pc.parse::<u32>().ok()?, opcode.replace("iinc_w", "iinc")))
        });
        let class = ClassFile::parse(&jdk.classes[name]).unwrap();
        let codes = class
            .methods()
            .filter_map(|method| method.code(&class.pool));
        let found = codes.flat_map(|code| {
            code.instructions()
                .map(move |(pc, _)| (pc, mnemonic(code.bytecode, pc).to_owned()))
        });
        assert_eq!(Vec::from_iter(found), Vec::from_iter(expected));
    }
}

/// The mnemonics are a list of their own, so they check the decoder's arithmetic on opcodes.
#[test]
fn each_typed_opcode_decodes_as_its_mnemonic_says() {
    use Bytecode::*;
    let letter = |of: BasicType| {
        if of == BasicType::Reference {
            "a"
        } else {
            &of.name()[..1]
        }
    };
    let of = |kind: Kind| letter(kind.into());
    let mut checked = 0;
    for opcode in 0..=u8::MAX {
        let bytes = [opcode, 0, 0];
        let expected = match decode(&bytes, 0) {
            Ok((Load(kind, local), 1)) => format!("{}load_{local}", of(kind)),
            Ok((Store(kind, local), 1)) => format!("{}store_{local}", of(kind)),
            Ok((ArrayLoad(element), _)) => format!("{}aload", letter(element)),
            Ok((ArrayStore(element), _)) => format!("{}astore", letter(element)),
            Ok((Binary(kind, operator), _)) => format!("{}{operator:?}", of(kind)),
            Ok((Negate(kind), _)) => format!("{}neg", of(kind)),
            Ok((Convert(from, to), _)) => format!("{}2{}", of(from), letter(to)),
            Ok((Compare(kind, nan), _)) => {
                format!("{}cmp{}", of(kind), ["l", "", "g"][(nan + 1) as usize])
            }
            Ok((If(condition, _), _)) => format!("if{condition:?}"),
            Ok((IfCompare(kind, condition, _), _)) => format!("if_{}cmp{condition:?}", of(kind)),
            Ok((Shuffle(shuffle), _)) => format!("{shuffle:?}").replace('X', "_x"),
            Ok((Return(kind), _)) => format!("{}return", kind.map_or("", of)),
            _ => continue,
        };
        assert_eq!(mnemonic(&bytes, 0), expected.to_lowercase());
        checked += 1;
    }
    assert_eq!(checked, 141);
}

#[test]
fn written_instructions_read_back() {
    use Bytecode::*;
    let plain = [
        Int(-1),
        Int(-128),
        Int(200),
        Float(2.0),
        Load(Kind::Long, 3),
        Load(Kind::Int, 4),
        Store(Kind::Double, 300),
    ];
    let plain = [
        &plain[..],
        &[
            Increment(1, -128),
            Increment(1, 128),
            Ret(256),
            NewArray(BasicType::Short),
        ],
    ]
    .concat();
    let mut writer = ClassWriter::new(49, Access::PUBLIC, "A", "java/lang/Object");
    writer.method(Access::STATIC, "m", "()V", |code| {
        let (start, end) = (code.label(), code.label());
        code.bind(start);
        for instruction in [&plain[..], &[Int(40000), Float(-0.0), Long(2), Double(0.5)]].concat() {
            code.emit(instruction);
        }
        code.switch(&[(1, start), (2, end)], end)
            .switch(&[(1, end), (3, start)], start)
            .bind(end)
            .emit(Goto(start));
    });
    let bytes = writer.finish().unwrap();
    let class = ClassFile::parse(&bytes).unwrap();
    let code = class.methods().next().unwrap().code(&class.pool).unwrap();
    let end = code.bytecode.len() as u32 - 3;
    assert_eq!((code.max_locals, code.max_stack), (302, 11));
    let mut found = code.instructions().map(|(_, instruction)| instruction);
    assert!(found.by_ref().take(plain.len()).eq(plain));
    for expected in [
        Constant::Integer(40000),
        Constant::Float(-0.0),
        Constant::Long(2),
        Constant::Double(0.5),
    ] {
        assert!(matches!(found.next(), Some(Ldc(index)) if class.pool.get(index) == expected));
    }
    for (opcode, cases, default) in [
        ("tableswitch", [(1, 0), (2, end)], end),
        ("lookupswitch", [(1, end), (3, 0)], 0),
    ] {
        let Some(Switch(switch)) = found.next() else {
            panic!("a switch was written")
        };
        let (pc, _) = code
            .instructions()
            .find(|&(_, found)| found == Switch(switch))
            .unwrap();
        assert_eq!(
            (
                mnemonic(code.bytecode, pc),
                switch.cases().collect(),
                switch.default()
            ),
            (opcode, cases.to_vec(), default)
        );
    }
    assert!(found.eq([Goto(0)]));
}

#[test]
fn the_writer_refuses_what_does_not_fit() {
    let mut writer = ClassWriter::new(61, Access::PUBLIC, "A", "java/lang/Object");
    writer.pool.utf8(&"x".repeat(65536));
    assert_eq!(writer.finish(), Err(TooLarge));
}
