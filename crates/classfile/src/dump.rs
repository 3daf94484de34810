//! A class file as text, in the manner of `javap -v`.
//!
//! The class must have passed its format checks, but its code need not verify. Control characters
//! are escaped, so that a class cannot forge lines or drive the terminal.

use std::io::{self, Write};

use crate::decode::opcode;
use crate::{Access, Attributes, Bytecode, ClassFile, Code, Constant, ConstantPool, Member};
use crate::{decode, mnemonic, text};

/// The name of each access flag, from the lowest bit up.
const CLASS_FLAGS: &str = "public private protected static final super - - - interface abstract - synthetic annotation enum module";
const FIELD_FLAGS: &str =
    "public private protected static final - volatile transient - - - - synthetic - enum";
const METHOD_FLAGS: &str = "public private protected static final synchronized bridge varargs native - abstract strict synthetic";

const HANDLE_KINDS: [&str; 9] = [
    "getField",
    "getStatic",
    "putField",
    "putStatic",
    "invokeVirtual",
    "invokeStatic",
    "invokeSpecial",
    "newInvokeSpecial",
    "invokeInterface",
];

pub fn dump(class: &ClassFile, out: &mut dyn Write) -> io::Result<()> {
    let pool = &class.pool;
    writeln!(out, "class {}", escaped(class.name()))?;
    writeln!(out, "  version: {}.{}", class.major, class.minor)?;
    writeln!(
        out,
        "  flags: {}",
        flags(class.access, CLASS_FLAGS).trim_end()
    )?;
    if let Some(name) = class.super_name() {
        writeln!(out, "  extends: {}", escaped(name))?;
    }
    for interface in class.interfaces() {
        writeln!(out, "  implements: {}", constant(pool, interface))?;
    }
    if let Some(file) = class.source_file() {
        writeln!(out, "  source: {}", escaped(file))?;
    }
    attributes(
        class,
        class.attributes,
        "  ",
        &["SourceFile", "BootstrapMethods"],
        out,
    )?;

    writeln!(out, "\nConstant pool:")?;
    for index in (1..pool.len() as u16).filter(|&index| pool.get(index) != Constant::Unusable) {
        writeln!(
            out,
            "{:>7} = {:<18} {}",
            format!("#{index}"),
            constant_type(pool, index),
            constant(pool, index)
        )?;
    }
    for index in 0..class.bootstrap_table().len() {
        let method = class.bootstrap_method(index as u16);
        let heading = if index == 0 {
            "\nBootstrap methods:\n"
        } else {
            ""
        };
        writeln!(
            out,
            "{heading}{index:>7}: {}",
            constant(pool, method.handle)
        )?;
        for argument in method.arguments {
            writeln!(out, "           {}", constant(pool, argument))?;
        }
    }

    write!(
        out,
        "{}",
        if class.fields().len() > 0 {
            "\nFields:\n"
        } else {
            ""
        }
    )?;
    for field in class.fields() {
        let value = field
            .constant_value(pool)
            .map(|value| format!(" = {}", constant(pool, value)));
        writeln!(
            out,
            "  {}{}",
            declaration(pool, field, FIELD_FLAGS),
            value.unwrap_or_default()
        )?;
        attributes(class, field.attributes, "    ", &["ConstantValue"], out)?;
    }

    write!(
        out,
        "{}",
        if class.methods().len() > 0 {
            "\nMethods:"
        } else {
            ""
        }
    )?;
    for method in class.methods() {
        writeln!(out, "\n  {}", declaration(pool, method, METHOD_FLAGS))?;
        for exception in method.exceptions(pool) {
            writeln!(out, "    throws: {}", constant(pool, exception))?;
        }
        attributes(
            class,
            method.attributes,
            "    ",
            &["Code", "Exceptions"],
            out,
        )?;
        if let Some(code) = method.code(pool) {
            bytecode(pool, &code, out)?;
            tables(pool, &code, out)?;
        }
    }
    Ok(())
}

fn flags(access: Access, names: &str) -> String {
    let set = names
        .split(' ')
        .enumerate()
        .filter(|&(bit, name)| access.bits() >> bit & 1 == 1 && name != "-");
    set.flat_map(|(_, name)| [name, " "]).collect()
}

fn declaration(pool: &ConstantPool, member: Member, flag_names: &str) -> String {
    let [name, descriptor] =
        [member.name, member.descriptor].map(|index| escaped(pool.utf8(index)));
    format!("{}{name}:{descriptor}", flags(member.access, flag_names))
}

/// Lists the attributes that are not `shown` in some other way.
fn attributes<'a>(
    class: &ClassFile<'a>,
    table: Attributes<'a>,
    indent: &str,
    shown: &[&str],
    out: &mut dyn Write,
) -> io::Result<()> {
    let signature = class.signature_in(table);
    for (name, body) in table.iter() {
        match (class.pool.utf8(name), signature) {
            ("Signature", Some(signature)) => {
                writeln!(out, "{indent}signature: {}", escaped(signature))?
            }
            (name, _) if shown.contains(&name) => {}
            (name, _) => writeln!(
                out,
                "{indent}attribute: {} ({} bytes)",
                escaped(name),
                body.len()
            )?,
        }
    }
    Ok(())
}

fn bytecode(pool: &ConstantPool, code: &Code, out: &mut dyn Write) -> io::Result<()> {
    writeln!(
        out,
        "    stack: {}, locals: {}",
        code.max_stack, code.max_locals
    )?;
    let lines: rustc_hash::FxHashMap<u32, u16> = code.line_numbers(pool).collect();
    let mut pc = 0;
    while (pc as usize) < code.bytecode.len() {
        if let Some(line) = lines.get(&pc) {
            writeln!(out, "    line {line}:")?;
        }
        let text = format!(
            "{:<15} {}",
            mnemonic(code.bytecode, pc),
            operands(pool, code.bytecode, pc)
        );
        writeln!(out, "{pc:>10}: {}", text.trim_end())?;
        let Ok((_, next)) = decode(code.bytecode, pc) else {
            break;
        };
        pc = next;
    }
    Ok(())
}

fn tables(pool: &ConstantPool, code: &Code, out: &mut dyn Write) -> io::Result<()> {
    for entry in code.handlers() {
        let caught = if entry.catch_type == 0 {
            "any".into()
        } else {
            constant(pool, entry.catch_type)
        };
        writeln!(
            out,
            "    catch {caught} in {}..{} at {}",
            entry.start, entry.end, entry.handler
        )?;
    }
    for variable in code.local_variables(pool) {
        let [name, descriptor] =
            [variable.name, variable.descriptor].map(|index| escaped(pool.utf8(index)));
        writeln!(
            out,
            "    local {} is {name}:{descriptor} in {}..{}",
            variable.slot, variable.start, variable.end
        )?;
    }
    Ok(())
}

/// What follows the mnemonic of the instruction at `pc`, on one line, with constants resolved.
pub fn operands(pool: &ConstantPool, bytecode: &[u8], pc: u32) -> String {
    use Bytecode::*;
    let instruction = match decode(bytecode, pc) {
        Ok((_, next)) if next == pc + 1 => return String::new(),
        Ok((instruction, _)) => instruction,
        Err(error) => return format!("<{error}>"),
    };
    let width = if bytecode[pc as usize] == opcode::WIDE {
        " (wide)"
    } else {
        ""
    };
    match instruction {
        Int(value) => value.to_string(),
        Load(_, local) | Store(_, local) | Ret(local) => format!("{local}{width}"),
        Increment(local, by) => format!("{local}, {by}{width}"),
        If(_, target)
        | IfCompare(_, _, target)
        | IfNull(_, target)
        | Goto(target)
        | Jsr(target) => (target as i32).to_string(),
        Switch(switch) => {
            let cases: String = switch
                .cases()
                .map(|(key, target)| format!("{key}: {}, ", target as i32))
                .collect();
            format!("{{ {cases}default: {} }}", switch.default() as i32)
        }
        NewArray(element) => element.name().into(),
        NewMultiArray(class, dimensions) => format!("{}, {dimensions}", constant(pool, class)),
        _ => instruction
            .constant()
            .map(|index| constant(pool, index))
            .unwrap_or_default(),
    }
}

/// The name that the specification gives to a constant's type.
pub fn constant_type(pool: &ConstantPool, index: u16) -> &'static str {
    const BY_TAG: &str = "- Utf8 - Integer Float Long Double Class String Fieldref Methodref InterfaceMethodref \
        NameAndType - - MethodHandle MethodType Dynamic InvokeDynamic Module Package";
    BY_TAG
        .split(' ')
        .nth(pool.tag(index).into())
        .unwrap_or("Unusable")
}

/// A constant on one line, with the constants that it refers to resolved.
pub fn constant(pool: &ConstantPool, index: u16) -> String {
    let part = |index| constant(pool, index);
    match pool.get(index) {
        Constant::Unusable => format!("<no constant #{index}>"),
        Constant::Utf8 => escaped(pool.utf8(index)),
        Constant::Integer(value) => value.to_string(),
        Constant::Float(value) => format!("{value:?}f").replace("inf", "Infinity"),
        Constant::Long(value) => format!("{value}L"),
        Constant::Double(value) => format!("{value:?}").replace("inf", "Infinity"),
        Constant::String(text) => format!("\"{}\"", part(text).replace('"', "\\\"")),
        Constant::Class(text)
        | Constant::MethodType(text)
        | Constant::Module(text)
        | Constant::Package(text) => part(text),
        Constant::Fieldref(class, member)
        | Constant::Methodref(class, member)
        | Constant::InterfaceMethodref(class, member) => {
            format!("{}.{}", part(class), part(member))
        }
        Constant::NameAndType(name, descriptor) => format!("{}:{}", part(name), part(descriptor)),
        Constant::MethodHandle { kind, reference } => {
            format!(
                "{} {}",
                HANDLE_KINDS[usize::from(kind - 1)],
                part(reference)
            )
        }
        Constant::Dynamic {
            bootstrap,
            name_and_type,
        }
        | Constant::InvokeDynamic {
            bootstrap,
            name_and_type,
        } => {
            format!("{} (bootstrap {bootstrap})", part(name_and_type))
        }
    }
}

/// A [name](crate::text) with Java's escapes for whatever would not show as itself.
pub fn escaped(name: &str) -> String {
    let mut shown = String::with_capacity(name.len());
    for c in name.chars() {
        match c {
            '\n' | '\r' | '\t' | '\\' => shown.extend(c.escape_default()),
            // Control characters, line separators, changes of direction, and lone surrogates.
            '\0'..' '
            | '\x7F'..='\u{9F}'
            | '\u{2028}'..='\u{202E}'
            | '\u{2066}'..='\u{2069}'
            | '\u{10F800}'.. => {
                let units = text::utf16_of_name(c.encode_utf8(&mut [0; 4]));
                shown.extend(units.iter().map(|unit| format!("\\u{unit:04x}")));
            }
            _ => shown.push(c),
        }
    }
    shown
}
