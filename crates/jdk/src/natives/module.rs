//! `java.lang.Module`: tells the runtime what the class library has resolved.

use runtime::{Export, Handle, Module, Thread, Throws, exception, field, vm};

use super::class_loader::internal;
use crate::table::natives;

natives! {
    "java/lang/Module" {
        "defineModule0" => define,
        "addReads0" => |cx: &mut Thread, from: Handle, to: Option<Handle>| {
            Module::of(cx.get(from)).add_reads(to.map(|to| Module::of(cx.get(to))))
        },
        "addExports0" => |cx: &mut Thread, from: Handle, package: String, to: Handle| {
            let to = Export::To(Module::of(cx.get(to)));
            export(cx, from, &package, to)
        },
        "addExportsToAll0" => |cx: &mut Thread, from: Handle, package: String| {
            export(cx, from, &package, Export::ToAll)
        },
        "addExportsToAllUnnamed0" => |cx: &mut Thread, from: Handle, package: String| {
            export(cx, from, &package, Export::ToAllUnnamed)
        },
    }
    "jdk/internal/loader/BootLoader" {
        "setBootLoaderUnnamedModule0" => |cx: &mut Thread, module: Handle| {
            let loader = vm().boot_loader;
            loader.unnamed_module.set_object(cx, loader, cx.get(module))
        },
    }
}

fn define(
    cx: &mut Thread,
    object: Handle,
    is_open: bool,
    version: Option<String>,
    location: Option<String>,
    packages: Option<Handle>,
) -> Throws<()> {
    let name = cx
        .get(object)
        .reference(field!("java/lang/Module", "name"))
        .expect("a named module")
        .to_name();
    let packages: Vec<String> = packages.map_or_else(Vec::new, |array| {
        let names = (0..cx.get(array).length()).filter_map(|index| cx.get(array).element(index));
        names.map(|name| internal(&name.to_name())).collect()
    });
    let loader = Module::loader_of(cx.get(object));
    if !loader.is_boot()
        && !loader.is_platform(cx)
        && let Some(package) = packages
            .iter()
            .find(|package| package.split('/').next() == Some("java"))
    {
        let (loader, package) = (loader.describe(cx), package.replace('/', "."));
        let message = format_args!(
            "Class loader {loader} tried to define prohibited package name: {package}"
        );
        return Err(cx.throw(exception::ILLEGAL_ARGUMENT, message));
    }
    let module = Module::define(cx, cx.get(object), name.clone(), is_open, packages).map_err(|package| {
        let other = loader.module_for(&package).name.as_deref().unwrap_or_default();
        let package = package.replace('/', ".");
        let message = format_args!(
            "Package {package} for module {name} is already in another module, {other}, defined to the class loader"
        );
        cx.throw(exception::ILLEGAL_STATE, message)
    })?;
    for (cell, text) in [(&module.version, version), (&module.location, location)] {
        _ = text.map(|text| cell.set(text));
    }
    Ok(())
}

fn export(cx: &mut Thread, from: Handle, package: &str, to: Export) -> Throws<()> {
    let module = Module::of(cx.get(from));
    if module.name.is_none() || Module::loader_of(cx.get(from)).export(&internal(package), to) {
        return Ok(());
    }
    Err(cx.throw(
        exception::ILLEGAL_ARGUMENT,
        format_args!("Package {package} not found in {module}"),
    ))
}
