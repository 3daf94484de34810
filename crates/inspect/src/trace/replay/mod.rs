//! Records a run, and writes it into the replay page. `page/recording.js` describes the recording.

mod method_area;
mod objects;
mod page;
mod reach;
mod timeline;

use std::sync::Arc;

use classfile::{Bytecode, Kind};
use heap::{Collection, Ref, Space};
use interpreter::Step;
use runtime::{Class, Location, Object, Peer, Thread, ThreadStatus, World, vm};
use serde_json::{Value, json};

use self::method_area::MethodArea;
use self::objects::Objects;
use self::timeline::Timeline;
use super::{Sink, Track};
use crate::datum::Datum;
use crate::event::Event;
use crate::listing::{self, Op};
use crate::output::Document;
use crate::program;
use crate::schedule::working_memory;

/// The frames that are kept of a run of untraced ones.
const MOST_UNTRACED: usize = 40;
/// As in `page/threads.js`.
const FRAMES_DRAWN: usize = 24;
const MOST_OUTPUT: usize = 1 << 20;

struct CallRecord {
    /// Its members other than `locals`.
    description: Value,
    /// By slot. A step changes one or two at most.
    locals: Vec<Timeline>,
}

struct OpenCall {
    call: usize,
    /// Its last bytecode step, with that step's pc and operand stack.
    last_step: usize,
    pc: u32,
    stack: Vec<Value>,
    /// The numbers of the objects in its locals and on its operand stack.
    roots: Vec<u64>,
}

#[derive(Default)]
struct ThreadRecord {
    name: String,
    open: Vec<OpenCall>,
    tlab: Timeline,
    state: Timeline,
    /// The exception that ended the thread's last step.
    thrown: Option<String>,
}

#[derive(Default)]
pub struct Replay {
    /// Taken when the recording ends.
    document: Option<Document>,
    /// How many more bytecodes will be recorded.
    room: u64,
    /// JSON already, since there are many.
    steps: Vec<String>,
    /// The last step's call, pc and operand stack, as JSON.
    last_place: String,
    last_thread: usize,
    calls: Vec<CallRecord>,
    threads: Vec<ThreadRecord>,
    /// The platform threads that have not ended, with their numbers.
    peers: Vec<(usize, Arc<Peer>, ThreadStatus)>,
    method_area: MethodArea,
    objects: Objects,
    events: Vec<Value>,
    output: Vec<Value>,
    output_size: usize,
    memory: Timeline,
    heap: Timeline,
}

/// Whether the instruction changes no object, and lets go of none for long.
fn is_quiet(instruction: Bytecode) -> bool {
    use Bytecode::*;
    !matches!(
        instruction,
        Invoke(..)
            | PutField(_)
            | PutStatic(_)
            | GetStatic(_)
            | ArrayStore(_)
            | Store(Kind::Reference, _)
            | Shuffle(classfile::Shuffle::Pop)
            | MonitorEnter
            | Throw
    )
}

fn state_name(status: ThreadStatus) -> &'static str {
    match status {
        ThreadStatus::Runnable => "runnable",
        ThreadStatus::Sleeping => "sleeping",
        ThreadStatus::Waiting | ThreadStatus::TimedWaiting => "waiting",
        ThreadStatus::Parked | ThreadStatus::TimedParked => "parked",
        ThreadStatus::Blocked => "blocked",
    }
}

/// The objects in a thread's frames, innermost first.
fn roots_in(thread: &ThreadRecord, frames: usize) -> impl Iterator<Item = u64> {
    let calls = thread.open.iter().rev().take(frames);
    calls.flat_map(|call| call.roots.iter().copied())
}

impl Replay {
    pub fn new(document: Document, limit: u64) -> Replay {
        Replay {
            document: Some(document),
            room: limit,
            ..Replay::default()
        }
    }

    fn add_thread(&mut self, cx: &Thread, track: &Track) {
        let mut thread = ThreadRecord {
            name: track.name.clone(),
            ..ThreadRecord::default()
        };
        if cx.is_virtual() {
            thread.state.set(self.steps.len(), "virtual".into());
        } else {
            thread.state.set(self.steps.len(), "runnable".into());
            let peer = (track.number, cx.peer().clone(), ThreadStatus::Runnable);
            self.peers.push(peer);
        }
        self.threads.push(thread);
    }

    /// Opens the track's last call, noting the untraced frames between it and the one before.
    fn enter(&mut self, cx: &Thread, track: &Track) {
        let (call, outer) = track.calls.split_last().expect("a call");
        let mut frames: Vec<Location> = Vec::new();
        let caller = cx.find_frame(|frame| {
            let is_outer = outer
                .last()
                .is_some_and(|it| it.listing.method == frame.method);
            if is_outer && !frames.is_empty() {
                return Some(Some(frame));
            }
            frames.push(frame);
            if frames.len() > MOST_UNTRACED {
                return Some(None);
            }
            None
        });
        let outermost = frames[frames.len() - 1].method;
        let between = frames[1..]
            .iter()
            .map(|frame| match frame.method.is_native() {
                true => json!([listing::title(frame.method), null]),
                false => json!([listing::title(frame.method), frame.pc]),
            });
        let open = &mut self.threads[track.number].open;
        let description = json!({
            "thread": track.number,
            "method": self.method_area.method_number(cx, &call.listing, self.steps.len()),
            "callerStep": open.last().map(|outer| outer.last_step),
            "between": between.collect::<Value>(),
            "moreBetween": frames.len() > MOST_UNTRACED,
            "interrupts": caller.flatten().is_some_and(|it| listing::interrupts(outermost, it)),
        });
        let slots = call.listing.variables.iter();
        self.calls.push(CallRecord {
            description,
            locals: slots.map(|_| Timeline::default()).collect(),
        });
        open.push(OpenCall {
            call: self.calls.len() - 1,
            last_step: 0,
            pc: 0,
            stack: Vec::new(),
            roots: Vec::new(),
        });
    }

    /// Reads the statics and the objects again. `thrown` is an exception that is on its way.
    fn survey(&mut self, cx: &Thread, thrown: Option<u64>) {
        let now = self.steps.len();
        self.method_area.read_statics(cx, now, &mut self.objects);
        let (threads, statics) = (&self.threads, || self.method_area.roots());
        let roots = |frames| {
            let others = threads.iter().flat_map(move |it| roots_in(it, frames));
            thrown
                .into_iter()
                .chain(roots_in(&threads[self.last_thread], frames))
                .chain(statics())
                .chain(others)
        };
        let near = roots(FRAMES_DRAWN).collect();
        self.objects.survey(cx, now, near, roots(usize::MAX));
    }

    fn audit(&mut self, cx: &Thread) {
        let frames = self.threads.iter().flat_map(|it| roots_in(it, usize::MAX));
        self.objects.audit(cx, frames);
    }

    fn sample_working_memory(&mut self, cx: &Thread) {
        if let Some(table) = working_memory::table(cx) {
            let rows = table.rows.iter();
            let rows: Value = rows
                .map(|it| json!([it.variable, it.latest, it.older]))
                .collect();
            let table =
                json!({ "threads": table.threads, "rows": rows, "omissions": table.omissions });
            self.memory.set(self.steps.len(), table);
        }
    }

    /// Adds a step at `last_place`, with the heap's size and the threads' states as they are now.
    fn push_step(&mut self, further_members: &str) {
        let (now, statistics) = (self.steps.len(), vm().heap.statistics());
        let usage =
            [Space::Eden, Space::Survivor, Space::Old].map(|space| statistics.pool(space).usage);
        let figures = json!([usage.map(|it| it.used), usage.map(|it| it.committed)]);
        self.heap.set(now, figures);
        for (number, peer, last) in &mut self.peers {
            if peer.status() != *last {
                *last = peer.status();
                self.threads[*number]
                    .state
                    .set(now, state_name(*last).into());
            }
        }
        let step = format!("[{}{further_members}]", self.last_place);
        self.steps.push(step);
    }

    fn recording(&self) -> String {
        let calls = self.calls.iter().map(|record| {
            let mut call = record.description.clone();
            call["locals"] = record.locals.iter().map(|slot| json!(slot.0)).collect();
            call
        });
        let threads = self.threads.iter();
        let threads =
            threads.map(|it| json!({ "name": it.name, "tlab": it.tlab.0, "state": it.state.0 }));
        let mut rest = json!({
            "isCrowded": self.objects.is_crowded.0,
            "events": self.events,
            "output": self.output,
            "memory": self.memory.0,
            "heap": self.heap.0,
        });
        (rest["calls"], rest["threads"]) = (calls.collect(), threads.collect());
        rest["objects"] = self.objects.to_json();
        self.method_area.add_to(&mut rest);
        let (steps, rest) = (self.steps.join(","), rest.to_string());
        format!(r#"{{"steps":[{steps}],{}"#, &rest[1..])
    }
}

impl Sink for Replay {
    fn starting(&mut self, cx: &Thread, world: &World) {
        world.for_each_object(cx, |object| self.objects.leave_out(object));
    }

    fn step(&mut self, cx: &Thread, track: &Track, step: Step, op: &Op) {
        let (now, call, pc) = (self.steps.len(), track.call(), step.frame.pc);
        if track.number == self.threads.len() {
            self.add_thread(cx, track);
        }
        let previous = call.previous.map(|pc| call.listing.op(pc).instruction);
        match previous {
            None => self.enter(cx, track),
            Some(Bytecode::PutStatic(index) | Bytecode::GetStatic(index)) => {
                if let Some(field) = step.frame.pool().resolved_field(index)
                    && program::is_own(field.class())
                {
                    self.method_area.class_number(cx, field.class(), now);
                }
            }
            _ => {}
        }
        let stack: Vec<_> = op.typed_stack(step.stack(cx)).collect();
        let locals = call.listing.typed_locals(pc, step.locals(cx));
        let locals: Vec<_> = locals.map(|(_, value)| value).collect();
        let [local_slots, stack_slots] = [&locals, &stack].map(|slots| {
            let is_second_half = |index: usize| index > 0 && slots[index - 1].is_wide();
            let slot = |(index, value): (usize, &Datum)| match value.is_value() {
                true => self.objects.value(cx, *value),
                false => json!(u8::from(is_second_half(index))),
            };
            slots.iter().enumerate().map(slot).collect::<Vec<_>>()
        });

        let (thread, tlab) = (&mut self.threads[track.number], cx.tlab_usage());
        let was_thrown = thread.thrown.take().is_some();
        let filling = json!([tlab.top - tlab.bounds.start, tlab.bounds.len()]);
        thread.tlab.set(now, filling);
        let open = thread.open.last_mut().expect("entered above");
        let numbers = stack_slots.iter().chain(&local_slots);
        open.roots = numbers.filter_map(|slot| slot[1].as_u64()).collect();
        self.last_place = format!("{},{pc},{}", open.call, json!(stack_slots));
        (open.last_step, open.pc, open.stack) = (now, pc, stack_slots);
        for (timeline, value) in self.calls[open.call].locals.iter_mut().zip(local_slots) {
            timeline.set(now, value);
        }
        let needs_survey = std::mem::replace(&mut self.last_thread, track.number) != track.number
            || was_thrown
            || !previous.is_some_and(is_quiet)
            || open.roots.iter().any(|root| self.objects.is_missing(*root));
        if needs_survey {
            self.survey(cx, None);
        }
        self.sample_working_memory(cx);
        self.push_step("");

        self.room -= 1;
        let returns = matches!(op.instruction, Bytecode::Return(_));
        let ends_main = returns && track.calls.len() == 1 && call.listing.method.name == "main";
        if self.room == 0 || ends_main {
            self.audit(cx);
        }
        if returns {
            self.threads[track.number].open.pop();
        }
    }

    fn exception(&mut self, cx: &Thread, track: &Track, throwable: Object<'_>, unwinds: bool) {
        let thread = &mut self.threads[track.number];
        let open = thread.open.last().expect("a traced frame");
        let (listing, exception) = (&track.call().listing, Datum::from(throwable));
        let instruction = listing.op(open.pc).instruction;
        let mut kept = open.stack.len();
        if let Bytecode::Invoke(..) = instruction {
            kept -= instruction
                .effect(listing.method.class().pool())
                .popped_slots();
        }
        self.last_place = format!("{},{},{}", open.call, open.pc, json!(open.stack[..kept]));
        (self.last_thread, thread.thrown) = (track.number, Some(exception.brief(cx)));
        let value = self.objects.value(cx, exception);
        self.survey(cx, value[1].as_u64());
        let kind = if unwinds { "unwind" } else { "throw" };
        self.push_step(&format!(",\"{kind}\",{value}"));
        if unwinds {
            if track.number == 0 && track.calls.len() == 1 && listing.method.name == "main" {
                self.audit(cx);
            }
            self.threads[track.number].open.pop();
        }
    }

    fn event(&mut self, track: Option<&Track>, event: &Event) {
        let thread = track.map(|track| track.number);
        let event = json!([self.steps.len(), event.kind, event.text, thread]);
        self.events.push(event);
    }

    fn printed(&mut self, is_error: bool, bytes: &[u8]) {
        let room = MOST_OUTPUT.saturating_sub(self.output_size);
        let was_cut = self.output_size > MOST_OUTPUT;
        self.output_size += bytes.len();
        if room > 0 {
            let text = String::from_utf8_lossy(&bytes[..bytes.len().min(room)]);
            let stream = if is_error { "err" } else { "out" };
            self.output.push(json!([self.steps.len(), stream, text]));
        }
        if self.output_size > MOST_OUTPUT && !was_cut {
            let words = "the output after the first megabyte";
            self.output.push(json!([self.steps.len(), "cut", words]));
        }
    }

    fn thread_ending(&mut self, cx: &Thread, track: &Track) {
        self.peers.retain(|(number, ..)| *number != track.number);
        let thread = &mut self.threads[track.number];
        let state = match &thread.thrown {
            Some(exception) => format!("ended by throwing {exception}"),
            None => "ended".into(),
        };
        thread.state.set(self.steps.len(), state.into());
        self.sample_working_memory(cx);
    }

    fn resolved(&mut self, class: &'static Class, index: u16) {
        self.method_area.resolved(class, index, self.steps.len());
    }

    fn collecting(&mut self, cx: &Thread) {
        if !self.steps.is_empty() {
            self.objects.search_at_once();
            self.survey(cx, None);
            self.push_step(r#","gc""#);
        }
    }

    fn objects_moved(&mut self, collection: Collection, forward: &dyn Fn(Ref) -> Option<Ref>) {
        self.objects.moved(collection, forward);
    }

    fn collected(&mut self, cx: &Thread) {
        self.objects.collected(cx, self.steps.len());
    }

    fn halting(&mut self, cx: &Thread) {
        self.audit(cx);
    }

    fn finish(&mut self) {
        if !self.steps.is_empty() {
            self.push_step(r#","exit""#);
        }
        if let Some(document) = self.document.take() {
            let page = page::with(&self.recording());
            document.write(|out| out.write_all(page.as_bytes()));
        }
    }
}
