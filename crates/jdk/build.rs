//! Compiles the C-variadic functions, which stable Rust cannot define.

fn main() {
    let source = "src/jni/variadic.c";
    println!("cargo::rerun-if-changed={source}");
    cc::Build::new()
        .file(source)
        .link_lib_modifier("+whole-archive")
        .compile("variadic");
}
