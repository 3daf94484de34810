//! The natives of `java.lang.Class` that describe the class itself.

use classfile::{Access, BasicType};
use runtime::{Class, Handle, Loader, Thread, Throws, class, exception, field, vm};

use super::members::attribute_bytes;
use super::mirrors;
use crate::Assertions;
use crate::table::natives;

/// A JDK's class files have its release plus this as their major version.
const MAJOR_VERSION_OFFSET: i32 = 44;

natives! {
    "java/lang/Class" {
        "registerNatives" => |_: &mut Thread| (),
        "forName0" => for_name,
        "getPrimitiveClass" => |_: &mut Thread, name: String| {
            let basic_type = BasicType::PRIMITIVES.into_iter().find(|primitive| primitive.name() == name);
            basic_type.map(|basic_type| vm().primitive(basic_type))
        },
        "initClassName" => init_name,
        "desiredAssertionStatus0" => |_: &mut Thread, class: &'static Class| has_assertions(class),
        "isRecord0" => |_: &mut Thread, class: &'static Class| is_record(class),
        "getInterfaces0" => |cx: &mut Thread, class: &'static Class| mirrors(cx, &class.interfaces),
        "getClassAccessFlagsRaw0" => |_: &mut Thread, class: &'static Class| access_flags(class),
        "getClassFileVersion0" => |_: &mut Thread, class: &'static Class| match class.element_class().try_file() {
            Some(file) => i32::from(file.minor) << 16 | i32::from(file.major),
            None => i32::from(vm().options.java_version) + MAJOR_VERSION_OFFSET,
        },
        "getSigners" => |cx: &mut Thread, mirror: Handle| {
            let signers = cx.read(mirror, field!("java/lang/Class", "signers"));
            signers.map(|signers| cx.shallow_copy(signers))
        },
        "setSigners" => |cx: &mut Thread, mirror: Handle, signers: Option<Handle>| {
            if Class::of_mirror(cx.get(mirror)).try_file().is_some() {
                cx.write(mirror, field!("java/lang/Class", "signers"), signers);
            }
        },
        "getProtectionDomain0" => |cx: &mut Thread, class: &'static Class| {
            class.protection_domain(cx)
        },
        "getGenericSignature0" => |cx: &mut Thread, class: &'static Class| {
            class.try_file().and_then(|file| file.signature()).map(|signature| cx.interned(signature))
        },
        "getRawAnnotations" => |cx: &mut Thread, class: &'static Class| {
            annotations(cx, class, "RuntimeVisibleAnnotations")
        },
        "getRawTypeAnnotations" => |cx: &mut Thread, class: &'static Class| {
            annotations(cx, class, "RuntimeVisibleTypeAnnotations")
        },
    }
}

fn for_name(
    cx: &mut Thread,
    name: String,
    initialize: bool,
    loader: Option<Handle>,
    caller: Option<&'static Class>,
) -> Throws<&'static Class> {
    if name.contains('/') {
        return Err(cx.throw(exception::CLASS_NOT_FOUND, name));
    }
    let (loader, name) = (
        Loader::of(loader.map(|loader| cx.get(loader))),
        name.replace('.', "/"),
    );
    let element = classfile::descriptor::class_name(name.trim_start_matches('['));
    let element = if name.starts_with('[') {
        element
    } else {
        &name
    };
    let is_legal = element
        .split('/')
        .all(|part| !part.is_empty() && !part.contains([';', '[']));
    let class = if is_legal {
        loader.try_load_class(cx, &name)?
    } else {
        None
    };
    let class = class.ok_or_else(|| cx.throw(exception::CLASS_NOT_FOUND, name))?;
    loader.check_package_access(cx, class, |cx| caller?.protection_domain(cx))?;
    if initialize {
        class.initialize(cx)?;
    }
    Ok(class)
}

/// The last flag for the class decides, else the last for its nearest package, else the default.
fn has_assertions(class: &Class) -> bool {
    let Assertions {
        user,
        system,
        classes,
        packages,
    } = &crate::config().assertions;
    let last = |flags: &[(String, bool)], name: &str| {
        flags.iter().rfind(|flag| flag.0 == name).map(|flag| flag.1)
    };
    let package = class.package().replace('/', ".");
    let mut enclosing =
        std::iter::successors(Some(&*package), |package| Some(package.rsplit_once('.')?.0));
    last(classes, &class.to_string())
        .or_else(|| enclosing.find_map(|package| last(packages, package)))
        .unwrap_or(if class.loader.is_boot() {
            *system
        } else {
            *user
        })
}

fn init_name(cx: &mut Thread, class: &'static Class) -> Throws<Handle> {
    let name = cx.interned(&class.to_string())?;
    cx.write(class.mirror(cx), field!("java/lang/Class", "name"), name);
    Ok(name)
}

/// `Class.getName`, which caches its result in the mirror.
pub(crate) fn name(cx: &mut Thread, class: &'static Class) -> Throws<Handle> {
    cx.read(class.mirror(cx), field!("java/lang/Class", "name"))
        .map_or_else(|| init_name(cx, class), Ok)
}

/// The flags in the class file's header, where `Class.getModifiers` gives those of the source.
pub(super) fn access_flags(class: &Class) -> u16 {
    if class.is_array() {
        Access::empty()
    } else {
        class.access - Access::MODULE
    }
    .bits()
}

pub(super) fn is_record(class: &Class) -> bool {
    class
        .superclass
        .is_some_and(|superclass| Some(superclass) == class!("java/lang/Record").loaded())
        && class.access.contains(Access::FINAL)
        && class
            .file()
            .attribute(class.file().attributes, "Record")
            .is_some()
}

fn annotations(cx: &mut Thread, class: &'static Class, name: &str) -> Throws<Option<Handle>> {
    class.try_file().map_or(Ok(None), |file| {
        attribute_bytes(cx, class, file.attributes, name)
    })
}
