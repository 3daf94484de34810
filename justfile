set positional-arguments

target := env("CARGO_TARGET_DIR", justfile_directory() / "target")
minijvm := target / "release/minijvm"

[private]
default:
    @just --list --unsorted

[private]
build:
    cargo build --release --locked

# Run a program, or the demo
[no-cd]
run *args: build
    [ $# -gt 0 ] || set -- {{ quote(justfile_directory() / "test-classes/Demo.java") }}; {{ quote(minijvm) }} "$@"

# Run a program, or the demo, printing each of its bytecodes
[no-cd]
trace *args: build
    #!/bin/sh -e
    if [ $# -eq 0 ]; then
        # Compiled with -g, so that the trace has the variables' names.
        "${JAVA_HOME:+$JAVA_HOME/bin/}javac" -g -d {{ quote(target / "demo") }} {{ quote(justfile_directory() / "test-classes/Demo.java") }}
        set -- {{ quote(target / "demo/Demo.class") }}
    fi
    {{ quote(minijvm) }} --trace "$@"

# Run the tests, or those whose names hold a word
test *args:
    cargo test "$@"

# Check formatting, and lint the Rust, shell, Java and JavaScript code
lint:
    .ci/lint

# Time the three engines beside HotSpot: all kernels, one kernel or group, or your own .java or .class file
bench *args:
    BENCH_FROM={{ quote(invocation_directory()) }} cargo bench --quiet -p minijvm --bench table -- "$@"

# Pack the executable, man page, completions and docs into target/dist
dist:
    .ci/dist
