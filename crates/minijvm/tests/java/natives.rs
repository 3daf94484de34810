//! Keeps the list of unimplemented natives true, by reading each JDK's classes and libraries.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use jdk::ClassLibrary;
use libtest_mimic::Trial;
use runtime::Vm;

use crate::support::{self, Jdk, Run};

/// Set to a JDK's folder, it makes the test program print the natives that the VM leaves to C.
/// A process can hold only one VM, so each JDK needs its own.
pub const LIST_FOR: &str = "MINIJVM_LIST_NATIVES";

/// Natives that the interpreter runs as instructions.
const INSTRUCTIONS: [&str; 3] = [
    "jdk.internal.vm.Continuation.enterSpecial",
    "jdk.internal.vm.Continuation.doYield",
    "jdk.internal.vm.Continuation.isPinned0",
];

pub fn tests() -> Vec<Trial> {
    let symbols = support::test_on_each_jdk("natives::every_import_is_exported", |jdk| {
        let exported = symbols(&support::executable(), "--defined-only");
        let imported = libraries(jdk)
            .into_iter()
            .flat_map(|library| symbols(&library, "--undefined-only"));
        let is_missing = |name: &String| {
            (name.starts_with("JVM_") || name.starts_with("jio_")) && !exported.contains(name)
        };
        assert_eq!(imported.filter(is_missing).collect::<Vec<_>>(), [""; 0]);
    });
    let natives = support::test_on_each_jdk(
        "natives::unimplemented_are_listed",
        unimplemented_are_listed,
    );
    symbols.into_iter().chain(natives).collect()
}

fn read(path: &str) -> String {
    fs::read_to_string(support::in_project(path)).unwrap()
}

fn words_after(text: &str, start: &str, end: &str) -> BTreeSet<String> {
    text.split_once(start)
        .unwrap()
        .1
        .split_once(end)
        .unwrap()
        .0
        .split_whitespace()
        .map(String::from)
        .collect()
}

fn stubs() -> BTreeSet<String> {
    words_after(&read("crates/jdk/src/jni/stubs.rs"), "\nstubs! {", "}")
}

fn libraries(jdk: &Jdk) -> Vec<PathBuf> {
    let mut files = support::files_in(&jdk.home.join("lib"));
    files.retain(|file| file.extension().is_some_and(|extension| extension == "so"));
    files
}

fn symbols(file: &Path, kind: &str) -> BTreeSet<String> {
    let listing = Command::new("nm")
        .args(["-D", kind])
        .arg(file)
        .run()
        .success();
    listing
        .lines()
        .filter_map(|line| line.rsplit(' ').next()?.split('@').next())
        .map(String::from)
        .collect()
}

/// The short name of each JNI function of the JDK, and whether it calls a stub.
fn c_functions(jdk: &Jdk) -> BTreeMap<String, bool> {
    let short = |name: &str| {
        name.split("__")
            .next()
            .unwrap()
            .replace("_00024", "$")
            .replace("_1", "_")
    };
    let exports = libraries(jdk)
        .into_iter()
        .flat_map(|library| symbols(&library, "--defined-only"));
    let mut functions: BTreeMap<_, _> = exports.map(|name| (short(&name), false)).collect();
    let stubs = stubs();
    for library in ["libjava.so", "libmanagement.so", "libmanagement_ext.so"] {
        let code = Command::new("objdump")
            .arg("-d")
            .arg(jdk.home.join("lib").join(library))
            .run()
            .success();
        for function in code.split("\n\n") {
            let mut names = function
                .split('<')
                .skip(1)
                .map(|rest| rest.split(['@', '>']).next().unwrap());
            let Some(name) = names.next() else { continue };
            let calls_stub = names.any(|callee| {
                callee
                    .strip_prefix("JVM_")
                    .is_some_and(|name| stubs.contains(name))
            });
            // All but the operating-system bean's need the table of `JVM_GetManagement`.
            let needs_table = library != "libjava.so"
                && !name.contains("OperatingSystemImpl")
                && !name.contains("Processors");
            *functions.entry(short(name)).or_default() |= calls_stub || needs_table;
        }
    }
    functions
}

fn unimplemented_are_listed(jdk: &Jdk) {
    let functions = c_functions(jdk);
    let left_to_c = Command::new(env::current_exe().unwrap())
        .env(LIST_FOR, &jdk.home)
        .run()
        .success();
    let in_c =
        |method: &str| functions.get(&format!("Java_{}", method.replace('.', "_"))) == Some(&false);
    let is_unimplemented = |method: &&str| {
        let registration = format!("{}.registerNatives", method.rsplit_once('.').unwrap().0);
        let is_registered = in_c(&registration) && left_to_c.contains(&registration);
        !(in_c(method) || is_registered || INSTRUCTIONS.contains(method))
    };
    let unimplemented: BTreeSet<_> = left_to_c
        .lines()
        .filter(is_unimplemented)
        .map(String::from)
        .collect();

    let mut listed = BTreeSet::new();
    for row in include_str!("unimplemented_natives.txt").lines() {
        let words: Vec<_> = row.split(' ').collect();
        let [class, versions, methods @ ..] = &words[..] else {
            continue;
        };
        if *class == "#" || !versions.contains(&jdk.version.to_string()) {
            continue;
        }
        if methods == ["*"] {
            let all = unimplemented.iter().filter(|name| name.starts_with(class));
            listed.extend(all.cloned());
        } else {
            listed.extend(methods.iter().map(|method| format!("{class}.{method}")));
        }
    }
    let (missing, stale) = (&unimplemented - &listed, &listed - &unimplemented);
    assert!(
        missing.is_empty() && stale.is_empty(),
        "add to unimplemented_natives.txt: {missing:#?}\nremove: {stale:#?}"
    );
}

pub fn print_those_left_to_c(home: &Path) -> ! {
    let jdk = support::jdks().iter().find(|jdk| jdk.home == home).unwrap();
    let library = ClassLibrary::open(jdk::Config {
        java_home: home.into(),
        ..Default::default()
    })
    .unwrap();
    let options = runtime::Options {
        java_version: jdk.version as u16,
        verify: runtime::Verify::None,
        ..Default::default()
    };
    let (heap, engine) = (
        heap::Heap::new(&Default::default()).unwrap(),
        interpreter::Interpreter::new(Default::default()),
    );
    let vm = Vm::create(options, heap, Box::new(engine), Box::new(library)).unwrap();
    let image = Command::new(home.join("bin/jimage"))
        .arg("list")
        .arg(home.join("lib/modules"))
        .run()
        .success();
    ::attach::install(::attach::Config::default());
    let failure = jdk::run(jdk::new_stack(1 << 20).unwrap(), move |cx| {
        for module in ["java.base", "java.management", "jdk.management"] {
            let files = words_after(&image, &format!("Module: {module}\n"), "Module:");
            for name in files
                .iter()
                .filter_map(|file| file.strip_suffix(".class"))
                .filter(|name| *name != "module-info")
            {
                let class = vm.boot_loader.load_class(cx, name)?;
                let natives = class
                    .methods()
                    .iter()
                    .filter(|method| method.is_native() && !method.is_signature_polymorphic());
                natives
                    .filter(|method| !ClassLibrary::supplies(method))
                    .for_each(|method| println!("{method}"));
            }
        }
        Ok(0)
    });
    panic!("{failure}")
}
