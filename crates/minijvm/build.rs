//! Makes the executable pose as `libjvm.so`, which the JDK's native libraries link against.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-link-arg=-Wl,-soname,libjvm.so");
    // `--make-home` needs the linker's relocations to turn a copy into a real library. They are never loaded.
    println!("cargo::rustc-link-arg-bins=-Wl,--emit-relocs");
    for prefix in ["JVM_", "JNI_", "jio_"] {
        println!("cargo::rustc-link-arg=-Wl,--export-dynamic-symbol={prefix}*");
    }
}
