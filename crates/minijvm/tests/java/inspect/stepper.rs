//! The stepper, through a pipe and on a terminal.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Duration;

use libtest_mimic::Trial;
use wait_timeout::ChildExt;

use super::{assert_in_order, line_in_pictures, minijvm, needing, test};
use crate::support::{self, Jdk, Run};

pub fn tests() -> Vec<Trial> {
    let mut tests = vec![
        test("stepper::moving", moving),
        test("stepper::points", points),
        test("stepper::memory", memory),
        test("stepper::mistakes", mistakes),
        test("stepper::conditions", conditions),
        test("stepper::lines_without_code", lines_without_code),
        test("stepper::looking_back", looking_back),
        test("stepper::mark_word", mark_word),
        test("stepper::locks", locks),
        test("stepper::library_source", library_source)
            .with_ignored_flag(!support::newest_jdk().home.join("lib/src.zip").exists()),
        test("stepper::oddities", oddities),
        test("stepper::nobody_listens", nobody_listens),
        needing("tmux", test("stepper::terminal", terminal)),
    ];
    tests.extend(support::test_on_each_jdk(
        "inspect::stepper::collections",
        collections,
    ));
    let has_virtual_threads = support::newest_jdk().version >= 21;
    tests.push(
        test("stepper::virtual_threads", virtual_threads).with_ignored_flag(!has_virtual_threads),
    );
    tests
}

/// Gives each command, and checks for the text that goes with it before the next prompt.
#[track_caller]
fn converse(jdk: &Jdk, program: &[&str], script: &[(&str, &str)]) -> String {
    let input: String = script
        .iter()
        .map(|(command, _)| format!("{command}\r\n"))
        .collect();
    let transcript = minijvm(jdk, &[&["--step"], program].concat())
        .run_with_input(&input)
        .success();
    let replies: Vec<_> = transcript.split("(minijvm) ").skip(1).collect();
    assert!(replies.len() >= script.len(), "{transcript}");
    for ((_, expected), reply) in script.iter().zip(replies) {
        assert_in_order(reply, &expected.split(" … ").collect::<Vec<_>>());
    }
    transcript
}

fn moving(jdk: &Jdk) {
    let transcript = converse(
        jdk,
        &["Orchard"],
        &[
            (
                "step",
                "Orchard.main, pc 3 … → 3 dup … stack 0 ref Orchard$Tree#2",
            ),
            ("", "pc 4"),
            (
                "line",
                "Orchard$Tree.<init>, pc 0 … 0 ref this … returns to Orchard.main, pc 16",
            ),
            ("up", "#1 Orchard.main, pc 13"),
            ("finish", "The program has ended"),
        ],
    );
    assert_in_order(
        &transcript,
        &[
            "Orchard.main, pc 0 (Orchard.java:29)",
            "Tree row = new Tree(",
        ],
    );
    converse(
        jdk,
        &["Orchard"],
        &[
            ("next 4", "pc 51 (Orchard.java:33)"),
            ("nexti 3", "pc 62"),
            (
                "step 4",
                "Orchard$Tree.grow … 1-2 long more 2L 3-4 double sun 0.5 … constant pool of Orchard$Tree",
            ),
            ("finish", "Returned true … pc 72"),
            ("stack", "stack 0 boolean true"),
            ("locals", "3 ref baskets int[2]"),
            ("quit", ""),
        ],
    );
}

fn points(jdk: &Jdk) {
    let transcript = converse(
        jdk,
        &["Orchard"],
        &[
            ("break Orchard$Tree.grow@8", "pending"),
            ("break java.util.ArrayList.forEach", "2: stop at"),
            ("break Orchard.java:34", "3: stop at"),
            ("catch RuntimeException", "4: stop at"),
            ("watch Orchard.harvests", "5: stop at"),
            ("continue", "Breakpoint 2 … ArrayList.forEach, pc 0"),
            ("c", "Breakpoint 1 … → 8 dmul"),
            (
                "backtrace",
                "#0 Orchard$Tree.grow … ArrayList.forEach … Orchard.main, pc 57",
            ),
            ("delete 1", "2: stop at"),
            ("c", "Breakpoint 3 … pc 62"),
            ("watch Orchard$Tree.apples", "6: stop at"),
            ("c", "apples is about to change from 6L to 7L"),
            ("c", "Catch 4 … / by zero … → 2 idiv"),
            ("c", "Orchard.harvests is about to change from 0 to 7"),
        ],
    );
    assert_in_order(&transcript, &["A 7", "status 0"]);
}

fn memory(jdk: &Jdk) {
    converse(
        jdk,
        &["--old-gen=sweep", "Orchard"],
        &[
            ("pool", "#7 Class Orchard$Tree unresolved"),
            ("next 2", "pc 36"),
            ("pool", "#7 Class Orchard$Tree → class Orchard$Tree"),
            ("print trees[1].kind", "\"Fuji\""),
            (
                "print row",
                "{kind=\"Gala\"# … , apples=0L, next=Orchard$Tree# … {kind=\"Fuji\"",
            ),
            (
                "heap",
                "Eden … Survivor … Old … holes … TLABs, in Eden main … Method area … JVM stacks … main … 1 frame … Program counters … Native method stacks … Direct buffers",
            ),
            (
                "layout row",
                "24 bytes … in Eden, age 0 … 0 4 mark word … 8 8 long apples = 0L",
            ),
            ("gc young", "young collection"),
            ("layout #2", "in Survivor, age 1"),
            ("gc", "full collection"),
            ("layout row", "in Old"),
            ("layout args", "8 4 length = 0 12 4 padding"),
            (
                "layout Orchard",
                "Orchard.class … statics live in this object … 4 static int harvests = 0",
            ),
            ("threads", "→ 1 main Runnable Orchard.main"),
            ("continue", "A 7"),
        ],
    );
}

fn collections(jdk: &Jdk) {
    let all = r#"[Integer(1), Integer(2)] … ["a", "b"] … [Integer(3), Integer(4)] … {"k"=Integer(1)} … {"l"=Long(2L)} … {Character('c')=Boolean(true)} … {"x"="", "y"="", "z"=""} … ["p", "q"] … ["h"] … ["one"] … ["1", "2", "3"] … {"m"="n"} … ["r", null] … ["u"] … "é€" … ['x', '\n']"#;
    let script = [
        ("break Shelves.java:15", ""),
        ("c", ""),
        ("print all", "0: … 1: … 15:"),
        ("print markup", r"\u001b[2J"),
    ];
    let transcript = converse(jdk, &["Shelves"], &script);
    assert!(!transcript.contains('\x1b'));
    let (first, rest) = transcript.split_once('#').unwrap();
    let without_numbers = rest
        .split('#')
        .map(|part| part.trim_start_matches(char::is_numeric));
    let text = first.to_owned() + &without_numbers.collect::<String>();
    assert_in_order(&text, &all.split(" … ").collect::<Vec<_>>());
    assert!(
        text.contains("\n   1: "),
        "each item of a long collection has a line"
    );
}

fn conditions(jdk: &Jdk) {
    let line = line_in_pictures("total += b");
    converse(
        jdk,
        &["Pictures", "counting"],
        &[
            (
                &format!("break {line} if b == 1 || b >= 3 && total != 1_000L"),
                "1: stop at",
            ),
            ("display total", "no variable or field total"),
            ("c", "Breakpoint 1 … int b 1 … 1: total = 0"),
            ("ignore 1 2", "ignore the next 2 times"),
            ("c", "int b 5 … 1: total = 10"),
            ("c 2", "int b 7"),
            ("bt 1", "#0 Pictures.counting … and 1 more"),
            ("print b > 6.5", "true"),
            ("undisplay 1", "Nothing is displayed"),
            ("delete", ""),
        ],
    );
    converse(
        jdk,
        &["Pictures", "counting"],
        &[
            (&format!("until {line}"), "int b 0"),
            ("next", &format!("(Pictures.java:{})", line - 2)),
            ("until", "int b 1"),
            (
                "until",
                &format!("(Pictures.java:{}) … int total 45", line + 2),
            ),
            (&format!("break {} if hashed < 3", line + 3), ""),
            ("c", "Its condition cannot be tested"),
        ],
    );
}

fn lines_without_code(jdk: &Jdk) {
    let comment = line_in_pictures("No code is on this line");
    let field = line_in_pictures("int value;");
    let transcript = converse(
        jdk,
        &["Pictures", "counting"],
        &[
            (
                &format!("break {comment}"),
                &format!("has no code. Line {} has some", comment + 1),
            ),
            (&format!("break {}", comment + 2), "has no code"),
            ("break 9999", "has only"),
            (
                &format!("break {}", line_in_pictures("return base")),
                "1: stop at … pending",
            ),
            (&format!("break {field}"), "2: stop at … pending"),
        ],
    );
    assert!(!transcript.contains("Breakpoint"));
    let script = [
        (&*format!("break {field}"), ""),
        ("c", "Point 1 was never set"),
    ];
    converse(jdk, &["Pictures", "counting"], &script);
}

fn looking_back(jdk: &Jdk) {
    converse(
        jdk,
        &["Orchard"],
        &[
            ("next 2", "pc 36"),
            (
                "back 2",
                "2 bytecodes ago: Orchard.main, pc 32 … 2-5 unset … 2 ref ImmutableCollections",
            ),
            ("back", "3 bytecodes ago: Orchard.main, pc 29"),
            ("next", "pc 39"),
            (
                "back 3",
                "pc 32 … 1 ref row Orchard$Tree#2 … 2 ref an object that has since been collected",
            ),
        ],
    );
    converse(
        jdk,
        &["Pictures", "changes"],
        &[
            ("break Late.<clinit>", ""),
            ("c", "returns to Pictures.changes, pc 8"),
            ("up", "→ 8 invokestatic … stack 0 int 1 1 int 2"),
        ],
    );
}

/// The hash that the program gets, and the bits that it comes from, must both be there to read.
fn mark_word(jdk: &Jdk) {
    let line = line_in_pictures("hashed.hashCode()");
    let script = [
        (&*format!("until {line}"), ""),
        ("next", ""),
        ("layout hashed", ""),
    ];
    let transcript = converse(jdk, &["Pictures", "counting"], &script);
    let after = |text| transcript.split_once(text).unwrap().1.split_whitespace();
    let mut layout = after("mark word 0x");
    let word = u32::from_str_radix(layout.next().unwrap(), 16).unwrap();
    assert_eq!(layout.next().unwrap(), format!("{:026b}", word >> 6));
    assert_eq!(after("identityHashCode 0x").next(), after("\n45 ").next());
}

fn locks(jdk: &Jdk) {
    let locks = r#"held by "main"; awaited by "#;
    let both = [
        r#"Pictures$Leaf# … {}"entering""#,
        r#"ReentrantLock# … {}"parking""#,
    ];
    let both = both.map(|text| text.replace("{}", locks)).join(" … ");
    converse(
        jdk,
        &["Pictures", "locks"],
        &[("break zero", ""), ("c", ""), ("locks", &both)],
    );
}

fn library_source(jdk: &Jdk) {
    let script = [
        ("break java.util.ArrayList.forEach", ""),
        ("c", "Objects.requireNonNull(action);"),
    ];
    converse(jdk, &["Orchard"], &script);
}

fn mistakes(jdk: &Jdk) {
    converse(
        jdk,
        &["Orchard"],
        &[
            ("bogus", "no command `bogus`"),
            ("step many", "`many` is not a number"),
            ("step 0", "at least 1"),
            ("break Orchard.nope", "declares no method nope"),
            ("break Orchard.share@99", "starts at offset 99"),
            ("break System.nanoTime", "native"),
            ("print args[0]", "no element 0"),
            ("print args[-1]]", "error"),
            ("print nothing", "no variable or field nothing"),
            ("print #99", "no object #99"),
            ("layout harvests", "not an object"),
            ("frame 9", "no frame 9"),
            ("print args.", "no field"),
            ("print .", "which value?"),
            (
                &format!("print args{}", "[0]".repeat(50_000)),
                "characters long at most",
            ),
            ("thread", "which thread?"),
            ("c 160", "no point whose stops could be counted"),
            ("finish 2", "`finish` takes no argument"),
            ("bt many", "`many` is not a number"),
            ("break 30 31", "`31` is too much"),
            ("break 30 if", "write a comparison"),
            ("break 30 if row = 1", "cannot have `=`"),
            ("break 30 if row == \"open", "a quote is not closed"),
            ("ignore 7 1", "no point 7"),
            ("back", "0 earlier bytecodes"),
            ("memory", "only under --schedule"),
            ("locals", "args"),
            ("help", "continue … layout"),
        ],
    );
}

fn oddities(jdk: &Jdk) {
    converse(
        jdk,
        &["Oddities"],
        &[
            ("break 33", "stop at Oddities.java:33"),
            ("break Oddities.Square.grow", "pending"),
            ("watch Square.side", "pending"),
            ("c", "Breakpoint 1"),
            ("print far", "-Infinity"),
            ("print sign", "Oddities$Sign.PLUS"),
            ("layout large", "16 400000 elements"),
            ("c", "Breakpoint 2"),
            ("print LIMIT", "9"),
            ("c", "side is about to change from 0 to 9"),
        ],
    );
}

/// Each `next` is over a sleep, during which others use the carrier.
fn virtual_threads(jdk: &Jdk) {
    let line = |line| format!("[first] #0 Oddities.nap, pc … (Oddities.java:{line})");
    let script = [
        ("break nap", ""),
        ("c", &*line(22)),
        ("next", &line(23)),
        ("next", &line(24)),
        ("next", &line(25)),
    ];
    converse(jdk, &["Oddities", "virtual"], &script);
}

/// The prompt must neither talk to a closed pipe for ever, nor shield the process from `kill`.
fn nobody_listens(jdk: &Jdk) {
    let vm = minijvm(jdk, &["--step", "Orchard"]);
    let shell = |script: &str| {
        jdk.command("sh".as_ref())
            .args(["-c", script, "sh"])
            .arg(vm.get_program())
            .args(vm.get_args())
            .run()
    };
    assert_in_order(
        &shell(r#"yes backtrace | "$@" | head -n 1"#).success(),
        &["Stopped"],
    );

    let mut child = minijvm(jdk, &["--step", "Orchard"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (_input, mut output) = (
        child.stdin.take(),
        BufReader::new(child.stdout.take().unwrap()),
    );
    let mut text = Vec::new();
    while !text.ends_with(b"(minijvm)") {
        assert!(output.read_until(b')', &mut text).unwrap() > 0);
    }
    shell(&format!("kill {}", child.id())).success();
    let status = child.wait_timeout(Duration::from_secs(60)).unwrap();
    assert!(status.is_some_and(|status| !status.success()));
}

/// A tmux server of its own, which ends with the test.
struct Terminal(tempfile::TempDir);

impl Terminal {
    fn tmux(&self, jdk: &Jdk) -> Command {
        let mut tmux = jdk.command("tmux".as_ref());
        tmux.args(["-f", "/dev/null", "-S"])
            .arg(self.0.path().join("socket"))
            .env_remove("NO_COLOR");
        tmux
    }

    /// Types the keys, and waits until the screen shows `text` and after it a fresh prompt.
    fn expect(&self, jdk: &Jdk, keys: &[&str], text: &str, ending: &str) {
        self.tmux(jdk).arg("send-keys").args(keys).run().success();
        let mut screen = String::new();
        for _ in 0..1200 {
            screen = self
                .tmux(jdk)
                .args(["capture-pane", "-p", "-J", "-S", "-"])
                .run()
                .success();
            if screen.contains(text) && screen.trim_end().ends_with(ending) {
                return;
            }
            std::thread::sleep(Duration::from_millis(100));
        }
        panic!("`{text}` never appeared:\n{screen}");
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.tmux(support::newest_jdk()).arg("kill-server").run();
    }
}

fn terminal(jdk: &Jdk) {
    const PROMPT: &str = "(minijvm)";
    let (terminal, vm) = (
        Terminal(tempfile::tempdir().unwrap()),
        minijvm(jdk, &["--step", "Busy", "3", "sleep"]),
    );
    let mut start = terminal.tmux(jdk);
    start
        .args(["new-session", "-d", "-x", "120", "-y", "50"])
        .arg(vm.get_program())
        .args(vm.get_args())
        .run()
        .success();
    terminal.expect(jdk, &[], "Busy.main, pc 0", PROMPT);
    terminal.expect(jdk, &["ste", "Tab", "Enter"], "Busy.main, pc 1", PROMPT);
    terminal.expect(jdk, &["Enter"], "Busy.main, pc 2", PROMPT);
    terminal.expect(jdk, &["Up", "Enter"], "Busy.main, pc 3", PROMPT);
    terminal.expect(
        jdk,
        &["break Busy.lam", "Tab", "Enter"],
        "stop at Busy.lambda$main$0",
        PROMPT,
    );
    terminal.expect(
        jdk,
        &["c", "Enter"],
        "[helper] #0 Busy.lambda$main$0",
        PROMPT,
    );
    terminal.expect(jdk, &["c", "Enter"], "result ", "");
    // The program sleeps by now, or is just about to.
    std::thread::sleep(Duration::from_millis(500));
    terminal.expect(jdk, &["C-c"], "Interrupted", PROMPT);
    terminal.expect(jdk, &["print rounds", "Enter"], "\n3", PROMPT);
    assert!(
        terminal
            .tmux(jdk)
            .args(["capture-pane", "-p", "-e"])
            .run()
            .success()
            .contains("\x1b[33m"),
        "no colour"
    );
}
