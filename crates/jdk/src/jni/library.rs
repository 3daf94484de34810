//! Finding a native method's C function by its mangled name.

use std::fmt::Write;
use std::sync::OnceLock;

use classfile::{descriptor, text};
use runtime::{Method, Native, Thread, Throws, Value, exception, method, vm};

use super::call;
use crate::platform::floating_point;
use crate::platform::library::Library;

/// Searched before the libraries that Java code has loaded, since the loading needs it.
static LIBJAVA: OnceLock<Library> = OnceLock::new();

/// Opens one of the JDK's own libraries.
pub fn open_in_jdk(name: &str) -> Result<Library, String> {
    let path = crate::config().java_home.join("lib").join(name);
    // In a made home it is a link, and a library looks for others beside the path that it was opened by.
    let path = path.canonicalize().unwrap_or(path);
    Library::open(path.as_os_str().as_encoded_bytes())
}

/// Opens any library. It may need one of the JDK's, such as `libjawt.so`, without saying where that is:
/// the `java` launcher has the JDK's folder on the loader's path, and libraries rely on that.
pub fn open(path: &[u8]) -> Result<Library, String> {
    let mut supplied = Vec::new();
    loop {
        let why = match floating_point::keeping_mode(|| Library::open(path)) {
            Ok(library) => return Ok(library),
            Err(why) => why,
        };
        // The loader's message has the bare name of what it lacks between colons.
        let is_in_jdk = |name: &&str| {
            !name.contains('/') && crate::config().java_home.join("lib").join(name).is_file()
        };
        match why.split(": ").filter(is_in_jdk).last().map(String::from) {
            Some(name) if !supplied.contains(&name) => {
                open_in_jdk(&name)?;
                supplied.push(name);
            }
            _ => return Err(why),
        }
    }
}

/// Loads `libjava`.
pub(crate) fn start(cx: &mut Thread) -> Throws<()> {
    let library =
        open_in_jdk("libjava.so").map_err(|why| cx.throw(exception::UNSATISFIED_LINK, why))?;
    LIBJAVA.get_or_init(|| library);
    Ok(())
}

/// Looks for `method` in the libraries of its class's loader, by its short name and then its long one.
pub(crate) fn bind(cx: &mut Thread, method: &'static Method) -> Throws<Native> {
    let names = symbols(method.class().name, method.name, method.descriptor);
    let libjava = if method.class().loader.is_boot() {
        LIBJAVA.get()
    } else {
        None
    };
    if let Some(function) = names
        .iter()
        .find_map(|name| Library::find(Some(*libjava?), name.as_bytes()))
    {
        return Ok(call::native(method, function));
    }
    for name in &names {
        match find_in_loader(cx, method, name)? {
            0 => {}
            function => return Ok(call::native(method, function as usize)),
        }
    }
    Err(cx.throw(
        exception::UNSATISFIED_LINK,
        format_args!("'{}'", method.external()),
    ))
}

fn find_in_loader(cx: &mut Thread, method: &'static Method, symbol: &str) -> Throws<i64> {
    const CLASS: &str = "java/lang/ClassLoader";
    let loader = Value::from(method.class().loader.handle(cx));
    let symbol = cx.new_string(symbol)?.into();
    let address = if vm().options.java_version < 25 {
        method!(
            CLASS,
            "findNative",
            "(Ljava/lang/ClassLoader;Ljava/lang/String;)J"
        )
        .call(cx, &[loader, symbol])
    } else {
        let arguments = [
            loader,
            method.class().mirror(cx).into(),
            symbol,
            cx.new_string(method.name)?.into(),
        ];
        method!(
            CLASS,
            "findNative",
            "(Ljava/lang/ClassLoader;Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;)J"
        )
        .call(cx, &arguments)
    };
    Ok(address?.long())
}

/// The short and the long name of a method's function, as far as they are unambiguous.
fn symbols(class: &str, name: &str, descriptor: &str) -> Vec<String> {
    let parameters = descriptor::parameters(descriptor).collect::<String>();
    let short = mangle(&format!("{class}/{name}")).map(|mangled| format!("Java_{mangled}"));
    let long = short
        .as_ref()
        .zip(mangle(&parameters))
        .map(|(short, parameters)| format!("{short}__{parameters}"));
    short.into_iter().chain(long).collect()
}

/// `None` if a digit would read as part of an escape.
fn mangle(name: &str) -> Option<String> {
    let mut mangled = String::new();
    for unit in text::utf16_of_name(name) {
        match char::from_u32(unit.into()).unwrap_or_default() {
            '0'..='3' if mangled.is_empty() || mangled.ends_with('_') => return None,
            c if c.is_ascii_alphanumeric() => mangled.push(c),
            '/' => mangled.push('_'),
            '_' => mangled.push_str("_1"),
            ';' => mangled.push_str("_2"),
            '[' => mangled.push_str("_3"),
            _ => write!(mangled, "_0{unit:04x}").ok()?,
        }
    }
    Some(mangled)
}

#[cfg(test)]
mod tests {
    use super::symbols;

    #[test]
    fn names_are_mangled_as_the_specification_says() {
        assert_eq!(
            symbols("p/A$B", "f_é", "([ILjava/lang/String;)V"),
            [
                "Java_p_A_00024B_f_1_000e9",
                "Java_p_A_00024B_f_1_000e9___3ILjava_lang_String_2"
            ]
        );
        assert_eq!(symbols("p/A", "f", "(Lp/1B;)V"), ["Java_p_A_f"]);
        assert_eq!(
            symbols("p/A", "f", "(I)La)b;"),
            ["Java_p_A_f", "Java_p_A_f__I"]
        );
        assert!(symbols("p/A", "1f", "()V").is_empty());
    }
}
