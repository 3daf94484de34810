//! A home from `--make-home`: its tools, its upgrade, and the `libjvm.so` that a C program embeds.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use libtest_mimic::Trial;

use crate::attach::Target;
use crate::support::{self, Jdk, Run, Unit};

type Test = fn(&Jdk, &Path);

pub fn tests() -> Vec<Trial> {
    let in_folder = |test: Test, jdk: &Jdk| {
        let folder = tempfile::tempdir().unwrap();
        test(jdk, &folder.path().canonicalize().unwrap());
    };
    let on_each_jdk: [(&str, Test); _] = [("home::tools", tools), ("home::embedding", embedding)];
    let mut tests: Vec<_> = on_each_jdk
        .into_iter()
        .flat_map(|(name, test)| support::test_on_each_jdk(name, move |jdk| in_folder(test, jdk)))
        .collect();
    tests.push(support::test("home::upgrade", move || {
        in_folder(upgrade, support::newest_jdk())
    }));
    tests
}

fn make(jdk: &Jdk, folder: &Path) -> PathBuf {
    let home = folder.join("my home");
    let outcome = jdk.minijvm().arg("--make-home").arg(&home).run();
    outcome.ensure(
        outcome.status.success() && outcome.stderr.is_empty(),
        "it was not made whole",
    );
    home
}

fn tools(jdk: &Jdk, folder: &Path) {
    let home = make(jdk, folder);
    let tool = |name: &str| {
        let mut command = jdk.command(&home.join("bin").join(name));
        command.current_dir(folder).env("JAVA_HOME", "none");
        command
    };
    // A home can renew itself.
    tool("java").arg("--make-home").arg(&home).run().success();
    assert_eq!(
        home.join("lib/modules").read_link().unwrap(),
        jdk.home.join("lib/modules")
    );

    let child = support::in_project("test-classes/launcher/app/Child.java");
    tool("javac")
        .args(["-J-Xmx256m", "-d", "out"])
        .arg(child)
        .run()
        .success();
    let both_vms = tool("java")
        .args(["-cp", "out", "app.Child"])
        .run()
        .success();
    assert_eq!(both_vms, format!("true {}\n", home.display()).repeat(2));

    let target = Target::start(tool("java"), "Idle");
    target.await_counter_file();
    let listed = tool("jps").run().success();
    assert!(
        listed.contains(&format!("{} Idle\n", target.id())),
        "{listed}"
    );
    let version = tool("jcmd")
        .args([&target.id(), "VM.version"])
        .run()
        .success();
    assert!(version.contains("minijvm"), "{version}");
}

/// Every file under `folder` with its content, and every link with its target.
fn snapshot(folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let entry = |path: PathBuf| match path.read_link() {
        Ok(target) => vec![(path, target.into_os_string().into_encoded_bytes())],
        Err(_) if path.is_dir() => snapshot(&path),
        Err(_) => vec![(path.clone(), fs::read(path).unwrap())],
    };
    support::files_in(folder)
        .into_iter()
        .flat_map(entry)
        .collect()
}

/// A home of version 1 has `lib` as a link into the JDK, which here is a stand-in that may be damaged.
fn upgrade(jdk: &Jdk, folder: &Path) {
    let (real, home) = (folder.join("real"), folder.join("home"));
    for part in ["lib/server", "lib/client", "bin"] {
        fs::create_dir_all(real.join(part)).unwrap();
    }
    for file in [
        "lib/server/libjvm.so",
        "lib/client/libjvm.so",
        "bin/java",
        "bin/javac",
        "bin/jcmd",
    ] {
        fs::write(real.join(file), "HotSpot").unwrap();
    }
    for part in ["release", "conf", "lib/modules", "lib/libjava.so"] {
        symlink(jdk.home.join(part), real.join(part)).unwrap();
    }
    let before = snapshot(&real);

    fs::create_dir_all(home.join("bin")).unwrap();
    fs::write(
        home.join("minijvm-home"),
        real.as_os_str().as_encoded_bytes(),
    )
    .unwrap();
    fs::write(home.join("bin/javac"), "an earlier minijvm").unwrap();
    fs::write(home.join("notes"), "the user's").unwrap();
    for part in ["release", "conf", "lib", "bin/java"] {
        symlink(real.join(part), home.join(part)).unwrap();
    }
    symlink(real.join("bin/java"), home.join("bin/.draft")).unwrap();
    let run =
        |mut vm: std::process::Command| vm.arg("--jdk").arg(&home).arg("--version").run().success();
    assert!(
        run(jdk.minijvm()).contains("minijvm"),
        "a home of version 1 still serves as a JDK"
    );

    for _ in 0..2 {
        jdk.minijvm()
            .arg("--jdk")
            .arg(&home)
            .arg("--make-home")
            .arg(&home)
            .run()
            .success();
        assert!(snapshot(&real) == before, "the JDK has been written to");
    }
    for file in ["bin/java", "bin/javac", "bin/jcmd", "lib/server/libjvm.so"] {
        assert!(
            fs::read(home.join(file)).unwrap().starts_with(b"\x7fELF"),
            "{file}"
        );
    }
    assert!(!home.join("lib/client").exists() && home.join("notes").exists());
    assert!(run(jdk.command(&home.join("bin/java"))).contains("minijvm"));
}

fn embedding(jdk: &Jdk, folder: &Path) {
    let home = make(jdk, folder);
    symlink(
        Unit::new(support::java_files_in("embedding")).classes(),
        folder.join("classes"),
    )
    .unwrap();
    let mut cc = crate::jni::cc(jdk, "embedding/host.c");
    cc.current_dir(folder)
        .args(["-pthread", "-o", "host"])
        .run()
        .success();
    let host = |home: &Path, how: &str| {
        let mut host = jdk.command(&folder.join("host"));
        host.current_dir(folder)
            .arg(home.join("lib/server/libjvm.so"))
            .arg(how)
            .run()
    };
    let expected = host(&jdk.home, "live");
    expected.ensure(
        expected.stdout.ends_with("hook\ndestroyed: 0\nafter: 0\n"),
        "it fails on HotSpot",
    );
    host(&home, "live").assert_same_as(&expected);
    assert_eq!(
        host(&home, "fail").success(),
        "unknown flag: -6\nno addresses: -4\ncreated: 0\nminijvm\n"
    );
}
