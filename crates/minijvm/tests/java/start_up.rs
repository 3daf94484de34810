//! The boot of the module system, on whole JDKs and on images that `jlink` makes.

use std::fs;
use std::path::Path;

use libtest_mimic::Trial;

use crate::support::{self, Jdk, Run, Unit};

/// The classes that hold the JDK's own copy of the module graph.
const JDKS_OWN_GRAPH: &str = "jdk.internal.module.SystemModules$";

fn hello() -> Unit {
    let unit = Unit::new([support::in_project("benches/startup/Hello.java")]);
    support::compile([&unit]);
    unit
}

/// `platform/BootLayer.java` checks the result, which would be the same if the JDK did all the work.
fn the_vm_builds_the_usual_boot_layers(jdk: &Jdk) {
    let hello = hello();
    let is_left_to_the_jdk = |flag: &str| {
        let mut command = jdk.minijvm();
        command.args([flag, "-verbose:class", "-cp"]);
        let loaded = command.arg(hello.classes()).arg("Hello").run().success();
        assert!(loaded.contains("Hello, world!"));
        loaded.contains(JDKS_OWN_GRAPH)
    };
    assert!(!is_left_to_the_jdk("-Xmx8m"));
    assert!(!is_left_to_the_jdk("--gc-stress=100"));
    assert!(!is_left_to_the_jdk("--add-modules=java.se"));
    assert!(!is_left_to_the_jdk(
        "--add-opens=java.base/java.io=ALL-UNNAMED"
    ));
    assert!(is_left_to_the_jdk("--limit-modules=java.base"));
}

/// Links `test-classes/image` with `java.base`, and runs it.
fn a_linked_image_boots(jdk: &Jdk, compression: &str) {
    let folder = tempfile::tempdir().unwrap();
    let tool = |name: &str| {
        let mut command = jdk.command(&jdk.home.join("bin").join(name));
        command.current_dir(&folder);
        command
    };
    tool("javac")
        .args(["-d", "modules", "--module-version", "1.2-beta"])
        .args(["--module", "shop,shop.prices", "--module-source-path"])
        .arg(support::in_project("test-classes/image"))
        .run()
        .success();
    tool("jlink")
        .args(["-p", "modules", "--add-modules", "shop,shop.prices"])
        .args(["--compress", compression, "--output", "image"])
        .run()
        .success();
    let image = Jdk {
        version: jdk.version,
        home: folder.path().join("image"),
    };
    let launch = ["-m", "shop/shop.Main"];
    image.compare(|vm| vm.args(launch)).success();
    let loaded = image.minijvm().arg("-verbose:class").args(launch).run();
    assert!(!loaded.success().contains(JDKS_OWN_GRAPH));
}

fn a_damaged_image_is_refused() {
    let (jdk, home) = (support::newest_jdk(), tempfile::tempdir().unwrap());
    let copy = |name: &str| fs::copy(jdk.home.join(name), home.path().join(name)).unwrap();
    fs::create_dir(home.path().join("lib")).unwrap();
    copy("release");
    copy("lib/libjava.so");
    let hello = hello();
    let header = first_bytes(&jdk.home.join("lib/modules"));
    for (content, cause) in [
        (&b""[..], "it is not a module image"),
        (&header, "it is cut short"),
    ] {
        fs::write(home.path().join("lib/modules"), content).unwrap();
        let mut command = jdk.minijvm();
        command.env("JAVA_HOME", home.path()).arg("-cp");
        let outcome = command.arg(hello.classes()).arg("Hello").run();
        outcome.ensure(outcome.stderr.contains(cause), "the cause is not named");
    }
}

fn first_bytes(path: &Path) -> [u8; 1000] {
    let mut bytes = [0; _];
    std::io::Read::read_exact(&mut fs::File::open(path).unwrap(), &mut bytes).unwrap();
    bytes
}

pub fn tests() -> Vec<Trial> {
    let mut tests = support::test_on_each_jdk(
        "start_up::usual_layers",
        the_vm_builds_the_usual_boot_layers,
    );
    let oldest = &support::jdks()[0];
    for (name, compression) in [("shared_strings", "1"), ("zip", "2")] {
        let body = move || a_linked_image_boots(oldest, compression);
        tests.push(support::test(format!("start_up::image::{name}"), body));
    }
    tests.push(support::test(
        "start_up::image::damaged",
        a_damaged_image_is_refused,
    ));
    tests
}
