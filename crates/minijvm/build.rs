//! Makes the executable pose as `libjvm.so`, which the JDK's native libraries link against, and has the
//! linker put the code of start-up together.

use std::path::PathBuf;
use std::{env, fs};

/// Made by `record_start_up_code`. A name that is out of date does no harm.
const START_UP_CODE: &str = include_str!("start_up_code.txt");
/// What a recording misses: the entry point, and locks that are contended only in some runs.
const UNRECORDED: &str = "*crt1.o(.text) *(.text.*parking_lot*)";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-link-arg=-Wl,-soname,libjvm.so");
    // `--make-home` needs the linker's relocations to turn a copy into a real library. They are never loaded.
    println!("cargo::rustc-link-arg-bins=-Wl,--emit-relocs");
    for prefix in ["JVM_", "JNI_", "jio_"] {
        println!("cargo::rustc-link-arg=-Wl,--export-dynamic-symbol={prefix}*");
    }
    if env::var("PROFILE").as_deref() == Ok("release") {
        gather_start_up_code();
    }
}

/// Linux maps 64 KB of a file around each page that is touched. Scattered, the few functions that a
/// short run needs would bring in most of the executable.
fn gather_start_up_code() {
    let sections = |name| format!("*(.text.{name}* .text.unlikely.{name}*)\n");
    let sections: String = START_UP_CODE.lines().map(sections).collect();
    let script = format!(
        "SECTIONS {{ .text.start_up : {{\n{UNRECORDED}\n{sections}}} }} INSERT AFTER .text;\n"
    );
    let path = PathBuf::from(env::var_os("OUT_DIR").expect("set by cargo")).join("start_up.ld");
    fs::write(&path, script).expect("a writable build folder");
    println!("cargo::rustc-link-arg-bins=-T{}", path.display());
}
