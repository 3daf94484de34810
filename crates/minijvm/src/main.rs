//! The entry point: does what needs no VM itself, and hands the rest to [`run::run`].

use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use minijvm::command_line::{self, help};
use minijvm::java_home::Jdk;
use minijvm::options::{Action, VersionStyle};
use minijvm::{launch, make_home, run};

fn main() -> ExitCode {
    env_logger::init();
    execute().unwrap_or_else(|error| {
        // A reader such as `head` closes the pipe once it has seen enough, which is no failure.
        if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        // If stderr fails too, only the exit code is left to tell.
        let _ = writeln!(io::stderr(), "error: {error:#}");
        ExitCode::FAILURE
    })
}

fn execute() -> Result<ExitCode> {
    let started_from = make_home::started_from();
    let mut arguments = std::env::args_os().skip(1).collect();
    if let Some(program) = &started_from {
        arguments = program.java_arguments(arguments);
    }
    let mut options = command_line::parse(arguments, |name| std::env::var_os(name))?;
    for notice in &options.notices {
        let _ = writeln!(io::stderr(), "{notice}");
    }
    let find_jdk = || Jdk::find(options.jdk.as_deref(), started_from.as_ref().map(|program| &*program.home));

    match &options.action {
        Action::Help => print(help::summary),
        Action::FullHelp => print(help::full),
        Action::ManPage => print(help::man_page),
        Action::Completions(shell) => print(|out| help::completions(*shell, out)),
        Action::Version(style) => print_version(*style, &find_jdk()?),
        Action::MakeHome(folder) => {
            let home = make_home::make(folder, &find_jdk()?)?;
            print(|out| writeln!(out, "Made {}. To use it, set JAVA_HOME to that folder.", home.display()))
        }
        Action::Dump => {
            for file in [&options.main].into_iter().chain(&options.arguments) {
                launch::with_class_file(Path::new(file), |class| {
                    class
                        .check_format(class.major, true)
                        .with_context(|| format!("{} is malformed", file.display()))?;
                    print(|out| classfile::dump::dump(class, out))
                })?;
            }
            Ok(ExitCode::SUCCESS)
        }
        Action::Run | Action::Call { .. } | Action::DumpFused => {
            let jdk = find_jdk()?;
            if let Some(style) = options.show_version {
                print_version(style, &jdk)?;
            }
            launch::prepare(&mut options, &jdk)?;
            run::run(options, jdk)
        }
    }
}

fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<ExitCode> {
    let mut out = BufWriter::new(io::stdout().lock());
    write(&mut out).and_then(|()| out.flush()).context("cannot write to standard output")?;
    Ok(ExitCode::SUCCESS)
}

fn print_version(style: VersionStyle, jdk: &Jdk) -> Result<ExitCode> {
    let text = jdk.version_text(style);
    match style {
        VersionStyle::Classic => Ok(io::stderr().write_all(text.as_bytes()).map(|()| ExitCode::SUCCESS)?),
        VersionStyle::Modern => print(|out| out.write_all(text.as_bytes())),
    }
}
