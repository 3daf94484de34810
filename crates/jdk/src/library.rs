//! The class library as the runtime sees it.

use std::io::ErrorKind;

use runtime::{
    Class, ClassBytes, Handle, Leaf, Library, Loader, Location, Method, Native, NativeFn,
    RuntimeConstantPool, Thread, Throws, exception,
};

use crate::boot_classes::{BadImage, BootClasses, boot_classes};
use crate::config::{CONFIG, Config};
use crate::{EXTENSIONS, boot, boot_layer, extension, on_error};
use crate::{class_path, foreign, intrinsics, invoke, jni, management, natives, reflect, stack};

/// The installed JDK's class library. A process has only one.
pub struct ClassLibrary(());

impl ClassLibrary {
    pub fn open(config: Config) -> Result<ClassLibrary, BadImage> {
        BootClasses::open(CONFIG.get_or_init(|| config)).map(ClassLibrary)
    }

    /// Whether the VM itself is the body of one of the JDK's native methods.
    pub fn supplies(method: &Method) -> bool {
        find_native(method).is_some() || find_leaf(method).is_some()
    }
}

fn find_native(method: &Method) -> Option<NativeFn> {
    let tables = [
        natives::find,
        boot::find,
        boot_layer::modifiers::find,
        reflect::find,
        stack::find,
        invoke::find,
        foreign::find,
        management::find,
    ];
    let added = EXTENSIONS.iter().find_map(|it| it.native(method));
    added.or_else(|| tables.iter().find_map(|find| find(method)))
}

fn find_leaf(method: &Method) -> Option<Leaf> {
    natives::find_leaf(method).or_else(|| reflect::find_leaf(method))
}

fn bind_by_name(cx: &mut Thread, method: &'static Method) -> Throws<Native> {
    let loader = method.class().loader;
    if loader.is_boot() || loader.is_platform(cx) {
        if let Some(native) = find_native(method) {
            return Ok(Box::new(native));
        }
        if let Some(leaf) = find_leaf(method) {
            return Ok(Box::new(move |cx, arguments| {
                leaf(cx, arguments).ok_or_else(|| natives::declined(cx, method))
            }));
        }
    }
    jni::bind(cx, method)
}

// SAFETY: each row of the tables is written for the descriptor that the JDK gives its method, and a
// JNI call is made from the descriptor. The trusted classes are the JDK's, and those that the VM spins.
unsafe impl Library for ClassLibrary {
    fn boot_class(&self, cx: &mut Thread, name: &str) -> Throws<Option<(ClassBytes, &str)>> {
        boot_classes().find(name).map_err(|error| {
            let class = match error.kind() {
                ErrorKind::FileTooLarge | ErrorKind::InvalidData => exception::CLASS_FORMAT,
                _ => exception::INTERNAL,
            };
            cx.throw(class, error)
        })
    }

    fn built_in_class(
        &self,
        cx: &mut Thread,
        loader: &'static Loader,
        name: &str,
    ) -> Throws<Option<&'static Class>> {
        class_path::load(cx, loader, name)
    }

    fn bind(&self, cx: &mut Thread, method: &'static Method) -> Throws<Native> {
        let native = match (bind_by_name(cx, method), extension::unprefixed(method)) {
            (Err(_), Some(wrapper)) => {
                cx.clear_exception();
                bind_by_name(cx, wrapper)
            }
            (native, _) => native,
        };
        Ok(extension::wrap_native(method, native?))
    }

    fn replaced(&self, class: &str) -> &'static [&'static str] {
        match class {
            natives::image::READER => &natives::image::REPLACED,
            boot::UNSAFE_CONSTANTS | boot_layer::modifiers::REQUIRES_MODIFIER => &["<clinit>"],
            natives::square::BIG_INTEGER => &[natives::square::REPLACED],
            natives::resource::RESOURCE => &["getBytes"],
            natives::resource::JAR_READER => &["implOpen"],
            natives::resource::FOLDER_READER => &["read"],
            _ => invoke::replaced(class),
        }
    }

    fn intrinsic(&self, method: &'static Method, is_for_speed: bool) -> Option<Leaf> {
        let leaf = intrinsics::find(method, is_for_speed || method.is_native())
            .or_else(|| method.is_native().then(|| find_leaf(method))?)?;
        let is_changed = match method.body() {
            Some(body) => body.version > 0 || method.class().is_transformed,
            None => EXTENSIONS.iter().any(|it| it.native(method).is_some()),
        };
        (!is_changed).then_some(leaf)
    }

    fn link(
        &self,
        cx: &mut Thread,
        site: Location,
        index: u16,
    ) -> Throws<(&'static Method, Option<Handle>)> {
        invoke::link(cx, site, index)
    }

    fn constant(
        &self,
        cx: &mut Thread,
        pool: &'static RuntimeConstantPool,
        index: u16,
    ) -> Throws<Option<Handle>> {
        invoke::constant(cx, pool, index)
    }

    fn is_plumbing(&self, method: &'static Method) -> bool {
        crate::stack::callers::is_plumbing(Location {
            method,
            body: None,
            pc: 0,
        })
    }

    fn out_of_memory(&self, cx: &mut Thread, message: &str) {
        on_error::out_of_memory(cx, message);
    }
}
