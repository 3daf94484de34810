//! `--call` and `--bench`: running one static method, with arguments from the command line.

use std::ffi::{OsStr, OsString};

use anyhow::{Result, bail, ensure};
use classfile::descriptor;
use runtime::{Class, Method, Thread, Throws, Value, class, method};

use crate::timing::Timing;

const STRING: &str = "Ljava/lang/String;";
/// The first letters of the descriptors that a word can stand for, likeliest first.
const PREFERENCE: &str = "ZIJDFSBCL";

/// Calls `class.name` and prints its result, and with `bench` its time. The inner error is the user's.
pub fn call(
    cx: &mut Thread,
    class: &OsStr,
    name: &str,
    words: &[OsString],
    bench: bool,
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
    print_result(cx, method, result)?;
    if bench {
        let timing = Timing::measure(|| cx.scope(|cx| cx.invoke(method, &arguments).map(drop)))?;
        let count = inspect::count_bytecodes(cx, |cx| cx.invoke(method, &arguments).map(drop))?;
        let millions = count as f64 / timing.median() / 1e6;
        let report =
            format!("{timing}\nbytecodes:     {count} per call, {millions:.0} million per second");
        let report = cx.new_string(&report)?;
        print_line(cx, "(Ljava/lang/Object;)V", report.into())?;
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
        let ranks = parameters.iter().zip(words).map(|(&parameter, word)| {
            (parameter == STRING || parse(parameter, word).is_some())
                .then(|| PREFERENCE.find(&parameter[..1]))?
        });
        ranks
            .sum::<Option<usize>>()
            .filter(|_| parameters.len() == words.len())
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

/// Prints as `System.out.println` does, but shows an array's elements.
fn print_result(cx: &mut Thread, method: &Method, mut result: Value) -> Throws<()> {
    let parameter = match (descriptor::return_type(method.descriptor), result) {
        ("V", _) => return Ok(()),
        ("B" | "S", _) => "I",
        (_, Value::Reference(object)) => {
            if let Some(array) = object.filter(|object| cx.class_of(*object).is_array()) {
                let class = cx.class_of(array);
                let (name, parameter) = match class.name.len() {
                    2 => ("toString", class.name),
                    _ => ("deepToString", "[Ljava/lang/Object;"),
                };
                let arrays = class!("java/util/Arrays").get(cx)?;
                let to_string = arrays.find_method(name, &format!("({parameter}){STRING}"));
                result = cx.call(to_string.expect("one for each kind of array"), &[result])?;
            }
            "Ljava/lang/Object;"
        }
        (primitive, _) => primitive,
    };
    print_line(cx, &format!("({parameter})V"), result)
}

/// Goes through `System.out`, to keep its place among what the method itself prints.
fn print_line(cx: &mut Thread, descriptor: &str, value: Value) -> Throws<()> {
    let (system, stream) = (
        class!("java/lang/System").get(cx)?,
        class!("java/io/PrintStream").get(cx)?,
    );
    let out = cx
        .get(system.mirror(cx))
        .field(cx, system.field_named("out").expect("System.out"));
    cx.call(
        stream
            .find_method("println", descriptor)
            .expect("one for each type"),
        &[out, value],
    )?;
    method!("java/io/PrintStream", "flush", "()V")
        .call(cx, &[out])
        .map(drop)
}
