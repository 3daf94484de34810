//! Starting a program as the `java` launcher does. The JDK's `LauncherHelper` finds all but the most
//! ordinary main class, and ends the process with its own message if that will not do.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use classfile::{Access, descriptor};
use runtime::{Class, Handle, Loader, Method, Thread, Throws, Value, class, exception, method, vm};

const HELPER: &str = "sun/launcher/LauncherHelper";
const MAIN: &str = "([Ljava/lang/String;)V";

/// The numbers are the modes of `sun.launcher.LauncherHelper.checkAndLoadMain`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum LaunchMode {
    #[default]
    Class = 1,
    Jar = 2,
    Module = 3,
    /// The program is the JDK's source launcher, and the file its first argument.
    Source = 4,
}

/// Runs the main method of `what`, which `mode` says how to read.
pub fn run_main(
    cx: &mut Thread,
    mode: LaunchMode,
    what: &OsStr,
    arguments: &[OsString],
) -> Throws<()> {
    let (class, (is_static, has_arguments)) = match ordinary_main_class(cx, mode, what) {
        Some(class) => (class, (true, true)),
        None => (checked_main_class(cx, mode, what)?, kind_of_main(cx)?),
    };
    let descriptor = if has_arguments { MAIN } else { "()V" };
    if let Some(main) = class.find_method("main", descriptor) {
        runtime::notify(|listener| listener.launching(cx, main));
    }
    class.initialize(cx)?;

    let mut find = |name, descriptor| {
        class
            .find_method(name, descriptor)
            .ok_or_else(|| cx.throw(exception::NO_SUCH_METHOD, name))
    };
    let main = find("main", descriptor)?;
    let mut values: Vec<Value> = Vec::new();
    if !is_static {
        let constructor = find("<init>", "()V")?;
        values.push(cx.construct(constructor, &[])?.into());
    }
    if has_arguments {
        let string = class!("java/lang/String").get(cx)?;
        values.push(
            cx.new_reference_array(string, arguments, |cx, text| platform_string(cx, text))?
                .into(),
        );
    }
    cx.call(main, &values).map(drop)
}

/// `--dry-run`: loads the main class and finds its main method, but runs none of its code.
pub fn check_main(cx: &mut Thread, mode: LaunchMode, what: &OsStr) -> Throws<()> {
    checked_main_class(cx, mode, what).map(drop)
}

/// The named class, if it links and declares `public static void main(String[])`. That spares the
/// helper's reflection. Anything else, a failure too, is for the helper to meet again.
fn ordinary_main_class(cx: &mut Thread, mode: LaunchMode, name: &OsStr) -> Option<&'static Class> {
    if mode != LaunchMode::Class {
        return None;
    }
    let load = |cx: &mut Thread| {
        let class = load_application_class(cx, name)?;
        class.link(cx)?;
        // Reflection would need these classes.
        let is_listed = |method: &&Method| method.is(Access::PUBLIC) && !method.is_constructor();
        for &Method { descriptor, .. } in class.methods().iter().filter(is_listed) {
            for needed in
                descriptor::parameters(descriptor).chain([descriptor::return_type(descriptor)])
            {
                class.load_type(cx, needed)?;
            }
        }
        Throws::Ok(class)
    };
    let class = load(cx).inspect_err(|_| cx.clear_exception()).ok()?;
    let main = class.declared_method("main", MAIN)?;
    let is_javafx = class
        .ancestry()
        .any(|class| class.name == "javafx/application/Application");
    (main.is(Access::PUBLIC) && main.is_static() && !is_javafx).then_some(class)
}

fn checked_main_class(cx: &mut Thread, mode: LaunchMode, what: &OsStr) -> Throws<&'static Class> {
    let what = platform_string(cx, what)?;
    let mirror = method!(
        HELPER,
        "checkAndLoadMain",
        "(ZILjava/lang/String;)Ljava/lang/Class;"
    )
    .call(cx, &[true.into(), (mode as i32).into(), what.into()])?;
    Ok(Class::of_mirror(
        cx.get(mirror.reference().expect("a main class")),
    ))
}

/// Whether the main method that the helper chose is static, and whether it takes the arguments.
fn kind_of_main(cx: &mut Thread) -> Throws<(bool, bool)> {
    let helper = class!(HELPER).get(cx)?;
    let read = |name| {
        helper
            .field_named(name)
            .map(|field| cx.get(helper.mirror(cx)).field(cx, field).int())
    };
    Ok(match vm().options.java_version {
        // JDK 21 sets a bit for an instance method, and one for no arguments. JDK 17 has neither kind.
        ..25 => read("mainType").map_or((true, true), |bits| (bits & 2 == 0, bits & 1 == 0)),
        _ => (
            read("isStaticMain") == Some(1),
            read("noArgMain") == Some(0),
        ),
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
    let loader = method!(
        "java/lang/ClassLoader",
        "getSystemClassLoader",
        "()Ljava/lang/ClassLoader;"
    )
    .call(cx, &[])?;
    Loader::of(loader.reference().map(|loader| cx.get(loader))).load_class(cx, &name)
}
