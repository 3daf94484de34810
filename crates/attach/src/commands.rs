//! The diagnostic commands, which `jcmd` and the diagnostic-command bean both run. Names, options and
//! layouts are HotSpot's, since scripts and analysers read them.

use std::fmt::Write;

use heap::Cause;
use jdk::flags;
use runtime::{Thread, Throws, method, vm};

use crate::arguments::Kind::{Option as Valued, Optional, Required, Switch};
use crate::arguments::{Arguments, Parameter};
use crate::{AgentRequest, heap_report, jmx, launch_property, operations, vm_arguments};

/// A command's output, or why it failed.
pub(crate) type Answer = Result<String, String>;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Source {
    Socket,
    /// Its client may be on another machine, so it gets no command that writes files or loads code.
    Bean,
}

pub(crate) struct Command {
    pub name: &'static str,
    pub about: &'static str,
    pub impact: &'static str,
    pub parameters: &'static [Parameter],
    is_in_bean: bool,
    least_jdk: u16,
    run: fn(&mut Thread, &Arguments, Source) -> Answer,
}

impl Command {
    const fn new(
        name: &'static str,
        about: &'static str,
        run: fn(&mut Thread, &Arguments, Source) -> Answer,
    ) -> Command {
        Command {
            name,
            about,
            impact: "Low",
            parameters: &[],
            is_in_bean: true,
            least_jdk: 17,
            run,
        }
    }
}

const ALL_OBJECTS: Parameter = Parameter::new(Switch, "-all", "Include unreachable objects");
const OVERWRITE: Parameter = Parameter::new(Switch, "-overwrite", "Replace the file if it exists");
const STOPS_THE_WORLD: &str = "High: stops all threads for a time that grows with the heap";

static COMMANDS: &[Command] = &[
    Command {
        impact: STOPS_THE_WORLD,
        parameters: &[ALL_OBJECTS],
        ..Command::new(
            "GC.class_histogram",
            "Count the objects of each class.",
            |cx, given, _| Ok(heap_report::histogram(cx, given.is_on("-all"))),
        )
    },
    Command {
        impact: STOPS_THE_WORLD,
        parameters: &[
            Parameter::new(Required, "filename", "The file to write"),
            ALL_OBJECTS,
            OVERWRITE,
        ],
        is_in_bean: false,
        ..Command::new(
            "GC.heap_dump",
            "Write the heap to an HPROF file.",
            heap_dump,
        )
    },
    Command::new("GC.heap_info", "Show how full each space is.", |_, _, _| {
        Ok(heap_report::spaces())
    }),
    Command {
        impact: STOPS_THE_WORLD,
        ..Command::new("GC.run", "Run a full collection.", |cx, _, _| {
            cx.collect(Cause::Explicit);
            Ok(String::new())
        })
    },
    Command::new(
        "GC.run_finalization",
        "Run the finalizers that are due.",
        |cx, _, _| {
            in_java(cx, |cx| {
                method!("java/lang/System", "runFinalization", "()V").call(cx, &[])?;
                Ok(String::new())
            })
        },
    ),
    Command {
        parameters: &[
            Parameter::new(
                Required,
                "library path",
                "A JVMTI agent's library, or a Java agent's jar",
            ),
            Parameter::new(Optional, "agent option", "What the agent is given"),
        ],
        is_in_bean: false,
        ..Command::new("JVMTI.agent_load", "Load an agent.", load_agent)
    },
    Command {
        parameters: jmx::REMOTE_OPTIONS,
        is_in_bean: false,
        ..Command::new(
            "ManagementAgent.start",
            "Open a port for JMX clients.",
            |cx, given, _| jmx::start_remote(cx, given),
        )
    },
    Command {
        is_in_bean: false,
        ..Command::new(
            "ManagementAgent.start_local",
            "Serve JMX clients on this machine.",
            |cx, _, _| jmx::call_agent(cx, "startLocalManagementAgent", "()V", None),
        )
    },
    Command {
        is_in_bean: false,
        ..Command::new(
            "ManagementAgent.status",
            "Show where JMX is served.",
            |cx, _, _| {
                jmx::call_agent(cx, "getManagementAgentStatus", "()Ljava/lang/String;", None)
            },
        )
    },
    Command {
        is_in_bean: false,
        ..Command::new(
            "ManagementAgent.stop",
            "Close the port for JMX clients.",
            |cx, _, _| jmx::call_agent(cx, "stopRemoteManagementAgent", "()V", None),
        )
    },
    Command {
        impact: "Medium: grows with the number of threads",
        parameters: &[
            Parameter::new(Required, "filepath", "The file to write"),
            Parameter::new(Valued, "-format", "plain or json"),
            OVERWRITE,
        ],
        is_in_bean: false,
        least_jdk: 21,
        ..Command::new(
            "Thread.dump_to_file",
            "Write the stacks of all threads, virtual ones too.",
            dump_threads,
        )
    },
    Command {
        impact: "Medium: grows with the number of threads",
        parameters: &[
            Parameter::new(
                Switch,
                "-l",
                "List the java.util.concurrent locks that each holds",
            ),
            Parameter::new(Switch, "-e", "Accepted as on HotSpot; it adds nothing"),
        ],
        ..Command::new(
            "Thread.print",
            "Show each platform thread's stack, and deadlocks.",
            |cx, given, _| Ok(thread_dump(cx, given.is_on("-l"))),
        )
    },
    Command::new(
        "VM.command_line",
        "Show how the VM was started.",
        command_line,
    ),
    Command {
        parameters: &[Parameter::new(
            Switch,
            "-all",
            "Include those at their defaults",
        )],
        ..Command::new("VM.flags", "Show the -XX: flags.", |_, given, _| {
            Ok(if given.is_on("-all") {
                flags::table()
            } else {
                flags::summary()
            })
        })
    },
    Command {
        parameters: &[
            Parameter::new(
                Required,
                "flag name",
                "A flag that VM.flags -all marks as manageable",
            ),
            Parameter::new(Optional, "string value", "Its new value"),
        ],
        ..Command::new("VM.set_flag", "Change a flag.", |_, given, _| {
            flags::set(given.text("flag name"), given.text("string value")).map(|()| String::new())
        })
    },
    Command::new(
        "VM.system_properties",
        "Show the system properties.",
        |cx, _, _| jmx::stored_properties(cx, "serializePropertiesToByteArray"),
    ),
    Command {
        parameters: &[Parameter::new(Switch, "-date", "Start with the date")],
        ..Command::new("VM.uptime", "Show how long the VM has run.", uptime)
    },
    Command::new(
        "VM.version",
        "Show the versions of the VM and the JDK.",
        version,
    ),
    Command {
        parameters: &[
            Parameter::new(Optional, "command name", "The command to describe"),
            Parameter::new(Switch, "-all", "Say what each command does"),
        ],
        ..Command::new("help", "List the commands, or describe one.", help)
    },
];

pub(crate) fn available(source: Source) -> impl Iterator<Item = &'static Command> {
    COMMANDS.iter().filter(move |command| {
        (command.is_in_bean || source == Source::Socket)
            && command.least_jdk <= vm().options.java_version
    })
}

pub(crate) fn find(name: &str, source: Source) -> Result<&'static Command, String> {
    let command = available(source).find(|command| command.name == name);
    command.ok_or_else(|| "Unknown diagnostic command".into())
}

/// Runs a command with its arguments.
pub(crate) fn run_line(cx: &mut Thread, line: &str, source: Source) -> Answer {
    let line = line.trim();
    let (name, rest) = line.split_once(' ').unwrap_or((line, ""));
    let command = find(name, source)?;
    let given = Arguments::parse(command.parameters, rest)?;
    (command.run)(cx, &given, source)
}

/// Fails on a thread that is attached without a `java.lang.Thread`, because the heap was full.
pub(crate) fn need_java(cx: &Thread) -> Result<(), String> {
    match cx.current_thread() {
        Some(_) => Ok(()),
        None => Err("The heap is too full to run Java code.".into()),
    }
}

/// Runs the part of a command that is Java code, and turns an exception into the failure.
pub(crate) fn in_java(cx: &mut Thread, body: impl FnOnce(&mut Thread) -> Throws<String>) -> Answer {
    need_java(cx)?;
    body(cx).map_err(|thrown| {
        let throwable = cx.catch(thrown);
        cx.describe(throwable)
    })
}

pub(crate) fn thread_dump(cx: &mut Thread, with_synchronizers: bool) -> String {
    let date = xlog::local_time("%Y-%m-%d %H:%M:%S");
    format!("{date}\n{}", jdk::describe_threads(cx, with_synchronizers))
}

fn heap_dump(cx: &mut Thread, given: &Arguments, _: Source) -> Answer {
    let path = xlog::expand(given.text("filename").as_ref());
    if given.is_on("-overwrite") {
        // If this fails, so does the dump, and that says why.
        _ = std::fs::remove_file(&path);
    }
    Ok(heap_report::dump(cx, &path, given.is_on("-all")))
}

fn dump_threads(cx: &mut Thread, given: &Arguments, _: Source) -> Answer {
    const DUMPER: &str = "jdk/internal/vm/ThreadDumper";
    const DESCRIPTOR: &str = "(Ljava/lang/String;Z)[B";
    let dump = match given.text("-format") {
        "" | "plain" => method!(DUMPER, "dumpThreads", DESCRIPTOR),
        "json" => method!(DUMPER, "dumpThreadsToJson", DESCRIPTOR),
        _ => return Err("The format must be plain or json.".into()),
    };
    in_java(cx, |cx| {
        let path = xlog::expand(given.text("filepath").as_ref());
        let path = cx.new_string(&path.to_string_lossy())?;
        let reply = dump.call(cx, &[path.into(), given.is_on("-overwrite").into()])?;
        jmx::text_of_bytes(cx, reply)
    })
}

fn load_agent(cx: &mut Thread, given: &Arguments, _: Source) -> Answer {
    let (path, options) = (given.text("library path"), given.text("agent option"));
    let for_jar = match options {
        "" => path.to_owned(),
        _ => format!("{path}={options}"),
    };
    let request = if path.ends_with(".jar") {
        AgentRequest {
            library: "instrument",
            is_path: false,
            options: &for_jar,
        }
    } else {
        AgentRequest {
            library: path,
            is_path: true,
            options,
        }
    };
    operations::load_agent(cx, &request)
}

fn command_line(_: &mut Thread, _: &Arguments, _: Source) -> Answer {
    Ok(format!(
        "VM Arguments:\njvm_args: {}\njava_command: {}\njava_class_path (initial): {}\nLauncher Type: {}\n",
        vm_arguments(),
        launch_property("sun.java.command"),
        launch_property("java.class.path"),
        launch_property("sun.java.launcher"),
    ))
}

fn uptime(_: &mut Thread, given: &Arguments, _: Source) -> Answer {
    let mut text = String::new();
    if given.is_on("-date") {
        text = xlog::local_time("%Y-%m-%dT%H:%M:%S%z: ");
    }
    Ok(format!("{text}{:.3} s\n", vm().now().as_secs_f64()))
}

fn version(_: &mut Thread, _: &Arguments, _: Source) -> Answer {
    let (ours, jdk) = (env!("CARGO_PKG_VERSION"), &jdk::config().java_version);
    Ok(format!("{} version {ours}\nJDK {jdk}\n", jdk::VM_NAME))
}

fn help(_: &mut Thread, given: &Arguments, source: Source) -> Answer {
    let mut text = String::new();
    if given.text("command name").is_empty() {
        text += "The following commands are available:\n";
        for Command { name, about, .. } in available(source) {
            _ = writeln!(text, "{name}");
            if given.is_on("-all") {
                _ = writeln!(text, "\t{about}\n");
            }
        }
        return Ok(text + "\nFor more information about a specific command use 'help <command>'.\n");
    }
    let Command {
        name,
        about,
        impact,
        parameters,
        ..
    } = find(given.text("command name"), source)?;
    _ = write!(
        text,
        "{name}\n{about}\n\nImpact: {impact}\n\nSyntax: {name}"
    );
    if parameters.iter().any(Parameter::is_option) {
        text += " [options]";
    }
    for Parameter { name, kind, .. } in *parameters {
        _ = match kind {
            Required => write!(text, " <{name}>"),
            Optional => write!(text, " [<{name}>]"),
            Switch | Valued => Ok(()),
        };
    }
    text += "\n\n";
    for parameter @ Parameter { name, about, .. } in *parameters {
        _ = writeln!(text, "\t{name} : {about} ({})", parameter.type_name());
    }
    Ok(text)
}
