//! The stepper, through a pipe and on a terminal.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Duration;

use libtest_mimic::Trial;
use wait_timeout::ChildExt;

use super::{assert_in_order, minijvm, needing, test};
use crate::support::{self, Jdk, Run};

pub fn tests() -> Vec<Trial> {
    let mut tests = vec![
        test("stepper::moving", moving),
        test("stepper::points", points),
        test("stepper::memory", memory),
        test("stepper::mistakes", mistakes),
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
                "{kind=\"Gala\", apples=0L, next=Orchard$Tree# … {kind=\"Fuji\"",
            ),
            (
                "heap",
                "Eden … Survivor … Old … TLABs, in Eden main … holes",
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
        ("print all", all),
        ("print markup", r"\u001b[2J"),
    ];
    assert!(!converse(jdk, &["Shelves"], &script).contains('\x1b'));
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
