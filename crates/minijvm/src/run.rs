//! Wires the VM's crates together and runs the program.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use heap::Heap;
use interpreter::Interpreter;
use jdk::{ClassLibrary, flags, launcher, queries};
use runtime::{Thread, Throws, Vm, VmStack};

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
    let stack = create_vm(&mut options, &jdk)?;
    let failure = jdk::run(stack, move |cx| {
        let outcome = act(cx, &options, &jdk)?;
        Ok(output::conclude(outcome).into())
    });
    Err(failure).context("cannot start the main thread (-Xss)")
}

/// Makes a VM that has yet to boot, and the VM stack for its first thread. It takes each crate's
/// settings out of `options`.
///
/// All that can be refused comes before the first file is touched.
pub(crate) fn create_vm(options: &mut Options, jdk: &Jdk) -> Result<VmStack> {
    let log = options.heap.log.clone();
    log.check()?;
    let tools = &options.inspect;
    for path in [&tools.trace_file, &tools.trace_html, &tools.profile]
        .into_iter()
        .flatten()
    {
        xlog::check_writable(path).with_context(|| format!("cannot write {}", path.display()))?;
    }
    let heap = Heap::new(&options.heap)?;
    let stack = jdk::new_stack(options.vm.stack_size)
        .context("cannot reserve the main thread's stack (-Xss)")?;

    let places = source_places(options);
    options.inspect.source_path.extend(places);
    if options.inspect.is_seeded() {
        options
            .library
            .active_processor_count
            .get_or_insert(SEEDED_PROCESSORS);
        // A tool's thread would be one that the seed does not decide.
        (
            options.attach.disable_attach,
            options.attach.disable_counters,
        ) = (true, true);
    }
    let library = ClassLibrary::open(jdk::Config {
        java_home: jdk.home.clone(),
        java_version: jdk.version_number().into(),
        ..std::mem::take(&mut options.library)
    })?;
    jdk::crash::install();
    inspect::install(&options.inspect, jdk::describe_deadlock)?;
    attach::install(options.attach);

    let vm = Vm::create(
        runtime::Options {
            java_version: jdk.version,
            ..std::mem::take(&mut options.vm)
        },
        heap,
        Box::new(Interpreter::new(options.engine)),
        Box::new(library),
    )
    .context("cannot reserve memory for the method area")?;
    log.open()?;
    vm.heap.log_start();
    Ok(stack)
}

/// What the thread "main" does. The inner error is the user's.
fn act(cx: &mut Thread, options: &Options, jdk: &Jdk) -> Throws<Result<()>> {
    if let Some(topic) = &options.show_settings {
        queries::show_settings(cx, topic)?;
    }
    if let Err(error) = print_reports(options, jdk) {
        return Ok(Err(error));
    }
    let Options {
        mode,
        main,
        arguments,
        ..
    } = options;
    match &options.action {
        Action::Run if options.dry_run => launcher::check_main(cx, *mode, main)?,
        Action::Run => launcher::run_main(cx, *mode, main, arguments)?,
        Action::Call { bench } => return call(cx, main, &options.method, arguments, *bench),
        Action::DumpFused => return dump_fused(cx, main),
        Action::ListModules => queries::list_modules(cx)?,
        Action::DescribeModule(name) => queries::describe_module(cx, name)?,
        Action::Version(style) => return Ok(jdk.print_version(*style)),
        _ => {}
    }
    Ok(Ok(()))
}

fn print_reports(options: &Options, jdk: &Jdk) -> Result<()> {
    if options.print_given_flags {
        output::print(|out| write!(out, "{}", flags::summary()))?;
    }
    if options.print_flags {
        output::print(|out| write!(out, "{}", flags::table()))?;
    }
    match options.show_version {
        Some(style) => jdk.print_version(style),
        None => Ok(()),
    }
}
