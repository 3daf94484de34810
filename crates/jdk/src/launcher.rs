//! Starting a program as the `java` launcher does. The JDK's `LauncherHelper` finds the main class,
//! and ends the process with its own message if that will not do.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use runtime::{Class, Handle, Thread, Throws, Value, class, exception, method, vm};

const HELPER: &str = "sun/launcher/LauncherHelper";

/// Runs the main method of `what`, which `mode` says how to read, as for `checkAndLoadMain`.
pub fn run_main(cx: &mut Thread, mode: i32, what: &OsStr, arguments: &[OsString]) -> Throws<()> {
    let what = platform_string(cx, what)?;
    let mirror = method!(HELPER, "checkAndLoadMain", "(ZILjava/lang/String;)Ljava/lang/Class;")
        .call(cx, &[true.into(), mode.into(), what.into()])?;
    let class = Class::of_mirror(cx.get(mirror.reference().expect("a main class")));
    let (is_static, has_arguments) = kind_of_main(cx)?;
    let descriptor = if has_arguments { "([Ljava/lang/String;)V" } else { "()V" };
    if let Some(main) = class.find_method("main", descriptor) {
        runtime::notify(|listener| listener.launching(cx, main));
    }
    cx.initialize(class)?;

    let mut find = |name, descriptor| {
        class.find_method(name, descriptor).ok_or_else(|| cx.throw(exception::NO_SUCH_METHOD, name))
    };
    let main = find("main", descriptor)?;
    let mut values: Vec<Value> = Vec::new();
    if !is_static {
        let constructor = find("<init>", "()V")?;
        values.push(cx.construct(constructor, &[])?.into());
    }
    if has_arguments {
        let string = class!("java/lang/String").get(cx)?;
        values.push(cx.new_reference_array(string, arguments, |cx, text| platform_string(cx, text))?.into());
    }
    cx.call(main, &values).map(drop)
}

/// Whether the main method that the helper chose is static, and whether it takes the arguments.
fn kind_of_main(cx: &mut Thread) -> Throws<(bool, bool)> {
    let helper = class!(HELPER).get(cx)?;
    let read = |name| helper.field_named(name).map(|field| cx.get(cx.mirror(helper)).field(cx, field).int());
    Ok(match vm().options.java_version {
        ..25 => read("mainType").map_or((true, true), |bits| (bits & 2 == 0, bits & 1 == 0)),
        _ => (read("isStaticMain") == Some(1), read("noArgMain") == Some(0)),
    })
}

/// Decodes a word of the command line by the user's locale.
pub fn platform_string(cx: &mut Thread, text: &OsStr) -> Throws<Handle> {
    if text.is_ascii() {
        return cx.new_string_of(text.as_bytes(), false);
    }
    let bytes = cx.new_array_of(text.as_bytes())?;
    let string = method!(HELPER, "makePlatformString", "(Z[B)Ljava/lang/String;")
        .call(cx, &[true.into(), bytes.into()])?;
    cx.non_null(string.reference())
}

/// Loads the class with this dotted name from the class path.
pub fn load_application_class(cx: &mut Thread, name: &OsStr) -> Throws<&'static Class> {
    let name = platform_string(cx, name)?;
    let name = cx.get(name).to_name().replace('.', "/");
    let loader = method!("java/lang/ClassLoader", "getSystemClassLoader", "()Ljava/lang/ClassLoader;")
        .call(cx, &[])?;
    cx.load_class(runtime::Loader::of(loader.reference().map(|loader| cx.get(loader))), &name)
}
