//! `--call` and `--bench`: running one static method, with arguments from the command line.

use std::ffi::{OsStr, OsString};

use anyhow::{Result, bail, ensure};
use classfile::descriptor;
use runtime::{Class, Handle, Method, Thread, Throws, Value, class, method};

use crate::bench::{self, Assignment};

const STRING: &str = "Ljava/lang/String;";
/// The first letters of the descriptors that a word can stand for, likeliest first.
const PREFERENCE: &str = "ZIJDFSBCL";

/// Calls `class.name` and prints its result, or with `timed` times it. The inner error is the user's.
pub fn call(
    cx: &mut Thread,
    class: &OsStr,
    name: &str,
    words: &[OsString],
    timed: Option<&Assignment>,
) -> Throws<Result<()>> {
    let class = jdk::launcher::load_application_class(cx, class)?;
    let method = match choose(class, name, words) {
        Ok(method) => method,
        Err(mistake) => return Ok(Err(mistake)),
    };
    let mut arguments = Vec::new();
    for (parameter, word) in descriptor::parameters(method.descriptor).zip(words) {
        arguments.push(match parse(parameter, word) {
            Some(value) => value,
            None => jdk::launcher::platform_string(cx, word)?.into(),
        });
    }
    runtime::notify(|listener| listener.launching(cx, method));
    let result = cx.call(method, &arguments)?;
    let text = result_text(cx, method, result)?;
    if let Some(assignment) = timed {
        let text = text.map(|text| String::from_utf16_lossy(&cx.get(text).to_utf16()));
        return bench::run::measure(cx, assignment, method, &arguments, text);
    }
    if let Some(text) = text {
        print_line(cx, text)?;
    }
    Ok(Ok(()))
}

/// The static method that the words fit, preferring parameter types as Java's literals do.
fn choose(class: &'static Class, name: &str, words: &[OsString]) -> Result<&'static Method> {
    let is_callable = |method: &&Method| method.is_static() && method.name != "<clinit>";
    let statics = || {
        class
            .ancestry()
            .flat_map(Class::methods)
            .filter(is_callable)
    };
    let named: Vec<_> = statics().filter(|method| method.name == name).collect();
    let rank = |method: &Method| {
        let parameters: Vec<_> = descriptor::parameters(method.descriptor).collect();
        if parameters.len() != words.len() {
            return None;
        }
        let ranks = parameters.iter().zip(words).map(|(&parameter, word)| {
            if parameter != STRING {
                parse(parameter, word)?;
            }
            PREFERENCE.find(&parameter[..1])
        });
        ranks.sum::<Option<usize>>()
    };
    let fitting = named
        .iter()
        .filter_map(|&method| Some((rank(method)?, method)));
    if let Some((_, method)) = fitting.min_by_key(|(rank, _)| *rank) {
        return Ok(method);
    }
    let line = |method: &Method| format!("\n    {}", method.external());
    let candidates: String = named.into_iter().map(line).collect();
    ensure!(
        candidates.is_empty(),
        "the arguments do not fit {class}.{name}\nhelp: give one primitive or string for each parameter of{candidates}"
    );
    let own: String = statics()
        .filter(|method| method.class() == class && !method.name.contains('$'))
        .map(line)
        .collect();
    ensure!(
        !own.is_empty(),
        "{class} has no static methods\nhelp: make {name} static"
    );
    bail!("{class} has no static method {name}\nhelp: its static methods are{own}")
}

/// The value of `word` as a primitive of this descriptor.
fn parse(parameter: &str, word: &OsStr) -> Option<Value> {
    fn number<T: std::str::FromStr + Into<Value>>(word: &str) -> Option<Value> {
        word.replace('_', "").parse::<T>().ok().map(T::into)
    }
    let word = word.to_str()?;
    match parameter {
        "Z" => word.parse::<bool>().ok().map(Value::from),
        "C" => u16::try_from(word.parse::<char>().ok()?)
            .ok()
            .map(Value::from),
        "B" => number::<i8>(word),
        "S" => number::<i16>(word),
        "I" => number::<i32>(word),
        "J" => number::<i64>(word),
        "F" => number::<f32>(word),
        "D" => number::<f64>(word),
        _ => None,
    }
}

/// The result as `System.out.println` would print it, but with an array's elements.
fn result_text(cx: &mut Thread, method: &Method, result: Value) -> Throws<Option<Handle>> {
    let (strings, arrays) = (class!("java/lang/String"), class!("java/util/Arrays"));
    let (owner, name, parameter) = match (descriptor::return_type(method.descriptor), result) {
        ("V", _) => return Ok(None),
        ("B" | "S", _) => (strings, "valueOf", "I"),
        (_, Value::Reference(object)) => match object.map(|object| cx.class_of(object)) {
            Some(class) if class.is_array() && class.name.len() == 2 => {
                (arrays, "toString", class.name)
            }
            Some(class) if class.is_array() => (arrays, "deepToString", "[Ljava/lang/Object;"),
            _ => (strings, "valueOf", "Ljava/lang/Object;"),
        },
        (primitive, _) => (strings, "valueOf", primitive),
    };
    let convert = owner
        .get(cx)?
        .find_method(name, &format!("({parameter}){STRING}"));
    // An object's `toString` may give null.
    match cx
        .call(convert.expect("one for each type"), &[result])?
        .reference()
    {
        Some(text) => Ok(Some(text)),
        None => cx.new_string("null").map(Some),
    }
}

/// Goes through `System.out`, to keep its place among what the method itself prints.
fn print_line(cx: &mut Thread, text: Handle) -> Throws<()> {
    let system = class!("java/lang/System").get(cx)?;
    let out = cx
        .get(system.mirror(cx))
        .field(cx, system.field_named("out").expect("System.out"));
    method!("java/io/PrintStream", "println", "(Ljava/lang/Object;)V")
        .call(cx, &[out, text.into()])?;
    method!("java/io/PrintStream", "flush", "()V")
        .call(cx, &[out])
        .map(drop)
}
