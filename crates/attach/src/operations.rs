//! What a tool can ask for over the socket. Most operations are older spellings of a diagnostic command.

use jdk::flags;
use runtime::Thread;

use crate::commands::{self, Answer, Source};
use crate::{AGENT_LOADER, AgentRequest, heap_report, jmx};

pub(crate) fn run(cx: &mut Thread, operation: &str, [first, second, third]: [&str; 3]) -> Answer {
    match operation {
        "jcmd" => commands::run_line(cx, first, Source::Socket),
        "threaddump" => Ok(commands::thread_dump(cx, first.contains('l'))),
        "inspectheap" => histogram(cx, first == "-all", second),
        "dumpheap" if third.is_empty() => {
            Ok(heap_report::dump(cx, first.as_ref(), second == "-all"))
        }
        "dumpheap" => Err("minijvm does not compress heap dumps".into()),
        "properties" => jmx::stored_properties(cx, "serializePropertiesToByteArray"),
        "agentProperties" => jmx::stored_properties(cx, "serializeAgentPropertiesToByteArray"),
        "printflag" => Ok(match flags::named(first) {
            Some(flag) => format!("{flag}\n"),
            None => format!("no such flag '{first}'\n"),
        }),
        "setflag" => flags::set(first, second).map(|()| String::new()),
        "load" => load_agent(
            cx,
            &AgentRequest {
                library: first,
                is_path: second == "true",
                options: third,
            },
        ),
        _ => Err(format!("Operation {operation} not recognized!")),
    }
}

/// `jmap -histo`, whose report goes to `file` if one is named.
fn histogram(cx: &mut Thread, with_unreachable: bool, file: &str) -> Answer {
    let report = heap_report::histogram(cx, with_unreachable);
    if file.is_empty() {
        return Ok(report);
    }
    cx.in_safe_region(|| std::fs::write(file, report))
        .map_err(|error| format!("cannot write {file}: {error}"))?;
    Ok(format!("Heap inspection file created: {file}\n"))
}

pub(crate) fn load_agent(cx: &mut Thread, request: &AgentRequest) -> Answer {
    let load = AGENT_LOADER
        .get()
        .ok_or("this minijvm has no support for agents")?;
    commands::need_java(cx)?;
    Ok(format!("return code: {}\n", load(cx, request)?))
}
