//! The trace, as text and as JSON, with HotSpot's debugger as the oracle for the order of steps.

use libtest_mimic::Trial;
use serde_json::{Value, json};

use super::{assert_in_order, minijvm, test};
use crate::support::{self, Jdk, Run, Unit};

/// The debugger takes its time over each bytecode of the JDK, so these use little of it.
const STEPPED: [&str; 5] = ["Recursion", "Handlers", "Callbacks", "Switches", "Shapes"];

pub fn tests() -> Vec<Trial> {
    let oracle = STEPPED.map(|name| {
        test(&format!("trace::oracle::{name}"), move |_| {
            agrees_with_oracle(name)
        })
    });
    let others = [
        test("trace::identity", identity),
        test("trace::json", values),
        test("trace::pattern_and_limit", pattern_and_limit),
        test("trace::oddities", oddities),
        test("trace::threads", threads),
        test("trace::stress", collections_change_nothing),
        test("trace::bad_files", bad_files),
    ];
    oracle
        .into_iter()
        .chain(others)
        .chain(support::test_on_each_jdk("inspect::trace::hello", hello))
        .chain(support::test_on_each_jdk("inspect::trace::text", text))
        .collect()
}

fn parse(lines: &str) -> Vec<Value> {
    lines
        .lines()
        .map(|line| serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON: {line}")))
        .collect()
}

fn steps(events: &[Value]) -> impl Iterator<Item = &Value> {
    events.iter().filter(|event| event["event"] == "step")
}

fn agrees_with_oracle(name: &str) {
    let (jdk, main) = (&support::jdks()[0], format!("Stepped${name}"));
    let oracle = Unit::new([support::in_project(
        "crates/minijvm/tests/java/inspect/StepOracle.java",
    )])
    .classes();
    let expected = jdk
        .hotspot()
        .arg("-cp")
        .arg(oracle)
        .arg("StepOracle")
        .arg(super::classes())
        .arg(&main)
        .run()
        .success();
    let events = parse(&minijvm(jdk, &["--trace-format=json", &main]).run().stderr);
    let place = |step: &Value| {
        format!("{} {} {}", step["class"], step["method"], step["pc"]).replace('"', "")
    };
    assert!(
        expected.lines().count() > 50,
        "the oracle saw only:\n{expected}"
    );
    assert_eq!(
        steps(&events).map(place).collect::<Vec<_>>(),
        expected.lines().collect::<Vec<_>>()
    );
}

fn hello(jdk: &Jdk) {
    let trace = jdk
        .minijvm()
        .arg("--trace")
        .arg(support::in_project("benches/startup/Hello.java"))
        .run()
        .stderr;
    assert!(
        trace.lines().count() < 30 && !trace.contains('\x1b'),
        "{trace}"
    );
    assert!(!trace.contains("javac -g"), "{trace}");
    assert_in_order(
        &trace,
        &[
            "→ Hello.main(args=",
            "System.out.println(",
            "0 getstatic System.out []",
            "← Hello.main",
        ],
    );
}

fn identity(jdk: &Jdk) {
    assert_in_order(
        &minijvm(jdk, &["--trace=identity", "Pictures", "identity"])
            .run()
            .stderr,
        &[
            "dup [String#2]",
            r##""snow"#1, "snow"#2]"##,
            r##""snow"#1, "snow"#1]"##,
            "Integer(1000)#3, Integer(1000)#4]",
        ],
    );
}

fn text(jdk: &Jdk) {
    let outcome = minijvm(jdk, &["--trace", "Orchard"]).run();
    assert!(!outcome.stderr.contains("→ ArrayList") && !outcome.stderr.contains("hint"));
    assert_in_order(
        &outcome.stderr,
        &[
            "· load Orchard · initialize Orchard → Orchard.main(args=String[0]#1) Orchard.java:29 Tree row =",
            "· load Orchard$Tree · resolve #7 to class Orchard$Tree · initialize Orchard$Tree",
            "19 astore_1 row [Orchard$Tree#2] row = Orchard$Tree#2",
            "· full collection (System.gc())",
            "→ Orchard.lambda$main$0(tree=Orchard$Tree#2)",
            "→ Orchard$Tree.grow(this=Orchard$Tree#2, more=4L, sun=1.5)",
            "8 dmul [Orchard$Tree#2, 0L, 4.0, 1.5]",
            "← Orchard$Tree.grow returns true 10 pop [true]",
            "grade = 'A'",
            "2 idiv [3, 0] ! throw ArithmeticException#10: / by zero ← Orchard.share throws",
            "! catch ArithmeticException#10 at 97",
            "[PrintStream#11, 'A', 7]",
        ],
    );
    assert_eq!(outcome.success(), "A 7\n");
}

fn oddities(jdk: &Jdk) {
    let trace = minijvm(jdk, &["--trace", "Oddities"]).run().stderr;
    assert_in_order(
        &trace,
        &[
            "ldc -Infinity",
            "far = -Infinity",
            "throw Error#",
            "long long",
            "… ",
        ],
    );
    assert!(
        !trace.contains("hint") && trace.lines().all(|line| line.len() < 300),
        "{trace}"
    );
}

fn values(jdk: &Jdk) {
    let events = parse(
        &minijvm(jdk, &["--trace-format=json", "Orchard"])
            .run()
            .stderr,
    );
    let tree = json!({ "id": 2, "class": "Orchard$Tree" });
    let expected = json!({
        "event": "step", "thread": "main", "class": "Orchard$Tree", "method": "grow", "descriptor": "(JD)Z",
        "pc": 8, "line": 17, "op": "dmul", "stack": [tree, 0, 4.0, 1.5], "locals": { "this": tree, "more": 4, "sun": 1.5 },
    });
    assert_eq!(
        steps(&events).find(|step| step["op"] == "dmul"),
        Some(&expected)
    );
    let caught = events
        .iter()
        .find(|event| event["event"] == "catch")
        .unwrap();
    assert_eq!(
        (&caught["exception"], &caught["pc"]),
        (&json!("java.lang.ArithmeticException"), &json!(97))
    );

    let events = parse(
        &minijvm(jdk, &["--trace-format=json", "Shelves"])
            .run()
            .stderr,
    );
    let markup = &steps(&events).last().unwrap()["locals"]["markup"];
    assert_eq!(
        (&markup["class"], &markup["value"]),
        (
            &json!("java.lang.String"),
            &json!("</script><img src=x>\x1b[2J")
        )
    );
}

fn pattern_and_limit(jdk: &Jdk) {
    let trace = minijvm(
        jdk,
        &["--trace=java.util.ArrayList.forEach,*Tree.grow", "Orchard"],
    )
    .run()
    .stderr;
    assert_in_order(
        &trace,
        &[
            "→ ArrayList.forEach(",
            "→ Orchard$Tree.grow(",
            "← ArrayList.forEach",
        ],
    );
    assert!(!trace.contains("Orchard.main"));

    let outcome = minijvm(
        jdk,
        &[
            "--trace=mix",
            "--trace-format=json",
            "--trace-limit=70",
            "Busy",
            "5000",
        ],
    )
    .run();
    let events = parse(&outcome.stderr);
    assert_eq!(
        steps(&events)
            .filter(|step| step["method"] == "mix")
            .count(),
        70
    );
    assert_eq!(events.last().unwrap()["event"], "limit");
    assert_eq!(
        outcome.success(),
        minijvm(jdk, &["Busy", "5000"]).run().success()
    );

    assert_in_order(
        &minijvm(jdk, &["--trace=Nope", "Orchard"]).run().stderr,
        &["no method that `Nope` names"],
    );
}

fn threads(jdk: &Jdk) {
    let events = parse(
        &minijvm(jdk, &["--trace-format=json", "-Xmn1m", "Busy", "300"])
            .run()
            .stderr,
    );
    for thread in ["main", "helper"] {
        assert_eq!(
            steps(&events)
                .filter(|step| step["thread"] == thread && step["method"] == "mix")
                .count(),
            300 * 51
        );
    }
    assert!(
        events
            .iter()
            .any(|event| event["event"] == "gc" && event["kind"] == "young")
    );
    assert_in_order(
        &minijvm(jdk, &["--trace", "Busy", "1"]).run().stderr,
        &["[helper] → Busy.mix(", "[main] ← Busy.main"],
    );
}

fn collections_change_nothing(jdk: &Jdk) {
    let [calm, stressed] = ["-Xmx64m", "--gc-stress=100"].map(|flag| {
        let events = parse(
            &minijvm(jdk, &[flag, "--trace-format=json", "Shelves"])
                .run()
                .stderr,
        );
        steps(&events).cloned().collect::<Vec<_>>()
    });
    assert!(calm.len() > 100);
    assert_eq!(calm, stressed);
}

fn bad_files(jdk: &Jdk) {
    let missing = minijvm(jdk, &["--trace-file=/no/such/folder", "Orchard"]).run();
    missing.ensure(
        missing.stdout.is_empty() && missing.stderr.contains("cannot write /no/such/folder"),
        "no error",
    );
    let full = minijvm(jdk, &["--trace-file=/dev/full", "Orchard"]).run();
    assert_in_order(&full.stderr, &["the trace ends early"]);
    assert_eq!(full.success(), "A 7\n");
}
