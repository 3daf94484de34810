//! Wires the VM's crates together and runs the program.

use std::env;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use heap::Heap;
use interpreter::Interpreter;
use jdk::ClassLibrary;
use runtime::Vm;

use crate::call;
use crate::dump_fused::dump_fused;
use crate::java_home::Jdk;
use crate::options::{Action, LaunchMode, Options};

const DEFAULT_STACK_SIZE: usize = 1 << 20;
/// Thread pools size themselves by this, and a seed should mean the same on every machine.
const SEEDED_PROCESSORS: usize = 4;

/// Where the program's sources may be, besides `--source-path`.
fn source_places(options: &Options) -> Vec<PathBuf> {
    let file = options.arguments.first().filter(|_| options.mode == LaunchMode::Source).map(PathBuf::from);
    let folder = file.as_deref().and_then(Path::parent).map(Path::to_owned);
    let class_path = env::split_paths(options.properties.get("java.class.path").unwrap_or_default());
    file.into_iter().chain(folder).chain(class_path).chain([".".into()]).collect()
}

/// Boots a VM on `jdk` and does what `options.action` asks of it. Returns only if there can be no VM.
pub fn run(mut options: Options, jdk: Jdk) -> Result<ExitCode> {
    jdk::crash::install();
    let places = source_places(&options);
    options.inspect.source_path.extend(places);
    inspect::install(&options.inspect, jdk::describe_deadlock)?;
    let seeded_processors = options.inspect.is_seeded().then_some(SEEDED_PROCESSORS);
    let library = ClassLibrary::open(jdk::Config {
        java_home: jdk.home,
        properties: options.properties.iter().map(|(key, value)| (key.into(), value.into())).collect(),
        vm_arguments: options.vm_arguments,
        boot_class_path: options.boot_class_path,
        assertions: options.assertions,
        disable_explicit_gc: options.disable_explicit_gc,
        heap_dump_on_out_of_memory: options.heap_dump_on_out_of_memory,
        heap_dump_path: options.heap_dump_path,
        exit_on_out_of_memory: options.exit_on_out_of_memory,
        active_processor_count: options.active_processor_count.or(seeded_processors),
        plain_null_messages: options.plain_null_messages,
    })?;
    let stack_size = options.stack_size.unwrap_or(DEFAULT_STACK_SIZE);
    let settings = runtime::Options {
        java_version: jdk.version as u16,
        preview: options.enable_preview,
        verify: options.verify,
        verbose_class: options.verbose_class,
        stack_size,
        max_metaspace: options.max_metaspace_size,
    };
    let engine = Interpreter::new(options.engine);
    Vm::create(settings, Heap::new(&options.heap)?, Box::new(engine), Box::new(library))
        .context("cannot reserve memory for the method area")?;
    let stack = jdk::new_stack(stack_size).context("cannot reserve the main thread's stack (-Xss)")?;

    let Options { action, mode, main, method, arguments, .. } = options;
    jdk::run(stack, |cx| match action {
        Action::Call { bench } => call::call(cx, &main, &method, &arguments, bench),
        Action::DumpFused => dump_fused(cx, &main),
        _ => jdk::launcher::run_main(cx, mode as i32, &main, &arguments).map(|()| 0),
    })
}
