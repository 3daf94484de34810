//! Works out what to start: the class path, the main class and the launcher's properties.
//!
//! Loading the main class is left to the JDK's `LauncherHelper`. The checks here only catch
//! everyday mistakes sooner and with better advice; when in doubt they let a launch through.

mod class_file;
mod jar;
mod manifest;
mod missing_class;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Result, ensure};

pub use self::class_file::{locate, with_class_file};
use crate::java_home::Jdk;
use crate::options::{Action, LaunchMode, Options};

const CLASS_PATH: &str = "java.class.path";
const COMMAND: &str = "sun.java.command";

/// Settles `options.mode` and `options.main`, and sets the properties that follow from them.
pub fn prepare(options: &mut Options, jdk: &Jdk) -> Result<()> {
    let given_path = options.library.property(CLASS_PATH).map(expand_wildcards);
    options.set_property("sun.java.launcher", "SUN_STANDARD");
    if !options.has_program() {
        options.set_property(CLASS_PATH, given_path.unwrap_or_default());
        return Ok(());
    }
    let file = PathBuf::from(&options.main);
    let extension = file
        .extension()
        .filter(|_| !matches!(options.action, Action::Call { .. }));
    if options.mode == LaunchMode::Class && extension == Some("java".as_ref()) {
        options.mode = LaunchMode::Source;
    }
    ensure!(
        options.mode == LaunchMode::Class || options.action == Action::Run,
        "--call, --bench and --dump=STAGE need a compiled class, not a source file, jar or module\n\
         help: name the class, and with -cp the folder or jar that holds it"
    );
    let class_path = match options.mode {
        LaunchMode::Class if extension == Some("class".as_ref()) => {
            let (root, name) = locate(&file, jdk)?;
            options.main = name.into();
            join([root].into_iter().chain(given_path.map(PathBuf::from)))
        }
        LaunchMode::Class => {
            let class_path = given_path.unwrap_or(".".into());
            if let Action::DumpCode(_) = options.action {
                missing_class::check_class_or_method(options, jdk, &class_path)?;
            } else {
                missing_class::check(options, jdk, &options.main, &class_path)?;
            }
            class_path
        }
        LaunchMode::Jar => {
            missing_class::check_jar(options, jdk, &file)?;
            file.into()
        }
        LaunchMode::Module => {
            let module = options
                .main
                .to_string_lossy()
                .split('/')
                .next()
                .unwrap_or_default()
                .to_owned();
            options.set_reported_property("jdk.module.main", module.as_ref());
            given_path.unwrap_or_default()
        }
        LaunchMode::Source => {
            ensure!(
                file.exists(),
                "there is no source file {}\nhelp: check its name and folder",
                file.display()
            );
            let launcher = if jdk.version < 22 {
                "Main"
            } else {
                "SourceLauncher"
            };
            options.main = format!("jdk.compiler/com.sun.tools.javac.launcher.{launcher}").into();
            options.arguments.insert(0, file.into());
            options.push_property("jdk.module.addmods", "ALL-DEFAULT");
            options
                .library
                .vm_arguments
                .push("--add-modules=ALL-DEFAULT".into());
            given_path.unwrap_or_default()
        }
    };
    let command: Vec<&OsStr> = [&options.main]
        .into_iter()
        .chain(&options.arguments)
        .map(|word| &**word)
        .collect();
    if options.library.property(COMMAND).is_none() {
        options.set_property(COMMAND, command.join(" ".as_ref()));
    }
    options.set_property(CLASS_PATH, class_path);
    Ok(())
}

/// Replaces each `DIR/*` in a class path by the jars in that folder, in the order of their names.
pub fn expand_wildcards(class_path: &OsStr) -> OsString {
    join(env::split_paths(class_path).flat_map(|entry| {
        let folder = entry
            .parent()
            .filter(|_| entry.ends_with("*") && !entry.exists());
        let jars = folder.map(jars_in).filter(|jars| !jars.is_empty());
        jars.unwrap_or(vec![entry])
    }))
}

fn jars_in(folder: &Path) -> Vec<PathBuf> {
    let mut jars: Vec<PathBuf> = names_in(folder).map(|name| folder.join(name)).collect();
    jars.retain(|path| {
        path.extension()
            .is_some_and(|extension| extension == "jar" || extension == "JAR")
    });
    jars.sort();
    jars
}

/// The names in a folder, where the empty path is the current one. An unreadable folder has none.
fn names_in(folder: &Path) -> impl Iterator<Item = OsString> + use<> {
    fs::read_dir(Path::new(".").join(folder))
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.file_name())
}

fn join(entries: impl Iterator<Item = PathBuf>) -> OsString {
    entries
        .map(OsString::from)
        .collect::<Vec<_>>()
        .join(":".as_ref())
}
