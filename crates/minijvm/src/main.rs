//! The entry point: does what needs no VM itself, and hands the rest to [`run::run`].

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use minijvm::command_line::{self, help};
use minijvm::java_home::Jdk;
use minijvm::options::{Action, VersionStyle};
use minijvm::output::{conclude, print, tell};
use minijvm::{launch, make_home, run};

fn main() -> ExitCode {
    env_logger::init();
    conclude(execute()).into()
}

fn execute() -> Result<()> {
    let started_from = make_home::started_from();
    let mut arguments = std::env::args_os().skip(1).collect();
    if let Some(program) = &started_from {
        arguments = program.java_arguments(arguments);
    }
    let mut options = command_line::parse(arguments, |name| std::env::var_os(name))?;
    options.notices.iter().for_each(|notice| tell(notice));
    let find_jdk = || {
        Jdk::find(
            options.jdk.as_deref(),
            started_from.as_ref().map(|program| &*program.home),
        )
    };

    match &options.action {
        Action::Help => print(help::summary),
        Action::FullHelp => print(help::full),
        Action::ManPage => print(help::man_page),
        Action::Completions(shell) => print(|out| help::completions(*shell, out)),
        Action::Version(style) => print_version(*style, &find_jdk()?),
        Action::MakeHome(folder) => {
            let home = make_home::make(folder, &find_jdk()?)?;
            print(|out| {
                writeln!(
                    out,
                    "Made {}. To use it, set JAVA_HOME to that folder.",
                    home.display()
                )
            })
        }
        Action::Dump => [&options.main]
            .into_iter()
            .chain(&options.arguments)
            .try_for_each(|file| {
                launch::with_class_file(Path::new(file), |class| {
                    let format = class.check_format(class.major, true);
                    format.with_context(|| format!("{} is malformed", file.display()))?;
                    print(|out| classfile::dump::dump(class, out))
                })
            }),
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

fn print_version(style: VersionStyle, jdk: &Jdk) -> Result<()> {
    match style {
        VersionStyle::Classic => tell(&jdk.version_text(style)),
        VersionStyle::Modern => print(|out| writeln!(out, "{}", jdk.version_text(style)))?,
    }
    Ok(())
}
