//! The JDK's own tools, running on HotSpot, look into a minijvm. JMX stays on the loopback address.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use libtest_mimic::Trial;

use crate::support::{self, Jdk, Outcome, Run, Unit};

pub fn tests() -> Vec<Trial> {
    let on_each_jdk: [(_, fn(&Jdk)); _] = [("attach::tools", tools), ("attach::jmx", jmx)];
    let once: [(_, fn(&Jdk)); _] = [
        ("attach::full_heap", full_heap),
        ("attach::disabled", disabled),
        ("attach::blocked_signal", blocked_signal),
    ];
    let on_each_jdk = on_each_jdk
        .into_iter()
        .flat_map(|(name, body)| support::test_on_each_jdk(name, body));
    let once = once.map(|(name, body)| support::test(name, move || body(support::newest_jdk())));
    on_each_jdk.chain(once).collect()
}

fn classes() -> PathBuf {
    Unit::new(support::java_files_in("attach")).classes()
}

/// A running `Idle`, which ends when this is dropped.
pub struct Target(Child);

impl Target {
    pub fn start(mut vm: Command, line: &str) -> Target {
        vm.arg("-cp").arg(classes()).args(line.split(' '));
        let mut child = vm
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut said = String::new();
        BufReader::new(child.stdout.as_mut().unwrap())
            .read_line(&mut said)
            .unwrap();
        assert_eq!(said, "ready\n");
        Target(child)
    }

    pub fn id(&self) -> String {
        self.0.id().to_string()
    }

    fn socket(&self) -> PathBuf {
        format!("/tmp/.java_pid{}", self.id()).into()
    }

    fn counter_file(&self) -> Option<PathBuf> {
        let mut folders = support::files_in("/tmp".as_ref());
        folders.retain(|folder| folder.to_string_lossy().starts_with("/tmp/hsperfdata_"));
        folders
            .iter()
            .map(|folder| folder.join(self.id()))
            .find(|file| file.exists())
    }

    /// The VM makes the file once it has run for a moment.
    pub fn await_counter_file(&self) -> PathBuf {
        eventually("a file of counters", || self.counter_file())
    }

    fn has_network_socket(&self) -> bool {
        let tables =
            ["tcp", "tcp6"].map(|table| fs::read_to_string(Path::new("/proc/net").join(table)));
        let tables: String = tables.into_iter().flatten().collect();
        support::files_in(format!("/proc/{}/fd", self.id()).as_ref())
            .iter()
            .any(|descriptor| {
                let target = descriptor
                    .read_link()
                    .unwrap_or_default()
                    .display()
                    .to_string();
                let inode = target
                    .strip_prefix("socket:[")
                    .map(|rest| rest.replace(']', " "));
                inode.is_some_and(|inode| tables.contains(&format!(" {inode}")))
            })
    }
}

impl Drop for Target {
    fn drop(&mut self) {
        // Waiting closes the program's input.
        _ = self.0.wait();
    }
}

fn eventually<T>(what: &str, look: impl Fn() -> Option<T>) -> T {
    for _ in 0..6000 {
        if let Some(found) = look() {
            return found;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    panic!("the VM has not made {what}");
}

fn tool(jdk: &Jdk, name: &str, line: &str) -> Outcome {
    let mut tool = jdk.command(&jdk.home.join("bin").join(name));
    tool.args(["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC"])
        .args(line.split(' '))
        .run()
}

#[track_caller]
fn assert_has(text: &str, wanted: &[&str]) {
    let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
    for wanted in wanted {
        assert!(words.contains(wanted), "no {wanted:?} in {text:.3000}");
    }
}

fn tools(jdk: &Jdk) {
    let folder = tempfile::tempdir().unwrap();
    let target = Target::start(jdk.minijvm(), "-Xmx64m -Dshift=late Idle");
    let (id, files) = (target.id(), [target.await_counter_file(), target.socket()]);
    assert!(!files[1].exists(), "no tool has asked for the socket yet");

    assert_has(
        &tool(jdk, "jps", "-v").success(),
        &[&format!("{id} Idle -Xmx64m -Dshift=late")],
    );
    assert_has(
        &tool(jdk, "jstack", &format!("-l {id}")).success(),
        &[
            "at Idle.main(Idle.java:",
            "Locked ownable synchronizers: - <0x",
        ],
    );
    let (script, dump) = (folder.path().join("script"), folder.path().join("a dump"));
    let commands = "VM.version\nVM.flags\nVM.system_properties\nVM.uptime\nVM.command_line\nGC.run\n\
                    GC.heap_info\nGC.class_histogram\nhelp\nhelp GC.heap_dump\n";
    fs::write(
        &script,
        format!("{commands}GC.heap_dump '{}'\n", dump.display()),
    )
    .unwrap();
    assert_has(
        &tool(jdk, "jcmd", &format!("{id} -f {}", script.display())).success(),
        &[
            &format!("JDK {}", jdk.version),
            "-XX:MaxHeapSize=67108864",
            "shift=late",
            "java_command: Idle",
            "tenured generation total",
            " 1234 9872 Idle$Ticket ",
            "Thread.print",
            "GC.heap_dump [options] <filename>",
            "Heap dump file created",
        ],
    );
    assert!(fs::read(dump).unwrap().starts_with(b"JAVA PROFILE"));
    let refused = tool(jdk, "jcmd", &format!("{id} VM.flags -x"));
    refused.ensure(
        refused.stderr.contains("Unknown argument '-x'"),
        "the mistake is not named",
    );

    // The three commands above that collect have each run a full collection.
    let statistics = tool(jdk, "jstat", &format!("-gc {id} 200 2")).success();
    let rows: Vec<Vec<_>> = statistics
        .lines()
        .map(|row| row.split_whitespace().collect())
        .collect();
    let column = rows[0].iter().position(|name| *name == "FGC").unwrap();
    assert_eq!(rows[2][column], "3", "{statistics}");

    assert!(!target.has_network_socket());
    for file in &files {
        assert_eq!(file.metadata().unwrap().mode() & 0o777, 0o600);
    }
    drop(target);
    assert!(!files.iter().any(|file| file.exists()));
}

fn jmx(jdk: &Jdk) {
    const ANSWERS: &str = "minijvm 64-Bit VM\ntrue\nfalse\ntrue\n";
    let client = |target: &str| {
        let mut client = jdk.hotspot();
        client
            .args(["-XX:TieredStopAtLevel=1", "-cp"])
            .arg(classes());
        client.args(["Client", target]).run().success()
    };
    let common = "-Djava.rmi.server.hostname=127.0.0.1 -Dshift=late Idle";
    let local = Target::start(jdk.minijvm(), common);
    assert_eq!(client(&local.id()), format!("late\nIdle\n{ANSWERS}"));

    let properties = [
        "port=0",
        "host=127.0.0.1",
        "authenticate=false",
        "ssl=false",
    ]
    .map(|setting| format!("-Dcom.sun.management.jmxremote.{setting} "));
    let remote = Target::start(jdk.minijvm(), &(properties.concat() + common));
    assert!(remote.has_network_socket());
    // The agent tells of the port that it was given in a counter.
    let address = eventually("the address known", || {
        let counters = fs::read(remote.await_counter_file()).unwrap();
        let is_address = |text: &&str| text.starts_with("service:jmx:rmi:///jndi/rmi://127.0.0.1:");
        String::from_utf8_lossy(&counters)
            .split('\0')
            .find(is_address)
            .map(String::from)
    });
    assert_eq!(client(&address), ANSWERS);
}

fn full_heap(jdk: &Jdk) {
    let target = Target::start(jdk.minijvm(), "-Xmx8m Idle fill");
    let histogram = tool(jdk, "jmap", &format!("-histo {}", target.id())).success();
    assert_has(
        &histogram,
        &["[Ljava.lang.Object;", " 1234 9872 Idle$Ticket "],
    );
}

/// A process that HotSpot starts inherits a blocked `SIGQUIT`, by which tools ask for the socket.
fn blocked_signal(jdk: &Jdk) {
    let mut vm = jdk.command("env".as_ref());
    vm.arg("--block-signal=QUIT").arg(support::executable());
    let target = Target::start(vm, "Idle");
    let version = tool(jdk, "jcmd", &format!("{} VM.version", target.id())).success();
    assert!(version.contains("minijvm"), "{version}");
}

fn disabled(jdk: &Jdk) {
    let target = Target::start(
        jdk.minijvm(),
        "-XX:+DisableAttachMechanism -XX:+StartAttachListener Idle",
    );
    target.await_counter_file();
    let refused = tool(jdk, "jcmd", &format!("{} VM.uptime", target.id()));
    refused.ensure(
        refused.stderr.contains("does not support the attach"),
        "it attached",
    );
    assert!(!target.socket().exists());
}
