//! The loop that reads commands while the world is stopped, and what they do.

use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Context, Result, bail, ensure};
use heap::Cause;
use interpreter::{FrameView, frame_views};
use runtime::{Class, Location, Thread, World};

use super::commands::{self, Reply};
use super::completion::Words;
use super::condition::{self, Condition};
use super::expression::{self, Scope};
use super::goal::{Goal, Move, Position, Unit};
use super::points::{Point, SetPoint};
use super::terminal::{self, Terminal};
use super::{Session, Stepper, frames, memory, past};
use crate::schedule::working_memory;
use crate::style::{Ink, counted};
use crate::{contents, program};

/// A value that is wider than this is printed one entry to a line.
const WIDTH: usize = 100;

pub enum Verdict {
    Resume(Goal),
    /// Collect, and come back to the prompt.
    Collect(Cause),
}

pub struct Prompt<'a> {
    pub cx: &'a Thread,
    pub world: &'a World<'a>,
    pub stepper: &'a Stepper,
    pub session: &'a mut Session,
    /// The selected frame, counted from the innermost. By default it is the program's innermost.
    pub depth: &'a mut Option<usize>,
    /// How far the last `back` looked.
    pub looked_back: usize,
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
            self.drop_hopeless_points();
            if !notice.is_empty() {
                terminal::print(&terminal::style().paint(Ink::Event, notice));
            }
            let frame = self.selected().and_then(|depth| self.select_frame(depth));
            terminal::print(&frame.unwrap_or_else(|error| error.to_string()));
            if let Some(table) = working_memory::table(self.cx)
                && !table.rows.is_empty()
            {
                terminal::print(&format!("\n{}", memory::working_memory(&table)));
            }
            if !self.session.displays.is_empty() {
                terminal::print(&self.displays());
            }
        }
        loop {
            let (cx, frame) = (self.cx, self.selected_frame());
            let words = || Words::new(cx, frame, commands::names(), commands::full_name);
            let Some(line) = self.session.terminal.read(words) else {
                if let Terminal::Interactive(_) = self.session.terminal {
                    commands::quit();
                }
                // A script has ended, so the program runs on by itself.
                self.stepper.points.write().clear();
                return Verdict::Resume(Goal::None);
            };
            if !line.trim().is_empty() {
                self.session.last_command = line.trim().into();
            }
            let line = self.session.last_command.clone();
            if line.is_empty() {
                continue;
            }
            match commands::run(self, &line) {
                Ok(Reply::Leave(verdict)) => return verdict,
                Ok(Reply::Text(text)) => terminal::print(&text),
                Err(error) => {
                    terminal::print(&terminal::style().paint(Ink::Alarm, format!("error: {error}")))
                }
            }
        }
    }

    /// Removes the pending points that, with the classes loaded since, turn out to name nothing.
    fn drop_hopeless_points(&self) {
        self.stepper.points.write().retain(|set| {
            if set.is_pending.load(Relaxed)
                && let Err(error) = set.point.check(self.cx)
            {
                let text = format!("Point {} is removed: {error}", set.number);
                terminal::print(&terminal::style().paint(Ink::Alarm, text));
                return false;
            }
            true
        });
    }

    /// Those that have frames.
    fn threads(&self) -> impl Iterator<Item = &'a Thread> {
        self.world
            .threads()
            .filter(|thread| thread.find_frame(Some).is_some())
    }

    pub fn thread(&self) -> Result<&'a Thread> {
        let selected = self
            .threads()
            .find(|thread| thread.peer().id == self.session.thread);
        selected.context("no thread is selected. See `threads`.")
    }

    pub fn selected(&self) -> Result<usize> {
        let thread = self.thread()?;
        // The thread that stopped by itself stands at an instruction of interest, even in the JDK.
        let mut default = 0;
        if thread.peer().id != self.cx.peer().id
            && let Some((depth, _)) = program::own_frame(thread)
        {
            default = depth;
        }
        Ok(self.depth.unwrap_or(default))
    }

    pub fn scope(&self) -> Scope<'a> {
        Scope {
            cx: self.cx,
            view: self.view().ok(),
        }
    }

    pub fn view(&self) -> Result<FrameView<'a>> {
        frame_views(self.thread()?)
            .nth(self.selected()?)
            .context("there is no such frame.")
    }

    fn selected_frame(&self) -> Option<Location> {
        Some(self.view().ok()?.frame)
    }

    pub fn select_frame(&mut self, depth: usize) -> Result<String> {
        let text = frames::whole(self.cx, self.thread()?, depth)
            .with_context(|| format!("there is no frame {depth}. See `backtrace`."))?;
        *self.depth = Some(depth);
        Ok(text)
    }

    pub fn select_thread(&mut self, text: &str) -> Result<String> {
        let is_meant = |thread: &&Thread| {
            thread.peer().id.to_string() == text || frames::thread_name(thread) == text
        };
        let thread = self
            .threads()
            .find(is_meant)
            .context("there is no such thread. See `threads`.")?;
        (self.session.thread, *self.depth) = (thread.peer().id, None);
        self.looked_back = 0;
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
            target: None,
        })
    }

    pub fn advance(&self, unit: Unit, enters_calls: bool, count: usize) -> Result<Verdict> {
        let mut way = self.way(unit, count as u64)?;
        if enters_calls {
            way.ceiling = None;
        }
        Ok(Verdict::Resume(Goal::Move(way)))
    }

    pub fn until(&self, place: &str) -> Result<Verdict> {
        let frame = self.view()?.frame;
        if place.is_empty() {
            let line = frame.line().context("this code has no line numbers.")?;
            return self.advance(Unit::LineAfter(line), false, 1);
        }
        ensure!(
            !place.contains(' '),
            "`until` takes one place, and no condition."
        );
        let target = Point::breakpoint(place, Some(frame))?;
        target.check(self.cx)?;
        let way = self.way(Unit::Bytecode, 1)?;
        Ok(Verdict::Resume(Goal::Move(Move {
            ceiling: Some(way.from.height - 1),
            target: Some(target),
            ..way
        })))
    }

    /// Runs to the stop at a point that is `count` stops from here.
    pub fn resume(&self, count: usize) -> Result<Verdict> {
        if count == 1 {
            return Ok(Verdict::Resume(Goal::None));
        }
        ensure!(
            !self.stepper.points.read().is_empty(),
            "there is no point whose stops could be counted. To run {count} bytecodes, write `step {count}`."
        );
        Ok(Verdict::Resume(Goal::Pass(count as u64 - 1)))
    }

    pub fn back(&mut self, age: usize) -> Result<String> {
        let (thread, past) = (self.thread()?, self.stepper.past.lock());
        let id = program::thread_id(thread);
        // The last frame on record is the present one, unless the thread has gone on in the JDK.
        let is_top = |view: FrameView| {
            thread
                .find_frame(Some)
                .is_some_and(|top| (top.method, top.pc) == (view.frame.method, view.frame.pc))
        };
        let present = usize::from(past.of(self.cx, id).next().is_some_and(is_top));
        let earlier = || past.of(self.cx, id).skip(present);
        let view = earlier().nth(age - 1).with_context(|| {
            let count = counted(earlier().count() as u64, "earlier bytecode");
            let most = counted(past::MOST_STEPS as u64, "step");
            format!("this thread has {count} on record. The last {most} of all threads are kept.")
        })?;
        self.looked_back = age;
        Ok(frames::earlier(self.cx, thread, &view, age))
    }

    pub fn finish(&self) -> Result<Verdict> {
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

    /// Sets the point that `parse` makes of the text before any `if`.
    pub fn add(
        &mut self,
        text: &str,
        parse: fn(&str, Option<Location>) -> Result<Point>,
    ) -> Result<String> {
        let spaced = format!(" {text} ");
        let (place, condition) = match spaced.split_once(" if ") {
            Some((place, test)) => (place.trim(), Some(Condition::parse(test)?)),
            None => (text, None),
        };
        if let Some((_, extra)) = place.replace(", ", ",").split_once(char::is_whitespace) {
            bail!(
                "`{}` is too much. A condition follows the word `if`.",
                extra.trim()
            );
        }
        let point = parse(place, self.selected_frame())?;
        let is_pending = !point.check(self.cx)?;
        self.session.last_point += 1;
        let set = SetPoint {
            number: self.session.last_point,
            point,
            condition,
            ignores: 0.into(),
            is_pending: is_pending.into(),
        };
        let reply = set.to_string();
        self.stepper.points.write().push(set);
        Ok(reply)
    }

    pub fn list_points(&self) -> String {
        let points = self.stepper.points.read();
        if points.is_empty() {
            return "There are no breakpoints.".into();
        }
        points.iter().map(|set| format!("{set}\n")).collect()
    }

    pub fn ignore(&self, number: u32, count: u64) -> Result<String> {
        let points = self.stepper.points.read();
        let set = points.iter().find(|set| set.number == number);
        let set = set.with_context(|| format!("there is no point {number}. See `break`."))?;
        set.ignores.store(count, Relaxed);
        Ok(set.to_string())
    }

    /// Without a number, all.
    pub fn delete(&self, number: Option<u32>) -> Result<String> {
        let mut points = self.stepper.points.write();
        match number {
            None => points.clear(),
            Some(number) => {
                let index = points.iter().position(|set| set.number == number);
                points.remove(
                    index.with_context(|| format!("there is no point {number}. See `break`."))?,
                );
            }
        }
        drop(points);
        Ok(self.list_points())
    }

    /// A value with what it holds to `depth` levels, or the result of a condition.
    pub fn print(&self, text: &str, depth: usize) -> Result<String> {
        if condition::has_operator(text) {
            return Ok(Condition::parse(text)?.holds(&self.scope())?.to_string());
        }
        let value = self.scope().evaluate(text)?;
        Ok(contents::describe(self.cx, value, depth, WIDTH))
    }

    fn displays(&self) -> String {
        let line = |(number, text): &(u32, String)| match self.print(text, 1) {
            Ok(value) => format!("  {number}: {text} = {value}\n"),
            Err(error) => format!("  {number}: {text}: {error}\n"),
        };
        match &self.session.displays[..] {
            [] => "Nothing is displayed.".into(),
            displays => displays.iter().map(line).collect(),
        }
    }

    pub fn display(&mut self, text: &str) -> Result<String> {
        let Session {
            displays,
            last_display,
            ..
        } = &mut *self.session;
        if !text.is_empty() && displays.iter().all(|(_, other)| other != text) {
            if condition::has_operator(text) {
                Condition::parse(text)?;
            }
            *last_display += 1;
            displays.push((*last_display, text.into()));
        }
        Ok(self.displays())
    }

    /// Without a number, all.
    pub fn undisplay(&mut self, number: Option<u32>) -> Result<String> {
        let displays = &mut self.session.displays;
        match number {
            None => displays.clear(),
            Some(number) => {
                let index = displays.iter().position(|(other, _)| *other == number);
                displays.remove(index.with_context(|| format!("there is no display {number}."))?);
            }
        }
        Ok(self.displays())
    }

    pub fn working_memory(&self) -> Result<String> {
        let table = working_memory::table(self.cx)
            .context("working memory is simulated only under --schedule=SEED.")?;
        Ok(memory::working_memory(&table))
    }

    pub fn class(&self, name: &str) -> Result<&'static Class> {
        if name.is_empty() {
            return Ok(self.view()?.frame.method.class());
        }
        expression::class_named(self.cx, name)
            .with_context(|| format!("no class {name} is loaded."))
    }
}
