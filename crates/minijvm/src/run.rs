//! Wires the VM's crates together and runs the program.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use heap::Heap;
use interpreter::Interpreter;
use jdk::ClassLibrary;
use runtime::Vm;

use crate::call::call;
use crate::dump_fused::dump_fused;
use crate::java_home::Jdk;
use crate::options::{Action, LaunchMode, Options};
use crate::output;

/// Thread pools size themselves by this, and a seed should mean the same on every machine.
const SEEDED_PROCESSORS: usize = 4;

/// Where the program's sources may be, besides `--source-path`.
fn source_places(options: &Options) -> Vec<PathBuf> {
    let file = options
        .arguments
        .first()
        .filter(|_| options.mode == LaunchMode::Source)
        .map(PathBuf::from);
    let folder = file.as_deref().and_then(Path::parent).map(Path::to_owned);
    let class_path = env::split_paths(
        options
            .library
            .property("java.class.path")
            .unwrap_or_default(),
    );
    file.into_iter()
        .chain(folder)
        .chain(class_path)
        .chain([".".into()])
        .collect()
}

/// Boots a VM on `jdk` and does what `options.action` asks of it. Returns only if there can be no VM.
pub fn run(mut options: Options, jdk: Jdk) -> Result<()> {
    jdk::crash::install();
    let places = source_places(&options);
    options.inspect.source_path.extend(places);
    inspect::install(&options.inspect, jdk::describe_deadlock)?;
    if options.inspect.is_seeded() {
        options
            .library
            .active_processor_count
            .get_or_insert(SEEDED_PROCESSORS);
    }
    let Options {
        action,
        mode,
        main,
        method,
        arguments,
        engine,
        vm,
        library,
        heap,
        ..
    } = options;
    let library = ClassLibrary::open(jdk::Config {
        java_home: jdk.home,
        ..library
    })?;
    let (vm, stack_size) = (
        runtime::Options {
            java_version: jdk.version,
            ..vm
        },
        vm.stack_size,
    );
    Vm::create(
        vm,
        Heap::new(&heap)?,
        Box::new(Interpreter::new(engine)),
        Box::new(library),
    )
    .context("cannot reserve memory for the method area")?;
    let stack =
        jdk::new_stack(stack_size).context("cannot reserve the main thread's stack (-Xss)")?;

    jdk::run(stack, |cx| {
        let outcome = match action {
            Action::Call { bench } => call(cx, &main, &method, &arguments, bench)?,
            Action::DumpFused => dump_fused(cx, &main)?,
            _ => Ok(jdk::launcher::run_main(cx, mode, &main, &arguments)?),
        };
        Ok(output::conclude(outcome).into())
    })
}
