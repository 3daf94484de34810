//! What a new version of a class file must keep: all that other classes and existing objects rely on.

use classfile::{Access, ClassFile, Member};
use rustc_hash::FxHashMap;

use crate::error::Error::*;
use crate::error::{Result, require};

/// Returns the methods of `new`, in the order in which `old` has them.
pub(super) fn check<'a>(old: &ClassFile<'a>, new: &ClassFile<'a>) -> Result<Vec<Member<'a>>> {
    require(old.name() == new.name(), NamesDontMatch)?;
    require(
        supertypes(old) == supertypes(new),
        UnsupportedRedefinitionHierarchyChanged,
    )?;
    // Every class has `SUPER` in effect, whether its file says so or not.
    require(
        old.access | Access::SUPER == new.access | Access::SUPER,
        UnsupportedRedefinitionClassModifiersChanged,
    )?;
    require(
        relatives(old) == relatives(new) && components(old) == components(new),
        UnsupportedRedefinitionClassAttributeChanged,
    )?;
    require(
        fields(old) == fields(new),
        UnsupportedRedefinitionSchemaChanged,
    )?;
    match_methods(old, new)
}

fn supertypes<'f>(file: &'f ClassFile) -> Vec<&'f str> {
    let interfaces = file.interfaces().map(|index| file.pool.class_name(index));
    file.super_name().into_iter().chain(interfaces).collect()
}

/// The nest host, the nest members and the permitted subclasses. Their order does not matter.
fn relatives<'f>(file: &'f ClassFile) -> [Vec<&'f str>; 3] {
    let lists = [
        file.nest_host().into_iter().collect(),
        file.nest_members(),
        file.permitted_subclasses().unwrap_or_default(),
    ];
    lists.map(|list: Vec<u16>| {
        let mut names: Vec<_> = list.iter().map(|it| file.pool.class_name(*it)).collect();
        names.sort_unstable();
        names
    })
}

/// A name and a descriptor.
type Signature<'f> = [&'f str; 2];

fn signature<'f>(file: &'f ClassFile, name: u16, descriptor: u16) -> Signature<'f> {
    [name, descriptor].map(|index| file.pool.utf8(index))
}

fn components<'f>(file: &'f ClassFile) -> Option<Vec<Signature<'f>>> {
    let components = file.record_components()?.into_iter();
    let signatures = components.map(|it| signature(file, it.name, it.descriptor));
    Some(signatures.collect())
}

fn fields<'f>(file: &'f ClassFile) -> Vec<(Access, Signature<'f>)> {
    let describe = |it: Member| (it.access, signature(file, it.name, it.descriptor));
    file.fields().map(describe).collect()
}

fn match_methods<'a>(old: &ClassFile<'a>, new: &ClassFile<'a>) -> Result<Vec<Member<'a>>> {
    let by_signature = |it: Member<'a>| (signature(new, it.name, it.descriptor), it);
    let mut unmatched: FxHashMap<_, _> = new.methods().map(by_signature).collect();
    let mut matched = Vec::new();
    for method in old.methods() {
        if let Some(other) = unmatched.remove(&signature(old, method.name, method.descriptor)) {
            require(
                method.access == other.access,
                UnsupportedRedefinitionMethodModifiersChanged,
            )?;
            matched.push(other);
        }
    }
    require(unmatched.is_empty(), UnsupportedRedefinitionMethodAdded)?;
    require(
        matched.len() == old.methods().len(),
        UnsupportedRedefinitionMethodDeleted,
    )?;
    Ok(matched)
}
