//! Holds the JDK's own loaders to the limit on a class file, before they inflate it into the heap.

use runtime::{Handle, Thread, Throws, Value, exception, field, method};

use crate::files::{self, MAX_CLASS_SIZE};
use crate::table::natives;

pub(crate) const RESOURCE: &str = "jdk/internal/loader/Resource";
/// These two read the module path.
pub(crate) const JAR_READER: &str = "jdk/internal/module/ModuleReferences$JarModuleReader";
pub(crate) const FOLDER_READER: &str = "jdk/internal/module/ModuleReferences$ExplodedModuleReader";

natives! {
    "jdk/internal/loader/Resource" {
        "getBytes" => get_bytes,
    }
    "jdk/internal/module/ModuleReferences$JarModuleReader" {
        "implOpen" => open_in_jar,
    }
    "jdk/internal/module/ModuleReferences$ExplodedModuleReader" {
        "read" => read_in_folder,
    }
}

fn get_bytes(cx: &mut Thread, this: Handle) -> Throws<Value> {
    let this = [this.into()];
    let size = match method!(RESOURCE, "getContentLength", "()I")
        .call(cx, &this)?
        .int()
    {
        // The size is unknown. The other negative ones have overflowed.
        -1 => 0,
        size => size.cast_unsigned().into(),
    };
    if size > MAX_CLASS_SIZE {
        let name = method!(RESOURCE, "getName", "()Ljava/lang/String;").call(cx, &this)?;
        let name = name.reference().map(|name| cx.get(name).to_name());
        check_size(cx, &name.unwrap_or_default(), size)?;
    }
    let get_bytes = method!(RESOURCE, "getBytes", "()[B").get(cx)?;
    cx.invoke(get_bytes.original(), &this)
}

fn open_in_jar(cx: &mut Thread, this: Handle, name: Handle) -> Throws<Value> {
    let (arguments, name) = ([this.into(), name.into()], cx.get(name).to_name());
    if name.ends_with(".class") {
        let entry = method!(
            JAR_READER,
            "getEntry",
            "(Ljava/lang/String;)Ljava/util/jar/JarEntry;"
        )
        .call(cx, &arguments)?;
        if entry.reference().is_some() {
            let size = method!("java/util/zip/ZipEntry", "getSize", "()J").call(cx, &[entry])?;
            check_size(cx, &name, size.long().max(0) as u64)?;
        }
    }
    let open = method!(
        JAR_READER,
        "implOpen",
        "(Ljava/lang/String;)Ljava/util/Optional;"
    )
    .get(cx)?;
    cx.invoke(open.original(), &arguments)
}

fn read_in_folder(cx: &mut Thread, this: Handle, name: Handle) -> Throws<Value> {
    let (arguments, name) = ([this.into(), name.into()], cx.get(name).to_name());
    if name.ends_with(".class") {
        let folder = cx.read(this, field!(FOLDER_READER, "dir"));
        let folder = method!("java/lang/Object", "toString", "()Ljava/lang/String;")
            .call(cx, &[folder.into()])?;
        let folder = cx.non_null(folder.reference())?;
        // Any error is for the JDK's own code to meet.
        if let Ok(file) = std::fs::metadata(format!("{}/{name}", cx.get(folder).to_name())) {
            check_size(cx, &name, file.len())?;
        }
    }
    let read = method!(
        FOLDER_READER,
        "read",
        "(Ljava/lang/String;)Ljava/util/Optional;"
    )
    .get(cx)?;
    cx.invoke(read.original(), &arguments)
}

fn check_size(cx: &mut Thread, name: &str, size: u64) -> Throws<()> {
    files::check_size(size, MAX_CLASS_SIZE).map_err(|error| {
        cx.throw(
            exception::CLASS_FORMAT,
            format_args!("cannot read {name}: {error}"),
        )
    })
}
