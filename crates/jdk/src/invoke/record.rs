//! A record's `equals`, `hashCode` and `toString`, as `ObjectMethods` would make them.

use classfile::writer::CodeWriter;
use classfile::{BasicType, BinaryOp, Bytecode, Condition, Constant, InvokeKind, Kind};
use runtime::{Field, Method, RuntimeConstantPool, Thread, method};

use super::signature::resolve_type;
use super::spin::{self, OBJECT, Spinner};
use super::{Attempt, Declined, Dynamic, Target, concat, kind, require};
use crate::reflect::wrapper;

/// The end of `ObjectMethods.bootstrap`'s descriptor.
pub(super) const BOOTSTRAP: &str = "Ljava/lang/invoke/TypeDescriptor;Ljava/lang/Class;Ljava/lang/String;\
    [Ljava/lang/invoke/MethodHandle;)Ljava/lang/Object;";

pub(super) fn link(cx: &mut Thread, site: &Dynamic) -> Attempt<Target> {
    let record = site.caller;
    require(site.class(cx, 0)? == record)?;
    let names = site.string(1)?;
    let fields = (2..site.arguments.len()).map(|position| component(cx, site, position));
    let fields = fields.collect::<Attempt<Vec<_>>>()?;
    let mut spinner = Spinner::new(record, "Record");
    match (
        site.name,
        site.descriptor.strip_prefix(&format!("(L{};", record.name)),
    ) {
        ("equals", Some("Ljava/lang/Object;)Z")) => {
            spinner.entry(site.descriptor, |code| equals(code, record.name, &fields));
        }
        ("hashCode", Some(")I")) => spinner.entry(site.descriptor, |code| hash_code(code, &fields)),
        ("toString", Some(")Ljava/lang/String;")) => {
            return Ok((to_string(cx, site, spinner, names, &fields)?, None));
        }
        _ => return Err(Declined::Unusual),
    }
    Ok((spinner.finish(cx)?, None))
}

fn component(cx: &mut Thread, site: &Dynamic, position: usize) -> Attempt<&'static Field> {
    let Constant::MethodHandle {
        kind: kind::GET_FIELD,
        reference,
    } = site.argument(position)
    else {
        return Err(Declined::Unusual);
    };
    let (_, field) = site.member(cx, reference, RuntimeConstantPool::resolve_field)?;
    resolve_type(cx, site.caller, field.descriptor)?;
    require(field.class() == site.caller && !field.is_static()).map(|()| field)
}

fn get(code: &mut CodeWriter, local: u16, field: &Field) {
    spin::access(code.load(OBJECT, local), Bytecode::GetField, field);
}

fn equals(code: &mut CodeWriter, record: &str, fields: &[&Field]) {
    use Bytecode::*;
    let (same, different) = (code.label(), code.label());
    code.load(OBJECT, 0)
        .load(OBJECT, 1)
        .emit(IfCompare(Kind::Reference, Condition::Eq, same));
    code.load(OBJECT, 1)
        .with_class(InstanceOf, record)
        .emit(If(Condition::Eq, different));
    // The JDK compares the last component first.
    for field in fields.iter().rev() {
        get(code, 0, field);
        get(code, 1, field);
        let operands = field.basic_type.descriptor().repeat(2);
        match field.basic_type {
            BasicType::Reference => code
                .invoke(
                    InvokeKind::Static,
                    "java/util/Objects",
                    "equals",
                    &format!("({operands})Z"),
                )
                .emit(If(Condition::Eq, different)),
            BasicType::Float | BasicType::Double => code
                .invoke(
                    InvokeKind::Static,
                    wrapper(field.basic_type),
                    "compare",
                    &format!("({operands})I"),
                )
                .emit(If(Condition::Ne, different)),
            BasicType::Long => code
                .emit(Compare(Kind::Long, 0))
                .emit(If(Condition::Ne, different)),
            _ => code.emit(IfCompare(Kind::Int, Condition::Ne, different)),
        };
    }
    code.bind(same).emit(Int(1)).return_value("Z");
    code.bind(different).emit(Int(0));
}

fn hash_code(code: &mut CodeWriter, fields: &[&Field]) {
    if fields.is_empty() {
        code.emit(Bytecode::Int(0));
    }
    for (position, field) in fields.iter().enumerate() {
        if position > 0 {
            code.emit(Bytecode::Int(31))
                .emit(Bytecode::Binary(Kind::Int, BinaryOp::Mul));
        }
        get(code, 0, field);
        let class = match field.basic_type {
            BasicType::Byte | BasicType::Char | BasicType::Short | BasicType::Int => None,
            BasicType::Reference => Some("java/util/Objects"),
            primitive => Some(wrapper(primitive)),
        };
        if let Some(class) = class {
            let descriptor = format!("({})I", field.basic_type.descriptor());
            code.invoke(InvokeKind::Static, class, "hashCode", &descriptor);
        }
        if position > 0 {
            code.emit(Bytecode::Binary(Kind::Int, BinaryOp::Add));
        }
    }
}

fn to_string(
    cx: &mut Thread,
    site: &Dynamic,
    spinner: Spinner,
    names: &str,
    fields: &[&Field],
) -> Attempt<&'static Method> {
    let mirror = site.caller.mirror(cx);
    let name = method!("java/lang/Class", "getSimpleName", "()Ljava/lang/String;")
        .call(cx, &[mirror.into()])?;
    let name = cx.get(name.reference().expect("a simple name")).to_name();
    let mut texts: Vec<_> = names
        .split_terminator(';')
        .map(|name| format!(", {name}="))
        .collect();
    require(texts.len() == fields.len())?;
    require(
        fields
            .iter()
            .map(|field| field.basic_type.slots())
            .sum::<usize>()
            <= concat::MAX_SLOTS,
    )?;
    texts.push("]".into());
    texts[0] = format!("{name}[{}", texts[0].strip_prefix(", ").unwrap_or("]"));
    let operands: Vec<_> = fields.iter().map(|field| field.descriptor).collect();
    concat::spin(
        cx,
        spinner,
        site.descriptor,
        &texts,
        &operands,
        |code, position| get(code, 0, fields[position]),
    )
}
