//! The functions that describe fields and methods.

use classfile::{Access, LocalVariable, Member};
use jdk::tool_interface::{self, Reference};
use runtime::{Class, Field, RuntimeConstantPool};

use super::MethodVersion;
use super::versions::latest_pool;
use crate::boundary::{Block, Call, Out, OwnedText, set_array, set_text};
use crate::environment::Environment;
use crate::error::{Error, Result, require};

type WantedText = Option<Out<OwnedText>>;

/// Compilers before Java 5 used an attribute in place of the flag.
fn is_synthetic(pool: &RuntimeConstantPool, member: Member) -> bool {
    member.access.contains(Access::SYNTHETIC) || member.attributes.find(pool, "Synthetic").is_some()
}

/// The entry of a field of `class` or of its supertypes, in its latest class file.
fn entry_of(
    class: &Class,
    field: &Field,
) -> Result<(&'static RuntimeConstantPool, Member<'static>)> {
    require(class.is_subtype_of(field.class()), Error::InvalidFieldid)?;
    let pool = latest_pool(field.class())?;
    let member = pool.file().fields().nth(field.index.into());
    Ok((pool, member.ok_or(Error::InvalidFieldid)?))
}

pub(crate) fn field_name(
    _: &mut Call,
    class: &'static Class,
    field: &'static Field,
    name: WantedText,
    signature: WantedText,
    generic: WantedText,
) -> Result {
    let (pool, member) = entry_of(class, field)?;
    set_text(name, Some(field.name))?;
    set_text(signature, Some(field.descriptor))?;
    set_text(generic, pool.file().signature_in(member.attributes))
}

pub(crate) fn field_class(
    cx: &mut Call,
    _: &'static Class,
    field: &'static Field,
    result: Out<Reference>,
) -> Result {
    result.set(cx.give_class(field.class()))
}

pub(crate) fn field_modifiers(
    _: &mut Call,
    _: &'static Class,
    field: &'static Field,
    result: Out<i32>,
) -> Result {
    result.set(tool_interface::field_modifiers(field))
}

pub(crate) fn is_field_synthetic(
    _: &mut Call,
    class: &'static Class,
    field: &'static Field,
    result: Out<bool>,
) -> Result {
    let (pool, member) = entry_of(class, field)?;
    result.set(is_synthetic(pool, member))
}

pub(crate) fn method_name(
    _: &Environment,
    it: MethodVersion,
    name: WantedText,
    signature: WantedText,
    generic: WantedText,
) -> Result {
    set_text(name, Some(it.method.name))?;
    set_text(signature, Some(it.method.descriptor))?;
    set_text(generic, it.pool.file().signature_in(it.member.attributes))
}

pub(crate) fn method_class(cx: &mut Call, it: MethodVersion, result: Out<Reference>) -> Result {
    result.set(cx.give_class(it.method.class()))
}

pub(crate) fn method_modifiers(_: &Environment, it: MethodVersion, result: Out<i32>) -> Result {
    result.set(tool_interface::method_modifiers(it.method))
}

pub(crate) fn max_locals(_: &Environment, it: MethodVersion, result: Out<i32>) -> Result {
    result.set(it.code()?.map_or(0, |code| code.max_locals.into()))
}

pub(crate) fn arguments_size(_: &Environment, it: MethodVersion, result: Out<i32>) -> Result {
    it.code()?;
    result.set(it.method.argument_slots() as i32)
}

/// `GetMethodLocation`: the first and the last offset in the bytecode.
pub(crate) fn extent(_: &Environment, it: MethodVersion, start: Out<i64>, end: Out<i64>) -> Result {
    let length = it.code()?.map_or(0, |code| code.bytecode.len() as i64);
    start.set(if length == 0 { -1 } else { 0 })?;
    end.set(length - 1)
}

pub(crate) fn bytecodes(
    _: &Environment,
    it: MethodVersion,
    count: Out<i32>,
    bytes: Out<Block<u8>>,
) -> Result {
    let bytecode = it.code()?.map(|code| code.bytecode);
    set_array(count, bytes, bytecode.unwrap_or_default().into())
}

/// A `jvmtiLineNumberEntry`.
#[repr(C)]
pub(crate) struct LineEntry {
    start: i64,
    line: i32,
}

pub(crate) fn line_numbers(
    _: &Environment,
    it: MethodVersion,
    count: Out<i32>,
    table: Out<Block<LineEntry>>,
) -> Result {
    let code = it.code()?.ok_or(Error::AbsentInformation)?;
    let entry = |(start, line): (u32, u16)| LineEntry {
        start: start.into(),
        line: line.into(),
    };
    let entries: Vec<_> = code.line_numbers(it.pool).map(entry).collect();
    require(!entries.is_empty(), Error::AbsentInformation)?;
    set_array(count, table, entries)
}

/// A `jvmtiLocalVariableEntry`.
#[repr(C)]
pub(crate) struct VariableEntry {
    start: i64,
    length: i32,
    name: OwnedText,
    signature: OwnedText,
    generic_signature: OwnedText,
    slot: i32,
}

pub(crate) fn local_variables(
    _: &Environment,
    it: MethodVersion,
    count: Out<i32>,
    table: Out<Block<VariableEntry>>,
) -> Result {
    let pool = it.pool;
    // A class that was compiled with `-g` still has no table in a method without variables.
    let has_table = |member: Member| {
        let code = member.code(pool);
        code.is_some_and(|code| code.attributes.find(pool, "LocalVariableTable").is_some())
    };
    let code = it.code()?;
    let is_known = has_table(it.member) || pool.file().methods().any(has_table);
    require(is_known, Error::AbsentInformation)?;
    let Some(code) = code else {
        return set_array(count, table, Vec::new());
    };
    let generics = code.generic_local_variables(pool);
    let entry = |variable: LocalVariable| {
        let is_same = |other: &&LocalVariable| {
            (other.slot, other.start, other.end) == (variable.slot, variable.start, variable.end)
        };
        let generic = generics.iter().find(is_same);
        let generic = generic.and_then(|generic| pool.try_utf8(generic.descriptor));
        Ok(VariableEntry {
            start: variable.start.into(),
            length: (variable.end - variable.start) as i32,
            name: Block::text(pool.utf8(variable.name))?,
            signature: Block::text(pool.utf8(variable.descriptor))?,
            generic_signature: Block::text_or_null(generic)?,
            slot: variable.slot.into(),
        })
    };
    let entries = code.local_variables(pool).into_iter().map(entry);
    set_array(count, table, entries.collect::<Result<_>>()?)
}

pub(crate) fn is_native(_: &Environment, it: MethodVersion, result: Out<bool>) -> Result {
    result.set(it.method.is_native())
}

pub(crate) fn is_method_synthetic(_: &Environment, it: MethodVersion, result: Out<bool>) -> Result {
    result.set(is_synthetic(it.pool, it.member))
}

pub(crate) fn is_obsolete(_: &Environment, it: MethodVersion, result: Out<bool>) -> Result {
    result.set(it.is_obsolete)
}
