//! Wires the VM's crates together and runs the program.

use std::env;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result};
use heap::Heap;
use interpreter::Interpreter;
use jdk::files::Jar;
use jdk::{ClassLibrary, flags, launcher, queries};
use runtime::{Thread, Throws, Vm, VmStack};

use crate::call::call;
use crate::dump_code::dump_code;
use crate::java_home::Jdk;
use crate::options::{Action, LaunchMode, Options};
use crate::output;
use crate::preloading::Preloading;

/// Thread pools size themselves by this, and a seed should mean the same on every machine.
const SEEDED_PROCESSORS: usize = 4;

/// Where the program's sources may be, besides `--source-path`.
fn source_places(options: &Options) -> Vec<PathBuf> {
    let file = match options.mode {
        LaunchMode::Source => options.arguments.first().map(PathBuf::from),
        _ => None,
    };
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

/// Reads a file such as `java/util/List.java`, up to a size, from the JDK's `src.zip`. That has a
/// folder for each module.
fn library_sources(jdk: &Jdk) -> impl Fn(&str, u64) -> Option<Vec<u8>> + use<> {
    let path = jdk.home.join("lib/src.zip");
    let archive = LazyLock::new(move || Jar::open(File::open(path).ok()?, |_| true).ok());
    move |name, limit| {
        let archive = archive.as_ref()?;
        let is_meant =
            |entry: &&[u8]| entry.splitn(2, |byte| *byte == b'/').last() == Some(name.as_bytes());
        archive.read(archive.names().find(is_meant)?, limit).ok()?
    }
}

/// Boots a VM on `jdk` and does what `options.action` asks of it. Returns only if there is to be no VM,
/// or can be none.
pub fn run(mut options: Options, jdk: Jdk) -> Result<()> {
    if options.action == (Action::Call { bench: true }) && options.bench.assignment.is_none() {
        return crate::bench::compare(&options);
    }
    let preloading = Preloading::of(&options, &jdk);
    let stack = create_vm(&mut options, &jdk)?;
    if let Some(preloading) = preloading {
        preloading.start();
    }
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
        names_source_variables: options.inspect.shows_variables(),
        java_version: jdk.version_number().into(),
        compilation: options.compilation(),
        ..std::mem::take(&mut options.library)
    })?;
    jdk::crash::install();
    inspect::install(
        &options.inspect,
        jdk::describe_deadlock,
        Box::new(library_sources(jdk)),
    )?;
    jvmti::install(options.agents.clone());
    attach::AGENT_LOADER.get_or_init(|| load_agent);
    attach::install(options.attach);

    let settings = options.engine_settings();
    let vm = Vm::create(
        runtime::Options {
            java_version: jdk.version,
            ..std::mem::take(&mut options.vm)
        },
        heap,
        Box::new(Interpreter::new(settings)),
        Box::new(library),
    )
    .context("cannot reserve memory for the method area")?;
    log.open()?;
    vm.heap.log_start();
    Ok(stack)
}

fn load_agent(cx: &mut Thread, request: &attach::AgentRequest) -> Result<i32, String> {
    let agent = jvmti::Agent {
        library: request.library.into(),
        is_path: request.is_path,
        options: Some(request.options.into()),
    };
    jvmti::load_into_running_vm(cx, &agent)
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
        Action::Call { .. } => {
            return call(
                cx,
                main,
                &options.method,
                arguments,
                options.bench.assignment.as_ref(),
            );
        }
        Action::DumpCode(stage) => return dump_code(cx, main, *stage),
        Action::ListModules => queries::list_modules(cx)?,
        Action::DescribeModule(name) => queries::describe_module(cx, name)?,
        Action::Version(style) => return Ok(jdk.print_version(*style, options.execution_mode())),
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
        Some(style) => jdk.print_version(style, options.execution_mode()),
        None => Ok(()),
    }
}
