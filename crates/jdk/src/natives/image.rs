//! The JDK's reader of system modules, served from the image that the VM has mapped already.
//!
//! The JDK's own way to the image loads a file system, two native libraries and some sixty classes.

use runtime::{Handle, Thread, Throws, Value, field, method};

use crate::boot_classes::boot_classes;
use crate::config;
use crate::jni::direct_buffer_over;
use crate::table::natives;

pub(crate) const READER: &str = "jdk/internal/module/SystemModuleFinders$SystemModuleReader";
pub(crate) const REPLACED: [&str; 2] = ["containsImageLocation", "read"];

natives! {
    "jdk/internal/module/SystemModuleFinders$SystemModuleReader" {
        "containsImageLocation" => |cx: &mut Thread, this: Handle, name: String| {
            module_of(cx, this).map(|module| boot_classes().resource(&module, &name).is_some())
        },
        "read" => read,
    }
    "jdk/internal/jimage/NativeImageBuffer" {
        "getNativeMap" => |cx: &mut Thread, path: String| {
            let is_ours = config().java_home.join("lib/modules").as_os_str() == &*path;
            is_ours.then(|| direct_buffer_over(cx, boot_classes().image())).transpose()
        },
    }
}

fn module_of(cx: &mut Thread, reader: Handle) -> Throws<String> {
    if cx.get(reader).get(field!(READER, "closed", bool)) {
        return Err(cx.throw("java/io/IOException", "ModuleReader is closed"));
    }
    Ok(cx
        .get(reader)
        .reference(field!(READER, "module"))
        .expect("a module's name")
        .to_name())
}

fn read(cx: &mut Thread, this: Handle, name: String) -> Throws<Value> {
    const BUFFER: &str = "java/nio/ByteBuffer";
    let mut buffer = None::<Handle>.into();
    if let Some(bytes) = boot_classes().resource(&module_of(cx, this)?, &name) {
        let array = cx.new_array_of(&bytes)?;
        buffer = method!(BUFFER, "wrap", "([B)Ljava/nio/ByteBuffer;").call(cx, &[array.into()])?;
        buffer =
            method!(BUFFER, "asReadOnlyBuffer", "()Ljava/nio/ByteBuffer;").call(cx, &[buffer])?;
    }
    method!(
        "java/util/Optional",
        "ofNullable",
        "(Ljava/lang/Object;)Ljava/util/Optional;"
    )
    .call(cx, &[buffer])
}
