//! Boots the module system, which is the second phase of the class library's start-up.
//!
//! The JDK's own code for that takes half as long again as all the rest of a short run. So when every
//! module comes from the image, the VM reads their `module-info.class` files, [resolves](resolution)
//! them, and builds the objects that the JDK would have built. Any other boot is left to the JDK.
//!
//! Invariant: nothing changes until resolution has succeeded, and all is done before any code of the
//! program runs.

mod collections;
mod descriptors;
mod layer;
pub(crate) mod modifiers;
mod resolution;

use classfile::ClassFile;
use runtime::{Handle, KnownClass, KnownMethod, Thread, Throws, Value, class, method};

use self::resolution::{ALL_DEFAULT, Graph};
use crate::boot::{initialize, set_static};
use crate::boot_classes::boot_classes;
use crate::config;

const SYSTEM: &str = "java/lang/System";
const BOOTSTRAP: &str = "jdk/internal/module/ModuleBootstrap";

/// The properties, after `jdk.module.`, that stand for flags which need no module outside the image.
const PLAIN_FLAGS: [&str; 7] = [
    "main",
    "addmods.",
    "addreads.",
    "addexports.",
    "addopens.",
    "enable.native.access.",
    "illegal.native.access",
];

/// Returns false if the boot has failed, and has said why.
pub(crate) fn boot(cx: &mut Thread) -> Throws<bool> {
    match cx.scope(boot_from_image) {
        Ok(true) => Ok(true),
        Ok(false) => {
            let phase = method!(SYSTEM, "initPhase2", "(ZZ)I");
            Ok(phase.call(cx, &[false.into(), false.into()])?.int() == 0)
        }
        Err(thrown) => {
            let throwable = cx.catch(thrown);
            let message = cx.new_string("Error occurred during initialization of boot layer")?;
            let arguments = [false.into(), false.into(), message.into(), throwable.into()];
            let log = method!(
                SYSTEM,
                "logInitException",
                "(ZZLjava/lang/String;Ljava/lang/Throwable;)V"
            );
            log.call(cx, &arguments).map(|_| false)
        }
    }
}

/// Returns false, having changed nothing, if the JDK has to do the boot.
fn boot_from_image(cx: &mut Thread) -> Throws<bool> {
    let Some(roots) = roots() else {
        return Ok(false);
    };
    let Some(declarations) = boot_classes().module_declarations() else {
        return Ok(false);
    };
    let files = declarations.iter().map(|bytes| ClassFile::parse(bytes));
    let Ok(files) = files.collect::<Result<Vec<_>, _>>() else {
        return Ok(false);
    };
    let modules: Option<Vec<_>> = files.iter().map(ClassFile::module_info).collect();
    let Some(graph) = modules.as_ref().and_then(|it| Graph::resolve(it, &roots)) else {
        return Ok(false);
    };

    // In this order, the JDK needs no `MethodHandles.Lookup` to get at the first three.
    initialize(cx, "java/lang/module/ModuleDescriptor")?;
    initialize(cx, "java/net/URI")?;
    initialize(cx, "java/net/URL")?;
    let bootstrap = initialize(cx, BOOTSTRAP)?;
    initialize(cx, "jdk/internal/loader/BootLoader")?;
    let layer = layer::define(cx, &graph)?;

    // These steps of the JDK's boot take their flags out of the system properties, and obey the rest.
    method!(BOOTSTRAP, "addModules", "()Ljava/util/Set;").call(cx, &[])?;
    for name in [
        "addExtraReads",
        "addExtraExportsAndOpens",
        "addEnableNativeAccess",
    ] {
        let mut methods = bootstrap.methods().iter();
        let step = methods.find(|it| it.name == name && it.argument_slots() == 1);
        let step = step.unwrap_or_else(|| panic!("this JDK has no {bootstrap}.{name}"));
        cx.call(step, &[layer.into()])?;
    }
    let system = class!(SYSTEM).get(cx)?;
    set_static(cx, system, "bootLayer", layer.into());
    method!("jdk/internal/misc/VM", "initLevel", "(I)V").call(cx, &[2.into()])?;
    Ok(true)
}

/// The names that resolution starts from. `None` if a flag asks for more than the image has.
fn roots() -> Option<Vec<&'static str>> {
    for key in config().properties.keys() {
        if let Some(flag) = key.to_str()?.strip_prefix("jdk.module.")
            && !PLAIN_FLAGS.iter().any(|plain| flag.starts_with(plain))
        {
            return None;
        }
    }
    let mut roots = match config().property("jdk.module.main") {
        Some(main) => vec![main.to_str()?],
        None => vec![ALL_DEFAULT],
    };
    for added in (0..).map_while(|index| config().property(&format!("jdk.module.addmods.{index}")))
    {
        roots.extend(added.to_str()?.split(',').filter(|name| !name.is_empty()));
    }
    Some(roots)
}

/// Calls a method that never returns null.
fn object_from(cx: &mut Thread, method: &KnownMethod, arguments: &[Value]) -> Throws<Handle> {
    let result = method.call(cx, arguments)?;
    cx.non_null(result.reference())
}

/// What the class's initialiser leaves in a static field.
pub(crate) fn static_object(cx: &mut Thread, class: &KnownClass, name: &str) -> Throws<Handle> {
    let class = class.get(cx)?;
    class.initialize(cx)?;
    let field = class.field_named(name);
    let field = field.unwrap_or_else(|| panic!("this JDK has no {class}.{name}"));
    let value = cx.get(class.mirror(cx)).field(cx, field);
    cx.non_null(value.reference())
}

fn put(cx: &mut Thread, map: Handle, key: Handle, value: Handle) -> Throws<()> {
    let put = method!(
        "java/util/Map",
        "put",
        "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;"
    );
    put.call(cx, &[map.into(), key.into(), value.into()])
        .map(drop)
}
