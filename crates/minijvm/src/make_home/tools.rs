//! The JDK's tools in a made home. Each is the same executable, which tells by its name what to run.

use std::env;
use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;

use super::MARKER;
use crate::launch::expand_wildcards;

/// With their main classes. `jhsdb` is left out: it reads HotSpot's own memory.
pub(super) const TOOLS: [(&str, &str); 27] = [
    ("jar", "jdk.jartool/sun.tools.jar.Main"),
    ("jarsigner", "jdk.jartool/sun.security.tools.jarsigner.Main"),
    ("javac", "jdk.compiler/com.sun.tools.javac.Main"),
    ("javadoc", "jdk.javadoc/jdk.javadoc.internal.tool.Main"),
    ("javap", "jdk.jdeps/com.sun.tools.javap.Main"),
    ("jcmd", "jdk.jcmd/sun.tools.jcmd.JCmd"),
    ("jconsole", "jdk.jconsole/sun.tools.jconsole.JConsole"),
    ("jdb", "jdk.jdi/com.sun.tools.example.debug.tty.TTY"),
    ("jdeprscan", "jdk.jdeps/com.sun.tools.jdeprscan.Main"),
    ("jdeps", "jdk.jdeps/com.sun.tools.jdeps.Main"),
    ("jfr", "jdk.jfr/jdk.jfr.internal.tool.Main"),
    ("jimage", "jdk.jlink/jdk.tools.jimage.Main"),
    ("jinfo", "jdk.jcmd/sun.tools.jinfo.JInfo"),
    ("jlink", "jdk.jlink/jdk.tools.jlink.internal.Main"),
    ("jmap", "jdk.jcmd/sun.tools.jmap.JMap"),
    ("jmod", "jdk.jlink/jdk.tools.jmod.Main"),
    ("jnativescan", "jdk.jdeps/com.sun.tools.jnativescan.Main"),
    ("jpackage", "jdk.jpackage/jdk.jpackage.main.Main"),
    ("jps", "jdk.jcmd/sun.tools.jps.Jps"),
    (
        "jrunscript",
        "java.scripting/com.sun.tools.script.shell.Main",
    ),
    (
        "jshell",
        "jdk.jshell/jdk.internal.jshell.tool.JShellToolProvider",
    ),
    ("jstack", "jdk.jcmd/sun.tools.jstack.JStack"),
    ("jstat", "jdk.jcmd/sun.tools.jstat.Jstat"),
    (
        "jwebserver",
        "jdk.httpserver/sun.net.httpserver.simpleserver.JWebServer",
    ),
    ("keytool", "java.base/sun.security.tools.keytool.Main"),
    ("rmiregistry", "java.rmi/sun.rmi.registry.RegistryImpl"),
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
