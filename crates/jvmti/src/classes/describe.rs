//! The functions that list classes and describe them.

use classfile::{Access, constant_size};
use jdk::tool_interface::Reference;
use runtime::{Class, ClassState, Field, Handle, Loader, class, vm};

use super::MethodId;
use super::versions::latest_pool;
use crate::boundary::{Block, Call, Out, OwnedText, set_array, set_text};
use crate::error::{Error, Result, require};

type Classes = Out<Block<Reference>>;

fn set_classes(
    cx: &mut Call,
    count: Out<i32>,
    list: Classes,
    classes: impl IntoIterator<Item = &'static Class>,
) -> Result {
    let mirrors = classes.into_iter().map(|class| cx.give_class(class));
    set_array(count, list, mirrors.collect())
}

pub(crate) fn loaded(cx: &mut Call, count: Out<i32>, list: Classes) -> Result {
    // The method area also holds what is left of definitions that failed or lost a race.
    let is_loaded = |class: &&'static Class| {
        class.is_array() || class.is_hidden() || class.loader.find(class.name) == Some(class)
    };
    let classes = vm().classes(cx).into_iter().filter(is_loaded);
    set_classes(cx, count, list, classes)
}

/// The loader that a `ClassLoader` stands for, or null.
pub(super) fn loader_of(cx: &Call, object: Option<Handle>) -> Result<&'static Loader> {
    let object = object.map(|object| cx.get(object));
    let is_loader = object.is_none_or(|it| class!("java/lang/ClassLoader").includes(it.class()));
    require(is_loader, Error::IllegalArgument)?;
    Ok(Loader::of(object))
}

pub(crate) fn initiated(
    cx: &mut Call,
    loader: Option<Handle>,
    count: Out<i32>,
    list: Classes,
) -> Result {
    let primitives = classfile::BasicType::PRIMITIVES.map(|it| vm().primitive(it));
    let elements = loader_of(cx, loader)?.initiated_classes().into_iter();
    let with_arrays = |class| std::iter::successors(Some(class), |it: &&Class| it.existing_array());
    let classes = elements.chain(primitives).flat_map(with_arrays);
    set_classes(cx, count, list, classes.filter(|it| !it.is_primitive()))
}

pub(crate) fn signature(
    _: &mut Call,
    class: &'static Class,
    signature: Option<Out<OwnedText>>,
    generic: Option<Out<OwnedText>>,
) -> Result {
    let mut descriptor = class.descriptor();
    if class.element_class().is_hidden()
        && let Some(suffix) = descriptor.rfind('+')
    {
        descriptor.replace_range(suffix..=suffix, ".");
    }
    set_text(signature, Some(&descriptor))?;
    let file = latest_pool(class).ok().map(|pool| pool.file());
    set_text(generic, file.and_then(|file| file.signature()))
}

pub(crate) fn status(_: &mut Call, class: &'static Class, result: Out<i32>) -> Result {
    const VERIFIED_AND_PREPARED: i32 = 1 | 2;
    const INITIALIZED: i32 = 4;
    const ERROR: i32 = 8;
    const ARRAY: i32 = 16;
    const PRIMITIVE: i32 = 32;
    result.set(match class.state() {
        _ if class.is_array() => ARRAY,
        _ if class.is_primitive() => PRIMITIVE,
        ClassState::Loaded => 0,
        ClassState::Linked | ClassState::BeingInitialized => VERIFIED_AND_PREPARED,
        ClassState::Initialized => VERIFIED_AND_PREPARED | INITIALIZED,
        ClassState::Erroneous => VERIFIED_AND_PREPARED | ERROR,
    })
}

pub(crate) fn source_file(_: &mut Call, class: &'static Class, result: Out<OwnedText>) -> Result {
    let name = latest_pool(class)?.file().source_file();
    result.set(Block::text(name.ok_or(Error::AbsentInformation)?)?)
}

pub(crate) fn debug_extension(
    _: &mut Call,
    class: &'static Class,
    result: Out<OwnedText>,
) -> Result {
    let file = latest_pool(class)?.file();
    let text = file.attribute(file.attributes, "SourceDebugExtension");
    result.set(Block::terminated(text.ok_or(Error::AbsentInformation)?)?)
}

pub(crate) fn modifiers(_: &mut Call, class: &'static Class, result: Out<i32>) -> Result {
    let modifiers = class.modifiers() | class.access & Access::SUPER;
    result.set(modifiers.bits().into())
}

fn check_prepared(class: &Class) -> Result {
    require(class.state() != ClassState::Loaded, Error::ClassNotPrepared)
}

pub(crate) fn methods(
    _: &mut Call,
    class: &'static Class,
    count: Out<i32>,
    list: Out<Block<MethodId>>,
) -> Result {
    check_prepared(class)?;
    let methods = class.methods().iter().map(MethodId::of);
    set_array(count, list, methods.collect())
}

pub(crate) fn fields(
    _: &mut Call,
    class: &'static Class,
    count: Out<i32>,
    list: Out<Block<&'static Field>>,
) -> Result {
    check_prepared(class)?;
    set_array(count, list, class.fields().iter().collect())
}

pub(crate) fn interfaces(
    cx: &mut Call,
    class: &'static Class,
    count: Out<i32>,
    list: Classes,
) -> Result {
    check_prepared(class)?;
    let interfaces: &[_] = if class.is_array() {
        &[]
    } else {
        &class.interfaces
    };
    set_classes(cx, count, list, interfaces.iter().copied())
}

pub(crate) fn version(
    _: &mut Call,
    class: &'static Class,
    minor: Out<i32>,
    major: Out<i32>,
) -> Result {
    let file = latest_pool(class)?.file();
    minor.set(file.minor.into())?;
    major.set(file.major.into())
}

pub(crate) fn constant_pool(
    _: &mut Call,
    class: &'static Class,
    entry_count: Out<i32>,
    byte_count: Out<i32>,
    bytes: Out<Block<u8>>,
) -> Result {
    /// After the magic number, the version and the count.
    const START: usize = 10;
    let pool = latest_pool(class)?;
    let size_of_entry = |index| match pool.get(index) {
        classfile::Constant::Unusable => 0,
        classfile::Constant::Utf8 => 3 + pool.utf8_bytes(index).len(),
        _ => 1 + constant_size(pool.tag(index)).unwrap_or(0),
    };
    let size: usize = (1..pool.len() as u16).map(size_of_entry).sum();
    entry_count.set(pool.len() as i32)?;
    set_array(byte_count, bytes, pool.file().bytes[START..][..size].into())
}

pub(crate) fn is_interface(_: &mut Call, class: &'static Class, result: Out<bool>) -> Result {
    result.set(class.is_interface())
}

pub(crate) fn is_array(_: &mut Call, class: &'static Class, result: Out<bool>) -> Result {
    result.set(class.is_array())
}

pub(crate) fn is_modifiable(_: &mut Call, class: &'static Class, result: Out<bool>) -> Result {
    result.set(super::redefinition::is_modifiable(class))
}

pub(crate) fn loader(cx: &mut Call, class: &'static Class, result: Out<Reference>) -> Result {
    let loader = class.loader.handle(cx);
    result.set(cx.give(loader))
}
