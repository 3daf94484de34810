//! The table of commands. Help and completion come from it.

use anyhow::{Context, Result, bail, ensure};
use heap::Cause;

use super::goal::Unit;
use super::points::Point;
use super::prompt::{Prompt, Verdict};
use super::{frames, layout, memory};
use crate::locks;
use crate::pattern::Pattern;

/// How many frames `backtrace` lists unless it is told.
const MOST_FRAMES: usize = 200;

pub enum Reply {
    Text(String),
    Leave(Verdict),
}

struct Command {
    /// The name, then its short forms.
    names: &'static [&'static str],
    /// Empty if it takes none.
    argument: &'static str,
    help: &'static str,
    run: fn(&mut Prompt, &str) -> Result<Reply>,
}

macro_rules! commands {
    (|$prompt:ident, $text:ident| $([$($name:literal),+] $argument:literal $help:literal => $run:expr;)*) => {
        &[$(Command { names: &[$($name),+], argument: $argument, help: $help, run: |$prompt, $text| {
            let _ = (&$prompt, $text);
            Ok($run.into())
        } }),*]
    };
}

static COMMANDS: &[Command] = commands! { |p, text|
    ["step", "s", "stepi", "si"] "[N]" "Run one bytecode, entering calls" => p.advance(Unit::Bytecode, true, count(text, 1)?)?;
    ["nexti", "ni"] "[N]" "Run one bytecode, passing over calls" => p.advance(Unit::Bytecode, false, count(text, 1)?)?;
    ["line", "l"] "[N]" "Run to the next source line, entering calls" => p.advance(Unit::Line, true, count(text, 1)?)?;
    ["next", "n"] "[N]" "Run to the next source line, passing over calls" => p.advance(Unit::Line, false, count(text, 1)?)?;
    ["until"] "[PLACE]" "Run to a later line, out of a loop; or to PLACE, unless the frame returns" => p.until(text)?;
    ["finish", "fin"] "" "Run until the selected frame returns" => p.finish()?;
    ["continue", "c", "run", "r"] "[N]" "Run to the next or the Nth stop at a point, to Ctrl-C or to the end"
        => p.resume(count(text, 1)?)?;
    ["back"] "[N]" "Show the frame as it was N bytecodes ago; alone, one further back"
        => p.back(count(text, p.looked_back + 1)?)?;
    ["break", "b"] "[PLACE] [if TEST]" "Stop at Class.method, Class.method@pc or File.java:line; alone, list the points"
        => if text.is_empty() { p.list_points() } else { p.add(text, Point::breakpoint)? };
    ["watch", "w"] "FIELD [if TEST]" "Stop before each write to Class.field"
        => p.add(text, |name, _| Ok(Point::Field(Pattern::new(required(name, "watch which field? Write Class.field.")?))))?;
    ["catch"] "[CLASS] [if TEST]" "Stop where an exception is thrown"
        => p.add(text, |name, _| Ok(Point::Exception(Pattern::new(if name.is_empty() { "Throwable" } else { name }))))?;
    ["ignore"] "N COUNT" "Pass over the next COUNT stops at point N" => {
        let (point, times) = text.split_once(' ').context("write `ignore N COUNT`, where N is the point's number.")?;
        p.ignore(number(point, 0)?, number(times.trim(), 0)?)?
    };
    ["delete", "d"] "[N]" "Remove a breakpoint, watch or catch, or all of them" => p.delete(optional(text)?)?;
    ["stack"] "" "Show the operand stack" => frames::stack(p.cx, &p.view()?);
    ["locals", "lo", "loc"] "" "Show the local variables" => frames::locals(p.cx, &p.view()?);
    ["list"] "" "Show all the method's bytecode" => frames::code(p.view()?.frame, usize::MAX);
    ["backtrace", "bt", "where", "ba", "bac"] "[N]" "List the thread's frames, or the innermost N"
        => frames::backtrace(p.thread()?, p.selected()?, count(text, MOST_FRAMES)?);
    ["frame", "f"] "[N]" "Show a frame whole, and select it" => p.select_frame(number(text, p.selected()?)?)?;
    ["up", "u"] "[N]" "Select the caller's frame" => p.select_frame(p.selected()?.saturating_add(count(text, 1)?))?;
    ["down"] "[N]" "Select the callee's frame"
        => p.select_frame(p.selected()?.checked_sub(count(text, 1)?).context("that is past the innermost frame.")?)?;
    ["print", "p"] "VALUE" "Show a variable, #object or Class.static, with .field and [index]; or a TEST" => p.print(text, 2)?;
    ["display"] "[VALUE]" "Show a value at every stop" => p.display(text)?;
    ["undisplay"] "[N]" "Stop showing one of those, or all" => p.undisplay(optional(text)?)?;
    ["threads"] "" "List the threads" => frames::threads(p.world, p.session.thread);
    ["thread", "t"] "N" "Select a thread, to look at or to step"
        => p.select_thread(required(text, "which thread? See `threads`.")?)?;
    ["locks"] "" "Show who holds and who awaits each lock" => locks::describe(p.cx, p.world);
    ["memory", "m"] "" "Under --schedule, show main memory beside each thread's working memory" => p.working_memory()?;
    ["pool"] "[CLASS]" "Show a constant pool, and what each entry has resolved to" => memory::pool(p.class(text)?);
    ["heap"] "" "Show every memory area: heap, TLABs, method area and stacks" => memory::areas(p.cx, p.world);
    ["layout"] "VALUE|CLASS" "Show an object's header, fields and padding, or where a class's statics lie"
        => layout::layout(p.cx, p.scope().object_to_lay_out(text)?);
    ["gc"] "[young]" "Collect the whole heap, or the young generation" => Verdict::Collect(match text {
        "" | "full" => Cause::Explicit,
        "young" => Cause::Young,
        _ => bail!("write `gc` or `gc young`."),
    });
    ["help", "h", "?"] "[COMMAND]" "List the commands" => help(text)?;
    ["quit", "q", "exit"] "" "End the program at once" => quit();
};

impl From<String> for Reply {
    fn from(text: String) -> Reply {
        Reply::Text(text)
    }
}

impl From<Verdict> for Reply {
    fn from(verdict: Verdict) -> Reply {
        Reply::Leave(verdict)
    }
}

/// The command with this name or short form, or the only one that starts so.
fn command(word: &str) -> Result<&'static Command> {
    if let Some(command) = COMMANDS.iter().find(|it| it.names.contains(&word)) {
        return Ok(command);
    }
    let starting: Vec<_> = COMMANDS
        .iter()
        .filter(|it| it.names[0].starts_with(word))
        .collect();
    let names: Vec<_> = starting.iter().map(|command| command.names[0]).collect();
    match starting[..] {
        [] => bail!("there is no command `{word}`. Type `help` for the list."),
        [only] => Ok(only),
        _ => bail!("`{word}` could be {}.", names.join(" or ")),
    }
}

pub fn names() -> impl Iterator<Item = &'static str> {
    COMMANDS.iter().map(|command| command.names[0])
}

pub fn full_name(word: &str) -> Option<&'static str> {
    Some(command(word).ok()?.names[0])
}

pub fn run(prompt: &mut Prompt, line: &str) -> Result<Reply> {
    let (word, text) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    let command = command(word)?;
    ensure!(
        text.is_empty() || !command.argument.is_empty(),
        "`{}` takes no argument.",
        command.names[0]
    );
    (command.run)(prompt, text.trim())
}

fn help(word: &str) -> Result<String> {
    let row = |command: &Command| {
        let names = command.names[..command.names.len().min(2)].join(", ");
        format!(
            "  {:<27} {}\n",
            format!("{names} {}", command.argument),
            command.help
        )
    };
    if !word.is_empty() {
        return Ok(row(command(word)?));
    }
    Ok(COMMANDS.iter().map(row).collect::<String>()
        + "A TEST compares values, as in `i == 6 && node.next != null`.\n\
           Enter repeats the last command, and Tab completes.")
}

pub fn quit() -> String {
    runtime::exit(0)
}

fn required<'a>(text: &'a str, question: &'static str) -> Result<&'a str> {
    ensure!(!text.is_empty(), question);
    Ok(text)
}

fn optional<T: std::str::FromStr>(text: &str) -> Result<Option<T>> {
    if text.is_empty() {
        return Ok(None);
    }
    let number = text.parse().ok();
    number
        .map(Some)
        .with_context(|| format!("`{text}` is not a number."))
}

fn number<T: std::str::FromStr>(text: &str, default: T) -> Result<T> {
    Ok(optional(text)?.unwrap_or(default))
}

fn count(text: &str, default: usize) -> Result<usize> {
    let count = number(text, default)?;
    ensure!(count > 0, "the count must be at least 1.");
    Ok(count)
}
