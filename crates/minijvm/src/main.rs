//! The entry point: does what needs no VM itself, and hands the rest to [`run::run`].

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use minijvm::command_line::{self, help};
use minijvm::java_home::Jdk;
use minijvm::options::{Action, Options};
use minijvm::output::{conclude, print, tell};
use minijvm::{launch, make_home, run};

fn main() -> ExitCode {
    env_logger::init();
    conclude(execute()).into()
}

fn execute() -> Result<()> {
    let started_from = make_home::started_from();
    let mut arguments: Vec<_> = std::env::args_os().skip(1).collect();
    if let Some(program) = &started_from {
        arguments = program.java_arguments(arguments);
    }
    let variable = |name: &str| std::env::var_os(name);
    let mut options = command_line::parse(arguments.clone(), variable)?;
    let own_home = started_from.as_ref().map(|program| &*program.home);
    let find_jdk = |options: &Options| Jdk::find(options.jdk.as_deref(), own_home);

    if options.needs_vm() {
        let jdk = find_jdk(&options)?;
        if let Some(flags) = jdk.image_flags() {
            options = command_line::parse_after(&flags, arguments, variable)?;
        }
        options.notices.iter().for_each(|notice| tell(notice));
        launch::prepare(&mut options, &jdk)?;
        return run::run(options, jdk);
    }
    options.notices.iter().for_each(|notice| tell(notice));
    match &options.action {
        Action::Help => print(help::summary),
        Action::FullHelp => print(help::full),
        Action::ManPage => print(help::man_page),
        Action::Completions(shell) => print(|out| help::completions(*shell, out)),
        Action::Version(style) => {
            find_jdk(&options)?.print_version(*style, options.execution_mode())
        }
        Action::MakeHome(folder) => {
            let home = make_home::make(folder, &find_jdk(&options)?)?;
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
        _ => Ok(()),
    }
}
