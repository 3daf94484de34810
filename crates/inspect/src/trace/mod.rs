//! Follows the traced methods on each thread, and hands their steps and events to the [`Sink`]s.
//!
//! Invariant: a thread's [`Track`] holds exactly its traced frames, because each one ends in a
//! return instruction or an `unwound` event. One lock orders all output, and is never held across a
//! safepoint.

mod console;
mod json;
mod lines;
mod replay;
mod text;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::Result;
use classfile::Bytecode;
use classfile::dump::escaped;
use heap::{Collection, Ref};
use indicatif::HumanCount;
use interpreter::{Observer, Step};
use parking_lot::Mutex;
use runtime::{Class, Handle, Listener, Location, Method, Object, Thread, Throws, World, field};
use rustc_hash::FxHashMap;
use serde_json::json;

use self::lines::Lines;
use crate::datum::{Datum, abridged};
use crate::event::{Audience, Event};
use crate::listing::{self, Listing, Op};
use crate::output::{Document, report};
use crate::pattern::Pattern;
use crate::program::{self, thread_id};
use crate::{Config, Format, tables};

/// The steps in a replay page, unless the user sets a limit.
const PAGE_LIMIT: u64 = 100_000;
/// How much of an exception's message is given in words.
const LONGEST_MESSAGE: usize = 200;

/// One way of writing the trace.
#[allow(unused_variables)]
trait Sink: Send {
    /// Before the first step.
    fn starting(&mut self, cx: &Thread, world: &World) {}

    fn step(&mut self, cx: &Thread, track: &Track, step: Step, op: &Op);

    fn event(&mut self, track: Option<&Track>, event: &Event);

    /// The exception has reached the track's innermost call. If it `unwinds`, it ends that.
    fn exception(&mut self, cx: &Thread, track: &Track, throwable: Object<'_>, unwinds: bool) {}

    fn printed(&mut self, is_error: bool, bytes: &[u8]) {}

    fn thread_ending(&mut self, cx: &Thread, track: &Track) {}

    fn resolved(&mut self, class: &'static Class, index: u16) {}

    fn collecting(&mut self, cx: &Thread) {}

    fn objects_moved(&mut self, collection: Collection, forward: &dyn Fn(Ref) -> Option<Ref>) {}

    fn collected(&mut self, cx: &Thread) {}

    /// The program is about to end by `System.exit`, a signal or a deadlock.
    fn halting(&mut self, cx: &Thread) {}

    /// Whether nothing more can be written.
    fn is_broken(&self) -> bool {
        false
    }

    fn finish(&mut self);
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

impl Track {
    /// The call that is taking a step.
    fn call(&self) -> &Call {
        self.calls.last().expect("a call")
    }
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
    writes_page: bool,
    state: Mutex<State>,
    has_begun: AtomicBool,
    is_over: AtomicBool,
}

fn is_halt(method: &Method) -> bool {
    method.name == "halt" && method.class().name == "java/lang/Shutdown"
}

impl Tracer {
    /// `None` if nothing is to be traced.
    pub fn new(config: &Config) -> Result<Option<Tracer>> {
        let mut sinks: Vec<(Box<dyn Sink>, u64)> = Vec::new();
        if let Some(path) = &config.trace_html {
            let limit = config.trace_limit.unwrap_or(PAGE_LIMIT);
            let replay = replay::Replay::new(Document::create(path)?, limit);
            sinks.push((Box::new(replay), limit));
        }
        let is_implied = (config.trace || config.trace_limit.is_some()) && sinks.is_empty();
        if is_implied || config.trace_file.is_some() || config.trace_format.is_some() {
            let lines = Lines::open(config.trace_file.as_deref(), config.step)?;
            let sink: Box<dyn Sink> = match config.trace_format {
                Some(Format::Json) => Box::new(json::Json::new(lines)),
                _ => Box::new(text::Text::new(lines)),
            };
            sinks.push((sink, config.trace_limit.unwrap_or(u64::MAX)));
        }
        if sinks.is_empty() {
            return Ok(None);
        }
        Ok(Some(Tracer {
            pattern: config.pattern.clone(),
            writes_page: config.trace_html.is_some(),
            state: Mutex::new(State {
                sinks,
                ..State::default()
            }),
            has_begun: false.into(),
            is_over: false.into(),
        }))
    }

    fn traces(&self, method: &Method) -> bool {
        let class = method.class();
        match &self.pattern {
            Some(pattern) => pattern.names_class(class) || pattern.names_member(class, method.name),
            None => program::is_own(class),
        }
    }

    /// The page must know when these methods of the JDK are called, traced or not.
    fn is_followed_for_page(&self, method: &Method) -> bool {
        self.writes_page && (console::is_writer(method) || is_halt(method))
    }

    /// `step` is the first of such a method.
    fn note_for_page(&self, cx: &Thread, step: Step) {
        if is_halt(step.frame.method) {
            self.each_sink(|sink| sink.halting(cx));
        } else if let Some((is_error, bytes)) = console::written(cx, step) {
            self.each_sink(|sink| sink.printed(is_error, &bytes));
        }
    }

    fn class_event(&self, cx: &Thread, kind: &'static str, class: &Class) {
        let is_shown = match &self.pattern {
            Some(pattern) => {
                pattern.names_class(class) && (program::has_started() || program::is_own(class))
            }
            None => program::is_own(class),
        };
        if is_shown {
            let name = class.to_string();
            let text = format!("{kind} {}", escaped(&name));
            self.state
                .lock()
                .emit(cx, Event::new(kind, text, json!({ "class": name })));
        }
    }

    fn each_sink(&self, visit: impl FnMut(&mut Box<dyn Sink>)) {
        self.state
            .lock()
            .sinks
            .iter_mut()
            .map(|(sink, _)| sink)
            .for_each(visit);
    }

    /// Reports an exception at a frame, if that is traced. Without a handler, the frame ends.
    fn exception(&self, cx: &Thread, throwable: Handle, frame: Location, handler: Option<u32>) {
        let mut state = self.state.lock();
        let is_top =
            |call: &Call| call.listing.method == frame.method && call.previous == Some(frame.pc);
        let Some(track) = state
            .tracks
            .get_mut(&thread_id(cx))
            .filter(|track| track.calls.last().is_some_and(is_top))
        else {
            return;
        };
        let (object, number) = (cx.get(throwable), tables::number_of(cx.get(throwable)));
        let (brief, class) = (Datum::from(object).brief(cx), object.class().to_string());
        if track.throwing.replace(number) != Some(number) {
            let message = object
                .reference(field!("java/lang/Throwable", "detailMessage"))
                .map(|text| text.to_name());
            let origin = runtime::Backtrace::of(object).and_then(runtime::Backtrace::origin);
            let origin = origin
                .filter(|origin| origin.method != frame.method)
                .map(|origin| listing::title(origin.method));
            let mut text = format!("throw {brief}");
            text.extend(
                message
                    .as_ref()
                    .map(|message| format!(": {}", abridged(escaped(message), LONGEST_MESSAGE))),
            );
            text.extend(origin.map(|origin| format!(" (made in {origin})")));
            let details = json!({ "exception": class, "id": number, "message": message });
            state.emit(cx, Event::new("throw", text, details));
            state.show_exception(cx, object, false);
        }
        let details = json!({
            "exception": class,
            "id": number,
            "class": frame.method.class().to_string(),
            "method": frame.method.name,
            "pc": handler.unwrap_or(frame.pc),
        });
        if let Some(handler) = handler {
            state.emit(
                cx,
                Event::new("catch", format!("catch {brief} at {handler}"), details),
            );
        } else {
            let text = format!("{} throws {brief}", listing::title(frame.method));
            state.emit(cx, Event::new("unwind", text, details));
            state.show_exception(cx, object, true);
            state.end_call(cx);
        }
    }
}

impl State {
    fn emit(&mut self, cx: &Thread, event: Event) {
        let track = self.tracks.get(&thread_id(cx));
        self.sinks
            .iter_mut()
            .for_each(|(sink, _)| sink.event(track, &event));
    }

    fn show_exception(&mut self, cx: &Thread, throwable: Object<'_>, unwinds: bool) {
        for (sink, _) in &mut self.sinks {
            sink.exception(cx, &self.tracks[&thread_id(cx)], throwable, unwinds);
        }
    }

    fn end_call(&mut self, cx: &Thread) {
        let calls = &mut self
            .tracks
            .get_mut(&thread_id(cx))
            .expect("a track with a call")
            .calls;
        calls.pop();
        // Nothing tells of the end of a virtual thread.
        if calls.is_empty() && cx.is_virtual() {
            self.tracks.remove(&thread_id(cx));
        }
    }

    fn add_track(&mut self, cx: &Thread, id: i64) {
        let mut name = escaped(&cx.name());
        if name.is_empty() || self.tracks.values().any(|track| track.name == name) {
            name += &format!("#{id}");
        }
        self.tracks.insert(
            id,
            Track {
                number: self.track_count,
                name,
                calls: Vec::new(),
                throwing: None,
            },
        );
        self.track_count += 1;
    }

    fn step(&mut self, cx: &Thread, step: Step) {
        let (id, Location { method, pc, .. }) = (thread_id(cx), step.frame);
        let Some(track) = self.tracks.get_mut(&id) else {
            self.add_track(cx, id);
            return self.step(cx, step);
        };
        let is_same_call = |call: &Call| {
            let is_call = |pc| matches!(call.listing.op(pc).instruction, Bytecode::Invoke(..));
            call.listing.method == method && (pc != 0 || !call.previous.is_some_and(is_call))
        };
        if !track.calls.last().is_some_and(is_same_call) {
            track.calls.push(Call {
                listing: Listing::of(method),
                previous: None,
            });
        }
        let top = track.calls.len() - 1;
        let op = track.calls[top].listing.op(pc);
        self.sinks
            .iter_mut()
            .for_each(|(sink, _)| sink.step(cx, track, step, op));
        let returns = matches!(op.instruction, Bytecode::Return(_));
        (track.calls[top].previous, track.throwing) = (Some(pc), None);
        self.steps += 1;
        if returns {
            self.end_call(cx);
        }
    }

    /// Ends the sinks that can take no further step.
    fn cut(&mut self) {
        let steps = self.steps;
        for (mut sink, _) in self
            .sinks
            .extract_if(.., |(sink, limit)| steps == *limit || sink.is_broken())
        {
            let count = HumanCount(steps);
            let text =
                format!("cut at the limit of {count} steps (--trace-limit); the program runs on");
            sink.event(None, &Event::new("limit", text, json!({ "steps": steps })));
            sink.finish();
        }
    }
}

impl Observer for Tracer {
    fn observes(&self, method: &'static Method) -> bool {
        let is_needed = self.traces(method) || self.is_followed_for_page(method);
        is_needed && !self.is_over.load(Relaxed)
    }

    fn step(&self, cx: &mut Thread, step: Step) -> Throws<()> {
        if self.is_over.load(Relaxed) || !program::has_started() {
            return Ok(());
        }
        if self.is_followed_for_page(step.frame.method) {
            if step.frame.pc == 0 {
                self.note_for_page(cx, step);
            }
            if !self.traces(step.frame.method) {
                return Ok(());
            }
        }
        if !self.has_begun.load(Relaxed) && !self.has_begun.swap(true, Relaxed) {
            cx.stop_the_world(|cx, world| self.each_sink(|sink| sink.starting(cx, world)));
        }
        let mut state = self.state.lock();
        state.cut();
        if !state.sinks.is_empty() {
            cx.scope(|cx| state.step(cx, step));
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
        state
            .sinks
            .drain(..)
            .for_each(|(mut sink, _)| sink.finish());
        match &self.pattern {
            _ if self.has_begun.load(Relaxed) || !program::has_started() => {}
            Some(pattern) => report(format_args!(
                "warning: no method that `{pattern}` names has run\nhelp: write Class, Class.method or package.*"
            )),
            None => report(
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
        state
            .sinks
            .iter_mut()
            .for_each(|(sink, _)| sink.resolved(class, index));
        let is_user = |call: &Call| {
            let uses_entry = |pc| call.listing.op(pc).instruction.constant() == Some(index);
            call.listing.method.class() == class && call.previous.is_some_and(uses_entry)
        };
        if state
            .tracks
            .get(&thread_id(cx))
            .and_then(|track| track.calls.last())
            .is_some_and(is_user)
            && let Some(target) = listing::target(class, index)
        {
            let details = json!({ "class": class.to_string(), "index": index, "target": target });
            state.emit(
                cx,
                Event::new("resolve", format!("resolve #{index} to {target}"), details),
            );
        }
    }

    fn unwound(&self, cx: &mut Thread, throwable: Handle, frame: Location) {
        self.exception(cx, throwable, frame, None);
    }

    fn caught(&self, cx: &mut Thread, throwable: Handle, frame: Location, handler: u32) {
        self.exception(cx, throwable, frame, Some(handler));
    }

    fn collecting(&self, cx: &Thread, _: &World) {
        self.each_sink(|sink| sink.collecting(cx));
    }

    fn objects_moved(&self, collection: Collection, forward: &dyn Fn(Ref) -> Option<Ref>) {
        self.each_sink(|sink| sink.objects_moved(collection, forward));
    }

    fn collected(&self, cx: &Thread, _: &World) {
        self.each_sink(|sink| sink.collected(cx));
        if program::has_started() {
            self.state.lock().emit(cx, Event::last_collection());
        }
    }

    fn thread_ending(&self, cx: &mut Thread) {
        let mut state = self.state.lock();
        if state.tracks.len() > 1 && state.tracks.contains_key(&thread_id(cx)) {
            state.emit(cx, Event::new("end", "the thread ends".into(), json!({})));
        }
        if let Some(track) = state.tracks.remove(&thread_id(cx)) {
            for (sink, _) in &mut state.sinks {
                sink.thread_ending(cx, &track);
            }
        }
    }
}

impl Audience for Tracer {
    fn hear(&self, cx: &Thread, event: &Event) {
        self.state.lock().emit(cx, event.clone());
        if event.kind == "deadlock" {
            self.each_sink(|sink| sink.halting(cx));
        }
    }
}
