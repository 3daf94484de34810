//! `--call` and `--bench`: running one static method, with arguments from the command line.

use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::time::{Duration, Instant};

use classfile::descriptor;
use runtime::{Class, Method, Thread, Throws, Value, class, method};

const STRING: &str = "Ljava/lang/String;";

const WARM_UP: Duration = Duration::from_millis(200);
/// Calls are timed in batches of about this length, so that reading the clock does not count.
const BATCH: Duration = Duration::from_millis(20);
/// Sampling ends after this long, once there are enough samples.
const BUDGET: Duration = Duration::from_secs(1);
const LEAST_SAMPLES: usize = 5;

/// Calls `class.name` and prints its result, and with `bench` its time. Returns the exit code.
pub fn call(cx: &mut Thread, class: &OsStr, name: &str, words: &[OsString], bench: bool) -> Throws<i32> {
    let class = jdk::launcher::load_application_class(cx, class)?;
    let method = match choose(class, name, words) {
        Ok(method) => method,
        Err(message) => {
            _ = writeln!(std::io::stderr(), "error: {message}");
            return Ok(1);
        }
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
        let timing = Timing::measure(cx, method, &arguments)?;
        let count = inspect::count_bytecodes(cx, |cx| cx.invoke(method, &arguments).map(drop))?;
        let millions = count as f64 / timing.median() / 1e6;
        let report = format!("{timing}\nbytecodes:     {count} per call, {millions:.0} million per second");
        let report = cx.new_string(&report)?;
        print_line(cx, "(Ljava/lang/Object;)V", report.into())?;
    }
    Ok(0)
}

/// The static method that the words fit, preferring parameter types as Java's literals do.
fn choose(class: &'static Class, name: &str, words: &[OsString]) -> Result<&'static Method, String> {
    let statics = || class.ancestry().flat_map(Class::methods).filter(|method| method.is_static());
    let named: Vec<_> = statics().filter(|method| method.name == name).collect();
    let rank = |method: &Method| {
        let parameters: Vec<_> = descriptor::parameters(method.descriptor).collect();
        let ranks = parameters.iter().zip(words).map(|(&parameter, word)| {
            (parameter == STRING || parse(parameter, word).is_some())
                .then(|| "ZIJDFSBCL".find(&parameter[..1]))?
        });
        ranks.sum::<Option<usize>>().filter(|_| parameters.len() == words.len())
    };
    let fitting = named.iter().filter_map(|&method| Some((rank(method)?, method)));
    fitting.min_by_key(|(rank, _)| *rank).map(|(_, method)| method).ok_or_else(|| {
        let list = |methods: Vec<&Method>| -> String {
            methods.iter().map(|method| format!("\n    {}", method.external())).collect()
        };
        let own: Vec<_> = statics().filter(|method| method.class() == class && !method.name.contains(['<', '$'])).collect();
        match (named.is_empty(), own.is_empty()) {
            (true, true) => format!("{class} has no static methods\nhelp: make {name} static"),
            (true, false) => format!("{class} has no static method {name}\nhelp: its static methods are{}", list(own)),
            (false, _) => format!(
                "the arguments do not fit {class}.{name}\nhelp: give one primitive or string for each parameter of{}",
                list(named)
            ),
        }
    })
}

/// The value of `word` as a primitive of this descriptor.
fn parse(parameter: &str, word: &OsStr) -> Option<Value> {
    fn number<T: std::str::FromStr + Into<Value>>(word: &str) -> Option<Value> {
        word.replace('_', "").parse::<T>().ok().map(T::into)
    }
    let word = word.to_str()?;
    match parameter {
        "Z" => word.parse::<bool>().ok().map(Value::from),
        "C" => u16::try_from(word.parse::<char>().ok()?).ok().map(Value::from),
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
    let (system, stream) = (class!("java/lang/System").get(cx)?, class!("java/io/PrintStream").get(cx)?);
    let out = cx.get(cx.mirror(system)).field(cx, system.field_named("out").expect("System.out"));
    cx.call(stream.find_method("println", descriptor).expect("one for each type"), &[out, value])?;
    method!("java/io/PrintStream", "flush", "()V").call(cx, &[out]).map(drop)
}

struct Timing {
    /// The seconds per call in each batch, fastest first.
    samples: Vec<f64>,
    batch: u64,
}

impl Timing {
    fn measure(cx: &mut Thread, method: &'static Method, arguments: &[Value]) -> Throws<Timing> {
        let mut time = |calls: u64| {
            let start = Instant::now();
            (0..calls).try_for_each(|_| cx.scope(|cx| cx.invoke(method, arguments).map(drop)))?;
            Ok(start.elapsed())
        };
        let (start, mut batch) = (Instant::now(), 1);
        while start.elapsed() < WARM_UP {
            if time(batch)? < BATCH / 2 {
                batch *= 2;
            }
        }
        let (start, mut samples) = (Instant::now(), Vec::new());
        while samples.len() < LEAST_SAMPLES || start.elapsed() < BUDGET {
            samples.push(time(batch)?.as_secs_f64() / batch as f64);
        }
        samples.sort_by(f64::total_cmp);
        Ok(Timing { samples, batch })
    }

    fn median(&self) -> f64 {
        self.samples[self.samples.len() / 2]
    }
}

impl std::fmt::Display for Timing {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let count = self.samples.len();
        let (median, fastest, slowest) = (self.median(), self.samples[0], self.samples[count - 1]);
        let [median, fastest, slowest] = [median, fastest, slowest].map(with_unit);
        writeln!(
            f,
            "time per call: {median} (median of {count} samples, {} calls in all)",
            self.batch * count as u64
        )?;
        write!(f, "spread:        {fastest} to {slowest}")
    }
}

fn with_unit(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "us")];
    let (scale, unit) = units.into_iter().find(|(scale, _)| seconds >= *scale).unwrap_or((1e-9, "ns"));
    format!("{:.2} {unit}", seconds / scale)
}
