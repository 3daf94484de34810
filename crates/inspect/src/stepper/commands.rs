//! The commands, and the loop that reads them while the world is stopped.

use anyhow::{Context, Result, bail, ensure};
use heap::Cause;
use interpreter::{FrameView, frame_views};
use parking_lot::RwLock;
use runtime::{Class, Location, Thread, World};

use super::completion::Words;
use super::goal::{Goal, Move, Position, Unit};
use super::points::Point;
use super::terminal::{self, Terminal};
use super::{Session, expression, frames, memory};
use crate::pattern::Pattern;
use crate::style::Ink;
use crate::{contents, program};

pub enum Verdict {
    Resume(Goal),
    /// Collect, and come back to the prompt.
    Collect(Cause),
}

enum Reply {
    Text(String),
    Leave(Verdict),
}

pub struct Prompt<'a> {
    pub cx: &'a Thread,
    pub world: &'a World<'a>,
    pub session: &'a mut Session,
    pub points: &'a RwLock<Vec<(u32, Point)>>,
    /// The selected frame, counted from the innermost. By default it is the program's innermost.
    pub depth: &'a mut Option<usize>,
}

struct Command {
    /// The name, then its short forms.
    names: &'static [&'static str],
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
    ["step", "s", "stepi", "si"] "[N]" "Run one bytecode, entering calls" => p.advance(Unit::Bytecode, true, text)?;
    ["nexti", "ni"] "[N]" "Run one bytecode, passing over calls" => p.advance(Unit::Bytecode, false, text)?;
    ["line", "l"] "[N]" "Run to the next source line, entering calls" => p.advance(Unit::Line, true, text)?;
    ["next", "n"] "[N]" "Run to the next source line, passing over calls" => p.advance(Unit::Line, false, text)?;
    ["finish", "fin"] "" "Run until the selected frame returns" => p.finish()?;
    ["continue", "c", "run", "r"] "" "Run to a breakpoint, to Ctrl-C or to the end" => Verdict::Resume(Goal::None);
    ["break", "b"] "[PLACE]" "Stop at Class.method, Class.method@pc or File.java:line; alone, list the points"
        => if text.is_empty() { p.list_points() } else { p.add(Point::breakpoint(text, p.selected_frame())?)? };
    ["watch", "w"] "Class.field" "Stop before each write to a field"
        => p.add(Point::Field(Pattern::new(required(text, "watch which field? Write Class.field.")?)))?;
    ["catch"] "[CLASS]" "Stop where an exception is thrown"
        => p.add(Point::Exception(Pattern::new(if text.is_empty() { "Throwable" } else { text })))?;
    ["delete", "d"] "[N]" "Remove a breakpoint, watch or catch, or all of them" => p.delete(text)?;
    ["stack"] "" "Show the operand stack" => frames::stack(p.cx, &p.view()?);
    ["locals"] "" "Show the local variables" => frames::locals(p.cx, &p.view()?);
    ["list"] "" "Show all the method's bytecode" => frames::code(p.view()?.frame, usize::MAX);
    ["backtrace", "bt", "where"] "" "List the thread's frames" => frames::backtrace(p.thread()?, p.selected()?);
    ["frame", "f"] "[N]" "Show a frame whole, and select it" => p.select_frame(number(text, p.selected()?)?)?;
    ["up"] "" "Select the caller's frame" => p.select_frame(p.selected()? + 1)?;
    ["down"] "" "Select the callee's frame"
        => p.select_frame(p.selected()?.checked_sub(1).context("this is the innermost frame.")?)?;
    ["print", "p"] "VALUE" "Show a variable, #object or Class.static, with .field and [index] after it"
        => contents::describe(p.cx, expression::evaluate(p.cx, p.view().ok(), text)?, 2);
    ["threads"] "" "List the threads" => frames::threads(p.world, p.session.thread);
    ["thread", "t"] "N" "Select a thread, to look at or to step"
        => p.select_thread(required(text, "which thread? See `threads`.")?)?;
    ["pool"] "[CLASS]" "Show a constant pool, and what each entry has resolved to" => memory::pool(p.class(text)?);
    ["heap"] "" "Show the spaces, the TLABs and the free-list holes" => memory::heap(p.world);
    ["layout"] "VALUE" "Show an object's space, age, header, fields and padding"
        => memory::layout(p.cx, expression::evaluate(p.cx, p.view().ok(), text)?.object().context("that is not an object.")?);
    ["gc"] "[young]" "Collect the whole heap, or the young generation" => Verdict::Collect(match text {
        "" | "full" => Cause::Explicit,
        "young" => Cause::Young,
        _ => bail!("write `gc` or `gc young`."),
    });
    ["help", "h", "?"] "" "List the commands" => help();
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
fn command(word: &str) -> Option<&'static Command> {
    let mut starting = COMMANDS
        .iter()
        .filter(|command| command.names[0].starts_with(word));
    let only = starting.next().filter(|_| starting.next().is_none());
    COMMANDS
        .iter()
        .find(|command| command.names.contains(&word))
        .or(only)
}

fn help() -> String {
    let row = |Command {
                   names,
                   argument,
                   help,
                   ..
               }: &Command| {
        format!(
            "  {:<22} {help}\n",
            format!("{} {argument}", names[..names.len().min(2)].join(", "))
        )
    };
    COMMANDS.iter().map(row).collect::<String>()
        + "Enter repeats the last command, and Tab completes."
}

fn quit() -> String {
    runtime::exit(0)
}

fn required<'a>(text: &'a str, question: &'static str) -> Result<&'a str> {
    ensure!(!text.is_empty(), question);
    Ok(text)
}

fn number<T: std::str::FromStr>(text: &str, default: T) -> Result<T> {
    if text.is_empty() {
        Ok(default)
    } else {
        text.parse()
            .ok()
            .with_context(|| format!("`{text}` is not a number."))
    }
}

impl<'a> Prompt<'a> {
    /// `notice` is the reason for a new stop, after which the frame is shown.
    pub fn run(&mut self, notice: Option<String>) -> Verdict {
        if let Some(notice) = notice {
            if self.thread().is_err() {
                let running_own = self
                    .world
                    .threads()
                    .find(|thread| program::own_frame(thread).is_some());
                self.session.thread = running_own.map_or(0, |thread| thread.peer().id);
            }
            if !notice.is_empty() {
                terminal::print(&terminal::style().paint(Ink::Event, notice));
            }
            let frame = self.selected().and_then(|depth| self.select_frame(depth));
            terminal::print(&frame.unwrap_or_else(|error| error.to_string()));
        }
        loop {
            let (cx, frame) = (self.cx, self.selected_frame());
            let names = COMMANDS.iter().map(|command| command.names[0]);
            let words = || Words::new(cx, frame, names, |word| Some(command(word)?.names[0]));
            let Some(line) = self.session.terminal.read(words) else {
                if let Terminal::Interactive(_) = self.session.terminal {
                    quit();
                }
                // A script has ended, so the program runs on by itself.
                self.points.write().clear();
                return Verdict::Resume(Goal::None);
            };
            if !line.trim().is_empty() {
                self.session.last_command = line.trim().into();
            }
            let line = self.session.last_command.clone();
            let (word, text) = line.split_once(char::is_whitespace).unwrap_or((&line, ""));
            let found = command(word).with_context(|| {
                format!("there is no command `{word}`. Type `help` for the list.")
            });
            match found.and_then(|command| (command.run)(self, text.trim())) {
                _ if word.is_empty() => {}
                Ok(Reply::Leave(verdict)) => return verdict,
                Ok(Reply::Text(text)) => terminal::print(&text),
                Err(error) => {
                    terminal::print(&terminal::style().paint(Ink::Alarm, format!("error: {error}")))
                }
            }
        }
    }

    /// Those that have frames.
    fn threads(&self) -> impl Iterator<Item = &'a Thread> {
        self.world
            .threads()
            .filter(|thread| thread.find_frame(Some).is_some())
    }

    fn thread(&self) -> Result<&'a Thread> {
        let selected = self
            .threads()
            .find(|thread| thread.peer().id == self.session.thread);
        selected.context("no thread is selected. See `threads`.")
    }

    fn selected(&self) -> Result<usize> {
        let thread = self.thread()?;
        // The thread that stopped by itself stands at an instruction of interest, even in the JDK.
        let own = || program::own_frame(thread).filter(|_| thread.peer().id != self.cx.peer().id);
        Ok(self.depth.or_else(|| Some(own()?.0)).unwrap_or(0))
    }

    fn view(&self) -> Result<FrameView<'a>> {
        frame_views(self.thread()?)
            .nth(self.selected()?)
            .context("there is no such frame.")
    }

    fn selected_frame(&self) -> Option<Location> {
        Some(self.view().ok()?.frame)
    }

    fn select_frame(&mut self, depth: usize) -> Result<String> {
        let text = frames::whole(self.cx, self.thread()?, depth)
            .with_context(|| format!("there is no frame {depth}. See `backtrace`."))?;
        *self.depth = Some(depth);
        Ok(text)
    }

    fn select_thread(&mut self, text: &str) -> Result<String> {
        let is_meant = |thread: &&Thread| {
            thread.peer().id.to_string() == text || frames::thread_name(thread) == text
        };
        let thread = self
            .threads()
            .find(is_meant)
            .context("there is no such thread. See `threads`.")?;
        (self.session.thread, *self.depth) = (thread.peer().id, None);
        self.select_frame(self.selected()?)
    }

    /// A move from the selected frame that passes over its calls.
    fn way(&self, unit: Unit, count: u64) -> Result<Move> {
        let (thread, FrameView { frame, address, .. }) = (self.thread()?, self.view()?);
        let from = Position::of(thread, frame, self.selected()?, address);
        Ok(Move {
            thread: program::thread_id(thread),
            unit,
            count,
            from,
            ceiling: Some(from.height),
        })
    }

    fn advance(&self, unit: Unit, enters_calls: bool, count: &str) -> Result<Verdict> {
        let mut way = self.way(unit, number(count, 1)?)?;
        ensure!(way.count > 0, "the count must be at least 1.");
        way.ceiling.take_if(|_| enters_calls);
        Ok(Verdict::Resume(Goal::Move(way)))
    }

    fn finish(&self) -> Result<Verdict> {
        let caller = frame_views(self.thread()?).nth(self.selected()? + 1);
        // What the JDK does with a callback's result cannot be seen.
        let is_seen = caller.is_some_and(|caller| program::is_own(caller.frame.method.class()));
        let unit = if is_seen {
            Unit::Return(self.view()?.frame.method.return_type())
        } else {
            Unit::Bytecode
        };
        let way = self.way(unit, 1)?;
        Ok(Verdict::Resume(Goal::Move(Move {
            ceiling: Some(way.from.height - 1),
            ..way
        })))
    }

    fn add(&mut self, point: Point) -> Result<String> {
        let note = if point.check(self.cx)? {
            ""
        } else {
            " (pending: no class loaded so far has it)"
        };
        self.session.last_point += 1;
        let text = format!("{}: stop at {point}{note}", self.session.last_point);
        self.points.write().push((self.session.last_point, point));
        interpreter::reconsider_observed(self.cx);
        Ok(text)
    }

    fn list_points(&self) -> String {
        let lines: String = self
            .points
            .read()
            .iter()
            .map(|(number, point)| format!("{number}: stop at {point}\n"))
            .collect();
        if lines.is_empty() {
            "There are no breakpoints.".into()
        } else {
            lines
        }
    }

    fn delete(&self, text: &str) -> Result<String> {
        let doomed = number(text, 0)?;
        let count = self
            .points
            .write()
            .extract_if(.., |(number, _)| text.is_empty() || *number == doomed)
            .count();
        ensure!(
            count > 0 || text.is_empty(),
            "there is no point {doomed}. See `break`."
        );
        Ok(self.list_points())
    }

    fn class(&self, name: &str) -> Result<&'static Class> {
        if name.is_empty() {
            return Ok(self.view()?.frame.method.class());
        }
        expression::class_named(self.cx, name)
            .with_context(|| format!("no class {name} is loaded."))
    }
}
