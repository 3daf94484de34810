//! String concatenation. Bytecode turns objects and floating-point numbers into strings; then one
//! native sizes the result, allocates it once and fills it.

use classfile::writer::CodeWriter;
use classfile::{Access, BasicType, InvokeKind, descriptor};
use runtime::{Arguments, Method, Native, Object, Thread, Throws, Value, vm};

use super::signature::Signature;
use super::spin::{ENTRY, STRING, Spinner, method_named};
use super::{Attempt, Dynamic, Target, require};

/// The end of `makeConcatWithConstants`'s descriptor.
pub(super) const BOOTSTRAP: &str = "Ljava/lang/invoke/MethodType;Ljava/lang/String;[Ljava/lang/Object;)Ljava/lang/invoke/CallSite;";

/// `StringConcatFactory`'s limit on the slots of the operands.
pub(super) const MAX_SLOTS: usize = 200;

const OPERAND: char = '\u{1}';
const CONSTANT: char = '\u{2}';
const JOIN: &str = "<join>";

pub(super) fn link(cx: &mut Thread, site: &Dynamic) -> Attempt<Target> {
    require(descriptor::return_type(site.descriptor) == STRING)?;
    require(descriptor::parameter_slots(site.descriptor) <= MAX_SLOTS)?;
    Signature::resolve(cx, site.caller, site.descriptor)?;
    let mut texts = vec![String::new()];
    let mut constants = 1..;
    for character in site.string(0)?.chars() {
        let text = texts.last_mut().expect("never empty");
        match character {
            OPERAND => texts.push(String::new()),
            CONSTANT => text.push_str(site.string(constants.next().expect("endless"))?),
            _ => text.push(character),
        }
    }
    let operands: Vec<_> = descriptor::parameters(site.descriptor).collect();
    require(constants.start == site.arguments.len() && texts.len() == operands.len() + 1)?;

    let mut local = 0;
    let load = |code: &mut CodeWriter, position: usize| {
        code.load(operands[position], local);
        local += BasicType::of(operands[position]).slots() as u16;
    };
    Ok((
        spin(
            cx,
            Spinner::new(site.caller, "Concat"),
            site.descriptor,
            &texts,
            &operands,
            load,
        )?,
        None,
    ))
}

/// Makes a method that puts the operands, which `load` pushes in turn, between `texts`.
pub(super) fn spin(
    cx: &mut Thread,
    mut spinner: Spinner,
    method_descriptor: &str,
    texts: &[String],
    operands: &[&str],
    mut load: impl FnMut(&mut CodeWriter, usize),
) -> Attempt<&'static Method> {
    let joined = |operand| {
        if matches!(operand, "Z" | "B" | "C" | "S" | "I" | "J") {
            operand
        } else {
            STRING
        }
    };
    let join_descriptor = format!(
        "({}){STRING}",
        operands.iter().copied().map(joined).collect::<String>()
    );
    let join = if join_descriptor == method_descriptor {
        ENTRY
    } else {
        JOIN
    };
    spinner
        .writer
        .declare_method(Access::STATIC | Access::NATIVE, join, &join_descriptor);
    if join == JOIN {
        let class = spinner.name.clone();
        spinner.entry(method_descriptor, |code| {
            for (position, operand) in operands.iter().enumerate() {
                load(code, position);
                if joined(operand) != *operand {
                    to_string(code, BasicType::of(operand));
                }
            }
            code.invoke(InvokeKind::Static, &class, JOIN, &join_descriptor);
        });
    }
    let entry = spinner.finish(cx)?;
    let parts = parts(texts, &join_descriptor);
    let native: Native = Box::new(move |cx, arguments| concatenate(cx, &parts, arguments));
    // SAFETY: the parts were made from the method's descriptor, which returns a string.
    unsafe { method_named(entry.class(), join).bind(native) };
    Ok(entry)
}

fn to_string(code: &mut CodeWriter, operand: BasicType) {
    let (class, name) = match operand {
        BasicType::Reference => ("java/lang/StringConcatHelper", "stringOf"),
        _ => ("java/lang/String", "valueOf"),
    };
    code.invoke(
        InvokeKind::Static,
        class,
        name,
        &format!("({}){STRING}", operand.descriptor()),
    );
}

enum Part {
    /// As [`Object::content`] gives it.
    Text(Box<[u8]>, bool),
    /// The operand in this argument slot.
    Operand(BasicType, usize),
}

fn parts(texts: &[String], join_descriptor: &str) -> Box<[Part]> {
    let mut operands = descriptor::parameters(join_descriptor).map(BasicType::of);
    let (mut parts, mut slot) = (Vec::new(), 0);
    for text in texts {
        if !text.is_empty() {
            let (bytes, is_utf16) = runtime::string_content(text);
            parts.push(Part::Text(bytes.into(), is_utf16));
        }
        if let Some(operand) = operands.next() {
            parts.push(Part::Operand(operand, slot));
            slot += operand.slots();
        }
    }
    parts.into()
}

impl Part {
    /// Passes the part's bytes to `take`, and whether they are UTF-16.
    #[inline(always)]
    fn content(&self, cx: &Thread, arguments: Arguments<'_>, take: impl FnOnce(&[u8], bool)) {
        let (mut digits, unit);
        let (bytes, is_utf16): (&[u8], _) = match *self {
            Part::Text(ref bytes, is_utf16) => (bytes, is_utf16),
            Part::Operand(BasicType::Reference, slot) => arguments
                .object(cx, slot)
                .map_or((b"null", false), Object::content),
            Part::Operand(BasicType::Boolean, slot) => (
                if arguments.get(slot) {
                    b"true"
                } else {
                    b"false"
                },
                false,
            ),
            Part::Operand(BasicType::Char, slot) => {
                let character: u16 = arguments.get(slot);
                unit = (character.to_ne_bytes(), [character as u8]);
                if character > 0xff {
                    (&unit.0, true)
                } else {
                    (&unit.1, false)
                }
            }
            Part::Operand(operand, slot) => {
                digits = itoa::Buffer::new();
                let text = match operand {
                    BasicType::Long => digits.format(arguments.get::<i64>(slot)),
                    _ => digits.format(arguments.get::<i32>(slot)),
                };
                (text.as_bytes(), false)
            }
        };
        take(bytes, is_utf16);
    }
}

fn concatenate(cx: &mut Thread, parts: &[Part], arguments: Arguments<'_>) -> Throws<u64> {
    let (mut length, mut is_utf16) = (0, false);
    for part in parts {
        part.content(cx, arguments, |bytes, is_wide| {
            length += bytes.len() >> u8::from(is_wide);
            is_utf16 |= is_wide;
        });
    }
    let Ok(size) = i32::try_from(length << u8::from(is_utf16)) else {
        return Err(cx.throw_out_of_memory("Overflow: String length out of range"));
    };
    let value = cx.new_array(vm().primitive(BasicType::Byte), size)?;
    let (array, mut end) = (cx.get(value), 0);
    let mut append = |bytes: &[u8]| {
        array.write_elements(end, bytes);
        end += bytes.len();
    };
    for part in parts {
        part.content(cx, arguments, |bytes, is_wide| {
            if is_wide == is_utf16 {
                return append(bytes);
            }
            // Latin-1 is widened through a small buffer.
            for chunk in bytes.chunks(64) {
                let mut units = [[0; 2]; 64];
                for (unit, byte) in units.iter_mut().zip(chunk) {
                    *unit = u16::from(*byte).to_ne_bytes();
                }
                append(units[..chunk.len()].as_flattened());
            }
        });
    }
    Ok(Value::from(cx.new_string_around(value, is_utf16)?).to_slot(cx))
}
