//! Follows the traced methods on each thread, and hands their steps and events to the [`Sink`]s.
//!
//! Invariant: a thread's [`Track`] holds exactly its traced frames, because each one ends in a
//! return instruction or an `unwound` event. One lock orders all output, and is never held across a
//! safepoint.

mod json;
mod objects;
mod output;
mod replay;
mod text;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::Result;
use classfile::dump::escaped;
use classfile::{BasicType, Instruction};
use heap::{Collection, Ref, Space};
use interpreter::{Observer, Step};
use parking_lot::Mutex;
use runtime::{Class, Frame, Handle, Listener, Method, Thread, Throws, Value, World, field, vm};
use rustc_hash::FxHashMap;
use serde_json::json;

use self::output::Output;
use crate::datum::Datum;
use crate::listing::{self, Listing, Op};
use crate::program::{self, Pattern};
use crate::style::{bytes, grouped};
use crate::{Config, Format, tables};

/// The steps in a replay page, unless the user sets a limit.
const PAGE_LIMIT: u64 = 100_000;

/// One way of writing the trace.
#[allow(unused_variables)]
trait Sink: Send {
    /// Before the first step.
    fn starting(&mut self, cx: &Thread, world: &World) {}

    /// The track's last call is the one that steps.
    fn step(&mut self, cx: &Thread, track: &Track, step: Step, op: &Op);

    fn event(&mut self, track: Option<&Track>, event: &Event);

    fn resolved(&mut self, class: &'static Class, index: u16) {}

    fn collecting(&mut self) {}

    fn objects_moved(&mut self, collection: Collection, forward: &dyn Fn(Ref) -> Option<Ref>) {}

    fn collected(&mut self, cx: &Thread) {}

    /// Whether nothing more can be written.
    fn is_broken(&self) -> bool {
        false
    }

    fn finish(&mut self);
}

struct Event {
    kind: &'static str,
    /// The event in words, safe to print.
    text: String,
    /// An object with its parts, for programs to read.
    details: serde_json::Value,
}

/// A Java thread, as far as it is traced.
struct Track {
    /// Counts tracks from 0.
    number: usize,
    /// Differs from the names of the other tracks.
    name: String,
    calls: Vec<Call>,
    /// The number of the exception that is unwinding, once it has been reported.
    throwing: Option<u64>,
}

struct Call {
    listing: Arc<Listing>,
    /// The offset of the step before the one being written, or between steps of the last.
    previous: Option<u32>,
}

#[derive(Default)]
struct State {
    /// Each with the number of steps that it takes.
    sinks: Vec<(Box<dyn Sink>, u64)>,
    /// By `Thread.tid`, so that a virtual thread keeps its track.
    tracks: FxHashMap<i64, Track>,
    track_count: usize,
    steps: u64,
}

pub struct Tracer {
    pattern: Option<Pattern>,
    state: Mutex<State>,
    has_begun: AtomicBool,
    is_over: AtomicBool,
}

fn thread_id(cx: &Thread) -> i64 {
    cx.object_in(&cx.current).map_or(0, |thread| thread.get(field!("java/lang/Thread", "tid", i64)))
}

impl Tracer {
    /// `None` if nothing is to be traced.
    pub fn new(config: &Config) -> Result<Option<Tracer>> {
        let mut sinks: Vec<(Box<dyn Sink>, u64)> = Vec::new();
        if let Some(path) = &config.trace_html {
            sinks.push((Box::new(replay::Replay::new(path)?), config.trace_limit.unwrap_or(PAGE_LIMIT)));
        }
        let is_implied = (config.trace || config.trace_limit.is_some()) && sinks.is_empty();
        if is_implied || config.trace_file.is_some() || config.trace_format.is_some() {
            let output = Output::open(config.trace_file.as_deref(), config.step)?;
            let sink: Box<dyn Sink> = match config.trace_format {
                Some(Format::Json) => Box::new(json::Json::new(output)),
                _ => Box::new(text::Text::new(output)),
            };
            sinks.push((sink, config.trace_limit.unwrap_or(u64::MAX)));
        }
        Ok((!sinks.is_empty()).then(|| Tracer {
            pattern: config.pattern.clone(),
            state: Mutex::new(State { sinks, ..State::default() }),
            has_begun: false.into(),
            is_over: false.into(),
        }))
    }

    fn class_event(&self, cx: &Thread, kind: &'static str, class: &Class) {
        let is_shown = match &self.pattern {
            Some(pattern) => pattern.names_class(class) && (program::has_started() || program::is_own(class)),
            None => program::is_own(class),
        };
        if is_shown {
            let name = class.to_string();
            self.state.lock().emit(cx, kind, format!("{kind} {}", escaped(&name)), json!({ "class": name }));
        }
    }

    fn each_sink(&self, visit: impl FnMut(&mut Box<dyn Sink>)) {
        self.state.lock().sinks.iter_mut().map(|(sink, _)| sink).for_each(visit);
    }

    /// Reports an exception at a frame, if that is traced. Without a handler, the frame ends.
    fn exception(&self, cx: &Thread, throwable: Handle, frame: Frame, handler: Option<u32>) {
        let mut state = self.state.lock();
        let is_top = |call: &Call| call.listing.method == frame.method && call.previous == Some(frame.pc);
        let Some(track) =
            state.tracks.get_mut(&thread_id(cx)).filter(|track| track.calls.last().is_some_and(is_top))
        else {
            return;
        };
        let (object, number) = (cx.get(throwable), tables::number_of(cx.get(throwable)));
        let (brief, class) = (Datum::from(object).brief(cx), object.class().to_string());
        if track.throwing.replace(number) != Some(number) {
            let message =
                object.reference(field!("java/lang/Throwable", "detailMessage")).map(|text| text.to_name());
            let origin = object.reference(field!("java/lang/Throwable", "backtrace")).and_then(Frame::origin);
            let origin = origin
                .filter(|origin| origin.method != frame.method)
                .map(|origin| listing::title(origin.method));
            let mut text = format!("throw {brief}");
            text.extend(message.as_ref().map(|message| format!(": {}", escaped(message))));
            text.extend(origin.map(|origin| format!(" (made in {origin})")));
            state.emit(cx, "throw", text, json!({ "exception": class, "id": number, "message": message }));
        }
        let (owner, method) = (frame.method.class().to_string(), frame.method.name);
        let details = json!({ "exception": class, "id": number, "class": owner, "method": method, "pc": handler.unwrap_or(frame.pc) });
        if let Some(handler) = handler {
            return state.emit(cx, "catch", format!("catch {brief} at {handler}"), details);
        }
        state.emit(cx, "unwind", format!("{} throws {brief}", listing::title(frame.method)), details);
        state.tracks.entry(thread_id(cx)).and_modify(|track| _ = track.calls.pop());
    }
}

impl State {
    fn emit(&mut self, cx: &Thread, kind: &'static str, text: String, details: serde_json::Value) {
        let (track, event) = (self.tracks.get(&thread_id(cx)), Event { kind, text, details });
        self.sinks.iter_mut().for_each(|(sink, _)| sink.event(track, &event));
    }

    fn add_track(&mut self, cx: &Thread, id: i64) {
        let mut name = escaped(&cx.name());
        if name.is_empty() || self.tracks.values().any(|track| track.name == name) {
            name += &format!("#{id}");
        }
        self.tracks.insert(id, Track { number: self.track_count, name, calls: Vec::new(), throwing: None });
        self.track_count += 1;
    }

    fn step(&mut self, cx: &Thread, step: Step) {
        let (id, Frame { method, pc }) = (thread_id(cx), step.frame);
        let Some(track) = self.tracks.get_mut(&id) else {
            self.add_track(cx, id);
            return self.step(cx, step);
        };
        let is_same_call = |call: &Call| {
            let is_call = |pc| matches!(call.listing.op(pc).instruction, Instruction::Invoke(..));
            call.listing.method == method && (pc != 0 || !call.previous.is_some_and(is_call))
        };
        if !track.calls.last().is_some_and(is_same_call) {
            track.calls.push(Call { listing: Listing::of(method), previous: None });
        }
        let top = track.calls.len() - 1;
        let op = track.calls[top].listing.op(pc);
        self.sinks.iter_mut().for_each(|(sink, _)| sink.step(cx, track, step, op));
        let returns = matches!(op.instruction, Instruction::Return(_));
        (track.calls[top].previous, track.throwing) = (Some(pc), None);
        track.calls.truncate(top + usize::from(!returns));
        self.steps += 1;
        // Nothing tells of the end of a virtual thread.
        if track.calls.is_empty() && cx.current.get() != cx.peer.object.get() {
            self.tracks.remove(&id);
        }
    }

    /// Ends the sinks that can take no further step.
    fn cut(&mut self) {
        let steps = self.steps;
        for (mut sink, _) in self.sinks.extract_if(.., |(sink, limit)| steps == *limit || sink.is_broken()) {
            let text =
                format!("cut at the limit of {} steps (--trace-limit); the program runs on", grouped(steps));
            sink.event(None, &Event { kind: "limit", text, details: json!({ "steps": steps }) });
            sink.finish();
        }
    }
}

impl Observer for Tracer {
    fn observes(&self, method: &'static Method) -> bool {
        let class = method.class();
        let is_named =
            |pattern: &Pattern| pattern.names_class(class) || pattern.names_member(class, method.name);
        !self.is_over.load(Relaxed) && self.pattern.as_ref().map_or_else(|| program::is_own(class), is_named)
    }

    fn step(&self, cx: &mut Thread, step: Step) -> Throws<()> {
        if self.is_over.load(Relaxed) || !program::has_started() {
            return Ok(());
        }
        if !self.has_begun.load(Relaxed) && !self.has_begun.swap(true, Relaxed) {
            cx.stop_the_world(|cx, world| self.each_sink(|sink| sink.starting(cx, world)));
        }
        let mut state = self.state.lock();
        state.cut();
        if !state.sinks.is_empty() {
            state.step(cx, step);
        } else if !self.is_over.swap(true, Relaxed) {
            drop(state);
            interpreter::reconsider_observed(cx);
        }
        Ok(())
    }
}

impl Listener for Tracer {
    fn exiting(&self, status: i32) -> i32 {
        let mut state = self.state.lock();
        state.sinks.drain(..).for_each(|(mut sink, _)| sink.finish());
        match &self.pattern {
            _ if state.steps > 0 || !program::has_started() => {}
            Some(pattern) => crate::report(format_args!(
                "warning: no method that `{pattern}` names has run\nhelp: write Class, Class.method or package.*"
            )),
            None => crate::report(
                "warning: only the JDK's own code has run\nhelp: pick some with --trace=PATTERN",
            ),
        }
        status
    }

    fn class_loaded(&self, cx: &Thread, class: &'static Class) {
        self.class_event(cx, "load", class);
    }

    fn class_initializing(&self, cx: &Thread, class: &'static Class) {
        self.class_event(cx, "initialize", class);
    }

    fn resolved(&self, cx: &Thread, class: &'static Class, index: u16) {
        let mut state = self.state.lock();
        state.sinks.iter_mut().for_each(|(sink, _)| sink.resolved(class, index));
        let is_user = |call: &Call| {
            let uses_entry = |pc| call.listing.op(pc).instruction.constant() == Some(index);
            call.listing.method.class() == class && call.previous.is_some_and(uses_entry)
        };
        if state.tracks.get(&thread_id(cx)).and_then(|track| track.calls.last()).is_some_and(is_user)
            && let Some(target) = listing::target(class, index)
        {
            let details = json!({ "class": class.to_string(), "index": index, "target": target });
            state.emit(cx, "resolve", format!("resolve #{index} to {target}"), details);
        }
    }

    fn unwound(&self, cx: &Thread, throwable: Handle, frame: Frame) {
        self.exception(cx, throwable, frame, None);
    }

    fn caught(&self, cx: &Thread, throwable: Handle, frame: Frame, handler: u32) {
        self.exception(cx, throwable, frame, Some(handler));
    }

    fn collecting(&self, _: &World) {
        self.each_sink(|sink| sink.collecting());
    }

    fn objects_moved(&self, collection: Collection, forward: &dyn Fn(Ref) -> Option<Ref>) {
        self.each_sink(|sink| sink.objects_moved(collection, forward));
    }

    fn collected(&self, cx: &Thread, _: &World) {
        self.each_sink(|sink| sink.collected(cx));
        if program::has_started() {
            let (text, details) = last_collection();
            self.state.lock().emit(cx, "gc", text, details);
        }
    }

    fn thread_ending(&self, cx: &mut Thread) {
        let mut state = self.state.lock();
        if state.tracks.len() > 1 && state.tracks.contains_key(&thread_id(cx)) {
            state.emit(cx, "end", "the thread ends".into(), json!({}));
        }
        state.tracks.remove(&thread_id(cx));
    }

    fn stale_read(&self, cx: &Thread, variable: &str, seen: Value, latest: Value) {
        let [seen, latest] = [seen, latest].map(|value| Datum::of(cx, value, BasicType::Int).brief(cx));
        let details = json!({ "variable": variable, "seen": seen, "latest": latest });
        self.state.lock().emit(cx, "stale", stale_text(variable, &seen, &latest), details);
    }
}

pub fn stale_text(variable: &str, seen: &str, latest: &str) -> String {
    format!("stale read: {} gave {seen}, but the latest value is {latest}", escaped(variable))
}

/// The last collection, in words and in parts.
pub fn last_collection() -> (String, serde_json::Value) {
    let statistics = vm().heap.statistics();
    let pauses = [("young", statistics.young.last), ("full", statistics.full.last)];
    let pauses = pauses.into_iter().filter_map(|(kind, pause)| Some((kind, pause?)));
    let (kind, pause) = pauses.max_by_key(|(_, pause)| pause.start).expect("a collection");
    let [before, after] = [pause.before, pause.after].map(|spaces| spaces.map(|usage| usage.used));
    let changes = [Space::Eden, Space::Survivor, Space::Old].map(|space| {
        format!("{space:?} {} → {}", bytes(before[space as usize]), bytes(after[space as usize]))
    });
    let text = format!("{kind} collection ({}): {}", pause.cause.name(), changes.join(", "));
    (text, json!({ "kind": kind, "cause": pause.cause.name(), "before": before, "after": after }))
}
