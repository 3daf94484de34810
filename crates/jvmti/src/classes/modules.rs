//! The functions that list modules and change them. The class library makes the changes.

use jdk::tool_interface::Reference;
use runtime::{Class, Handle, Module, Thread, Throws, Value, class, exception};

use super::describe::loader_of;
use crate::boundary::{Block, Call, FromC, Out, set_array};
use crate::error::{Error, Result, require};

/// A `java.lang.Module`.
pub(crate) struct ModuleObject(Handle);

impl FromC for ModuleObject {
    type C = Reference;

    fn from_c(cx: &Thread, reference: Reference) -> Result<ModuleObject> {
        let object = reference.handle(cx).ok_or(Error::NullPointer)?;
        let is_module = class!("java/lang/Module").includes(cx.class_of(object));
        require(is_module, Error::InvalidModule)?;
        Ok(ModuleObject(object))
    }
}

/// The VM keeps no list of modules, and debuggers seldom ask, so this searches the heap.
pub(crate) fn all(cx: &mut Call, count: Out<i32>, list: Out<Block<Reference>>) -> Result {
    let class = class!("java/lang/Module").get(cx)?;
    let mut modules = Vec::new();
    cx.stop_the_world(|cx, world| {
        world.for_each_object(cx, |object| {
            // The library has a few more objects of the class, which stand for sets of modules.
            if object.class() == class
                && Module::of(object).object(cx, Module::loader_of(object)) == Some(object)
            {
                modules.push(cx.handle(object));
            }
        });
    });
    set_array(count, list, cx.give_all(modules))
}

pub(crate) fn named(
    cx: &mut Call,
    loader: Option<Handle>,
    package: String,
    result: Out<Reference>,
) -> Result {
    let loader = loader_of(cx, loader)?;
    let module = loader.module_of(&package);
    let object = module.and_then(|module| module.object(cx, loader));
    let object = object.map(|object| cx.handle(object));
    result.set(cx.give(object))
}

pub(crate) fn is_modifiable(_: &mut Call, _: ModuleObject, result: Out<bool>) -> Result {
    result.set(true)
}

/// Calls the method of the library's class `Modules` that has this name and takes these arguments.
pub(super) fn call_library(cx: &mut Thread, name: &str, arguments: &[Value]) -> Throws<()> {
    let mut methods = class!("jdk/internal/module/Modules")
        .get(cx)?
        .methods()
        .iter();
    match methods.find(|it| it.name == name && it.argument_slots() == arguments.len()) {
        Some(method) => cx.call(method, arguments).map(drop),
        None => Err(cx.throw(exception::NO_SUCH_METHOD, name)),
    }
}

fn change(cx: &mut Thread, name: &str, arguments: &[Handle]) -> Result {
    let arguments: Vec<Value> = arguments.iter().map(|&object| object.into()).collect();
    call_library(cx, name, &arguments).map_err(|thrown| match cx.thrown_class(&thrown).name {
        exception::ILLEGAL_ARGUMENT => Error::IllegalArgument,
        _ => thrown.into(),
    })
}

pub(crate) fn add_reads(cx: &mut Call, module: ModuleObject, to: ModuleObject) -> Result {
    change(cx, "addReads", &[module.0, to.0])
}

pub(crate) fn add_exports(
    cx: &mut Call,
    module: ModuleObject,
    package: String,
    to: ModuleObject,
) -> Result {
    let package = cx.new_string(&package)?;
    change(cx, "addExports", &[module.0, package, to.0])
}

pub(crate) fn add_opens(
    cx: &mut Call,
    module: ModuleObject,
    package: String,
    to: ModuleObject,
) -> Result {
    let package = cx.new_string(&package)?;
    change(cx, "addOpens", &[module.0, package, to.0])
}

pub(crate) fn add_uses(cx: &mut Call, module: ModuleObject, service: &'static Class) -> Result {
    let service = service.mirror(cx);
    change(cx, "addUses", &[module.0, service])
}

pub(crate) fn add_provides(
    cx: &mut Call,
    module: ModuleObject,
    service: &'static Class,
    provider: &'static Class,
) -> Result {
    let arguments = [module.0, service.mirror(cx), provider.mirror(cx)];
    change(cx, "addProvides", &arguments)
}
