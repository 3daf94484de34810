//! Java agents, a native agent and a debugger work on the programs in `test-classes/agents`, with what
//! they find on HotSpot as the right answer. The debugger stays on the loopback address.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use libtest_mimic::Trial;

use crate::support::{self, Jdk, Run, Unit};

type Test = fn(&Jdk, &Path);

pub fn tests() -> Vec<Trial> {
    let on_each_jdk: [(&str, Test); _] = [
        ("agents::transforms", transforms),
        ("agents::redefinitions", redefinitions),
        ("agents::late", late),
        ("agents::native", native),
        ("agents::debugger", debugger),
        ("agents::jshell", jshell),
    ];
    let in_folder = |test: Test, jdk: &Jdk| test(jdk, tempfile::tempdir().unwrap().path());
    let mut tests: Vec<_> = on_each_jdk
        .into_iter()
        .flat_map(|(name, test)| support::test_on_each_jdk(name, move |jdk| in_folder(test, jdk)))
        .collect();
    tests.push(support::test("agents::refusals", move || {
        in_folder(refusals, support::newest_jdk())
    }));
    // Debian's versions of these cannot read the class files of later JDKs.
    let oldest = &support::jdks()[0];
    let with_packages: [(&str, Test); _] =
        [("agents::jacoco", jacoco), ("agents::mockito", mockito)];
    let is_installed = JACOCO
        .iter()
        .chain(&MOCKITO)
        .all(|it| debian_jar(it).exists());
    let can_run = oldest.version == 17 && (is_installed || support::is_ci());
    tests.extend(with_packages.map(|(name, test)| {
        support::test(name, move || in_folder(test, oldest)).with_ignored_flag(!can_run)
    }));
    tests
}

fn source(name: &str) -> PathBuf {
    support::in_project("test-classes/agents").join(name)
}

fn classes() -> PathBuf {
    Unit::new(support::java_files_in("agents")).classes()
}

/// Writes `agent.jar` into `folder`, with these lines in its manifest and these of [`classes`].
fn make_jar(jdk: &Jdk, folder: &Path, manifest: &str, contents: &[&str]) {
    let abilities = "Can-Redefine-Classes: true\nCan-Retransform-Classes: true\n";
    fs::write(folder.join("manifest"), format!("{abilities}{manifest}\n")).unwrap();
    let mut jar = jdk.command(&jdk.home.join("bin/jar"));
    jar.current_dir(folder)
        .args(["-cfm", "agent.jar", "manifest"]);
    for content in contents {
        jar.arg("-C").arg(classes()).arg(content);
    }
    jar.run().success();
}

/// Runs both VMs in `folder`, with [`classes`] as the class path.
fn compare(jdk: &Jdk, folder: &Path, line: &str) {
    let expected = jdk.compare(|vm| in_folder(vm, folder, line));
    expected.ensure(expected.status.success(), "it fails on HotSpot");
}

fn in_folder<'a>(vm: &'a mut Command, folder: &Path, line: &str) -> &'a mut Command {
    vm.current_dir(folder).env("CLASSPATH", classes());
    vm.args(line.split(' '))
}

fn transforms(jdk: &Jdk, folder: &Path) {
    make_jar(jdk, folder, "Premain-Class: Rewriter", &[]);
    // HotSpot's compilers keep their intrinsic for a method that has been changed.
    compare(jdk, folder, "-Xint -javaagent:agent.jar=a=b Transforms");
}

fn redefinitions(jdk: &Jdk, folder: &Path) {
    make_jar(jdk, folder, "Premain-Class: Rewriter", &[]);
    compare(jdk, folder, "-javaagent:agent.jar Redefinitions");
}

fn late(jdk: &Jdk, folder: &Path) {
    let manifest = "Agent-Class: Rewriter\nLauncher-Agent-Class: Rewriter\nMain-Class: Attaches";
    make_jar(jdk, folder, manifest, &["Attaches$Shadowed.class"]);
    let attaches = "-Djdk.attach.allowAttachSelf Attaches agent.jar";
    compare(jdk, folder, attaches);
    let line = format!("-XX:-EnableDynamicAgentLoading {attaches}");
    let refused = in_folder(&mut jdk.minijvm(), folder, &line).run();
    let is_told = refused
        .stderr
        .contains("Dynamic agent loading is not enabled");
    refused.ensure(is_told && !refused.status.success(), "it must be refused");

    fs::rename(folder.join("agent.jar"), folder.join("boot.jar")).unwrap();
    make_jar(jdk, folder, manifest, &["."]);
    compare(jdk, folder, "-jar agent.jar boot.jar");
}

fn build_probe(jdk: &Jdk, folder: &Path) -> String {
    let library = folder.join("libprobe.so");
    let mut cc = crate::jni::cc(jdk, "agents/probe.c");
    cc.args(["-shared", "-fPIC", "-o"]).arg(&library);
    cc.run().success();
    library.display().to_string()
}

fn native(jdk: &Jdk, folder: &Path) {
    let library = build_probe(jdk, folder);
    let flags = "-Dprobed=no --enable-native-access=ALL-UNNAMED";
    let line = format!("-agentpath:{library}=all {flags} Probed {library}");
    compare(jdk, folder, &line);
}

fn refusals(jdk: &Jdk, folder: &Path) {
    let library = build_probe(jdk, folder);
    let run = |flag: &str| {
        in_folder(
            &mut jdk.minijvm(),
            folder,
            &format!("{flag} --dry-run Probed"),
        )
        .run()
    };
    let greedy = run(&format!("-agentpath:{library}=greedy")).success();
    let refusals = "AddCapabilities: JVMTI_ERROR_NOT_AVAILABLE\n\
                    SetEventNotificationMode: JVMTI_ERROR_MUST_POSSESS_CAPABILITY\n";
    assert!(greedy.contains(refusals), "{greedy}");
    for (flag, complaint) in [
        (
            &*format!("-agentpath:{library}=fail"),
            "failed Agent_OnLoad",
        ),
        ("-agentlib:absent", "Could not find agent library absent"),
        ("-Xrunzip:x", "Could not find Agent_OnLoad function"),
        ("-javaagent:absent.jar", "JAR manifest missing : absent.jar"),
    ] {
        let outcome = run(flag);
        let is_told = outcome.stderr.contains(complaint);
        outcome.ensure(is_told && outcome.status.code() == Some(1), complaint);
    }
}

fn debugger(jdk: &Jdk, folder: &Path) {
    let debug = |vm: Command| {
        let mut debugger = jdk.hotspot();
        in_folder(&mut debugger, folder, "-XX:TieredStopAtLevel=1 Debugger");
        debugger
            .arg(source("Till.java"))
            .arg(vm.get_program())
            .run()
    };
    let expected = debug(jdk.hotspot());
    expected.ensure(expected.stdout.ends_with("exit 3\n"), "it fails on HotSpot");
    debug(jdk.minijvm()).assert_same_as(&expected);
}

/// The shell drives a second VM as a debugger does, and redefines a class to replace a method.
fn jshell(jdk: &Jdk, folder: &Path) {
    let home = folder.join("home");
    jdk.minijvm().arg("--make-home").arg(&home).run().success();
    let typed = "int f(int n) { return 6 * n; }\nint g() { return f(6); }\nint f(int n) { return 7 * n; }\n\
                 System.out.println(g() + \" \" + System.getProperty(\"java.vm.name\"))\n/exit\n";
    fs::write(folder.join("typed.jsh"), typed).unwrap();
    let mut shell = jdk.command(&home.join("bin/jshell"));
    shell.current_dir(folder);
    shell.args([
        "-J-Djava.util.prefs.userRoot=.",
        "--no-startup",
        "typed.jsh",
    ]);
    assert_eq!(shell.run().success(), "42 minijvm 64-Bit VM\n");
}

const JACOCO: [&str; 6] = [
    "org.jacoco.agent.rt",
    "org.jacoco.core",
    "asm",
    "asm-commons",
    "asm-tree",
    "asm-analysis",
];
const MOCKITO: [&str; 7] = [
    "mockito-core",
    "byte-buddy",
    "byte-buddy-dep",
    "byte-buddy-agent",
    "objenesis",
    "asm",
    "asm-commons",
];

fn debian_jar(name: &str) -> PathBuf {
    format!("/usr/share/java/{name}.jar").into()
}

/// Compiles a program in `libraries`, and returns its class path.
fn with_libraries(program: &str, jars: &[&str]) -> String {
    let jars = jars
        .iter()
        .map(|name| debian_jar(name).display().to_string());
    let unit = Unit {
        class_path: jars.collect::<Vec<_>>().join(":"),
        release: 8,
        ..Unit::new([source("libraries").join(program)])
    };
    format!(".:{}:{}", unit.classes().display(), unit.class_path)
}

fn jacoco(jdk: &Jdk, folder: &Path) {
    make_jar(
        jdk,
        folder,
        "Premain-Class: org.jacoco.agent.rt.internal.PreMain",
        &[],
    );
    let path = with_libraries("Coverage.java", &JACOCO);
    let agent = "-javaagent:agent.jar=includes=*Grade,output=none";
    jdk.compare(|vm| {
        vm.current_dir(folder)
            .args([agent, "-cp", &path, "Coverage"])
    });
}

fn mockito(jdk: &Jdk, folder: &Path) {
    let extensions = folder.join("mockito-extensions");
    fs::create_dir(&extensions).unwrap();
    fs::write(
        extensions.join("org.mockito.plugins.MockMaker"),
        "mock-maker-inline",
    )
    .unwrap();
    let path = with_libraries("Mocks.java", &MOCKITO);
    let flag = "-Dnet.bytebuddy.experimental=true";
    jdk.compare(|vm| vm.current_dir(folder).args([flag, "-cp", &path, "Mocks"]));
}
