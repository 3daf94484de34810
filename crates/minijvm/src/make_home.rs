//! `--make-home`: a JDK-shaped folder in which `java`, `javac` and the other tools are minijvm.
//!
//! ```text
//! bin/java           a copy of this executable: scripts find the home by resolving its links
//! bin/javac, jar…    hard links to that copy, told apart by name
//! lib, conf, …       symbolic links into the real JDK
//! minijvm-home       marks the folder as ours, and holds the real JDK's path
//! ```

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use anyhow::{Context, Result, ensure};

use crate::java_home::Jdk;
use crate::launch::expand_wildcards;

const MARKER: &str = "minijvm-home";

/// The JDK's tools that are plain Java programs, with their main classes.
const TOOLS: [(&str, &str); 11] = [
    ("jar", "jdk.jartool/sun.tools.jar.Main"),
    ("jarsigner", "jdk.jartool/sun.security.tools.jarsigner.Main"),
    ("javac", "jdk.compiler/com.sun.tools.javac.Main"),
    ("javadoc", "jdk.javadoc/jdk.javadoc.internal.tool.Main"),
    ("javap", "jdk.jdeps/com.sun.tools.javap.Main"),
    ("jdeps", "jdk.jdeps/com.sun.tools.jdeps.Main"),
    ("jimage", "jdk.jlink/jdk.tools.jimage.Main"),
    ("jlink", "jdk.jlink/jdk.tools.jlink.internal.Main"),
    ("jmod", "jdk.jlink/jdk.tools.jmod.Main"),
    ("keytool", "java.base/sun.security.tools.keytool.Main"),
    ("serialver", "jdk.compiler/sun.tools.serialver.SerialVer"),
];

/// This executable, as one of the programs in a made home.
pub struct HomeProgram {
    pub home: PathBuf,
    /// The main class, unless it is `java` itself.
    tool: Option<&'static str>,
}

/// Tells whether this process was started from a made home.
pub fn started_from() -> Option<HomeProgram> {
    let executable = env::current_exe().ok()?;
    let name = executable.file_name()?;
    let tool = TOOLS
        .iter()
        .find(|(tool, _)| name == *tool)
        .map(|&(_, main)| main);
    let home = executable.ancestors().nth(2)?;
    ((name == "java" || tool.is_some()) && home.join(MARKER).exists()).then(|| HomeProgram {
        home: home.into(),
        tool,
    })
}

impl HomeProgram {
    /// The arguments for `java` that do what this program does with `arguments`.
    pub fn java_arguments(&self, arguments: Vec<OsString>) -> Vec<OsString> {
        let Some(main) = self.tool else {
            return arguments;
        };
        let mut for_vm = vec!["--add-modules=ALL-DEFAULT".into()];
        if let Some(path) = env::var_os("CLASSPATH") {
            for_vm.push(OsString::from_iter([
                "-Denv.class.path=".into(),
                expand_wildcards(&path),
            ]));
        }
        let mut for_tool: Vec<OsString> = vec!["-m".into(), main.into()];
        for argument in arguments {
            let is_class_path = for_tool.last().is_some_and(|flag| {
                flag == "-cp" || flag == "-classpath" || flag == "--class-path"
            });
            match argument.as_bytes().strip_prefix(b"-J") {
                Some(flag) => for_vm.push(OsString::from_vec(flag.into())),
                None if is_class_path => for_tool.push(expand_wildcards(&argument)),
                None => for_tool.push(argument),
            }
        }
        [for_vm, for_tool].concat()
    }
}

/// Makes `folder` a home for `jdk`, or renews one made before. Returns its absolute path.
pub fn make(folder: &Path, jdk: &Jdk) -> Result<PathBuf> {
    let is_free = fs::read_dir(folder).map_or(true, |mut entries| entries.next().is_none());
    ensure!(
        is_free || folder.join(MARKER).exists(),
        "{} already holds other files\nhelp: name a new or empty folder",
        folder.display()
    );
    // JAVA_HOME may well be a made home already, even this one.
    let real = fs::read(jdk.home.join(MARKER))
        .map_or(jdk.home.clone(), |path| OsString::from_vec(path).into());
    fill(folder, &real).with_context(|| format!("cannot make a home in {}", folder.display()))
}

fn fill(folder: &Path, jdk: &Path) -> io::Result<PathBuf> {
    let bin = folder.join("bin");
    fs::create_dir_all(&bin)?;
    let earlier_jdk =
        fs::read(folder.join(MARKER)).map(|path| PathBuf::from(OsString::from_vec(path)));
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path
            .read_link()
            .is_ok_and(|target| target.parent() == earlier_jdk.as_deref().ok())
        {
            fs::remove_file(path)?;
        }
    }
    fs::write(folder.join(MARKER), jdk.as_os_str().as_bytes())?;
    for entry in fs::read_dir(jdk)? {
        let entry = entry?;
        if entry.file_name() != "bin" {
            symlink(entry.path(), folder.join(entry.file_name()))?;
        }
    }
    // A running executable cannot be written to, but it can be replaced.
    let (java, draft) = (bin.join("java"), bin.join(".draft"));
    fs::copy(env::current_exe()?, &draft)?;
    fs::rename(&draft, &java)?;
    for (tool, _) in TOOLS
        .iter()
        .filter(|(tool, _)| jdk.join("bin").join(tool).exists() || bin.join(tool).exists())
    {
        fs::hard_link(&java, &draft)?;
        fs::rename(&draft, bin.join(tool))?;
    }
    folder.canonicalize()
}
