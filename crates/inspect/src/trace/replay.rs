//! Records a run, and writes it into the replay page. `page/replay.js` describes the recording.

use std::sync::Arc;

use classfile::Instruction;
use classfile::dump::{constant_type, escaped};
use heap::{Collection, Ref, Space};
use interpreter::Step;
use runtime::{Class, Thread, World, vm};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::objects::{History, Objects};
use super::{Sink, Track};
use crate::datum::Datum;
use crate::event::Event;
use crate::listing::{self, Listing, Op, Variable};
use crate::output::Document;
use crate::source::Source;

/// The frames that are kept of a run of untraced ones.
const MOST_UNTRACED: usize = 40;

struct ClassRecord {
    description: Value,
    /// By pool index: the step from which the entry is resolved, and its target.
    resolved: FxHashMap<u16, (usize, String)>,
    statics: History,
}

struct CallRecord {
    /// Its thread, its method, its caller's step, and the untraced frames between the two.
    origin: [Value; 4],
    /// By slot. A step changes one or two at most.
    locals: Vec<History>,
}

struct OpenCall {
    call: usize,
    last_step: usize,
    /// What its last instruction may have changed.
    touched: Vec<u64>,
}

#[derive(Default)]
struct ThreadRecord {
    name: String,
    open: Vec<OpenCall>,
    tlab: History,
    /// Where the TLAB ended at the thread's last step.
    tlab_end: usize,
}

#[derive(Default)]
pub struct Replay {
    /// Taken when the recording ends.
    document: Option<Document>,
    /// JSON already, since there are many.
    steps: Vec<String>,
    calls: Vec<CallRecord>,
    methods: Vec<Value>,
    /// Holding a listing keeps its address from being used again.
    method_numbers: FxHashMap<usize, (usize, Arc<Listing>)>,
    classes: Vec<ClassRecord>,
    class_numbers: FxHashMap<(u64, String), usize>,
    sources: Vec<Source>,
    threads: Vec<ThreadRecord>,
    objects: Objects,
    events: Vec<Value>,
    heap: Vec<Value>,
}

impl Replay {
    pub fn new(document: Document) -> Replay {
        Replay {
            document: Some(document),
            ..Replay::default()
        }
    }

    fn class_number(&mut self, class: &'static Class) -> usize {
        *self.class_numbers.entry((class.loader.id, class.name.into())).or_insert_with(|| {
            let (pool, step) = (class.pool(), self.steps.len());
            let entries = || listing::symbolic_entries(class);
            let pool: Vec<_> = entries()
                .map(|index| json!([index, constant_type(pool, index), listing::constant(pool, index)]))
                .collect();
            self.classes.push(ClassRecord {
                description: json!({ "name": escaped(&class.to_string()), "from": step, "pool": pool }),
                resolved: entries()
                    .filter_map(|index| Some((index, (0, listing::target(class, index)?))))
                    .collect(),
                statics: History::default(),
            });
            self.classes.len() - 1
        })
    }

    fn method_number(&mut self, listing: &Arc<Listing>) -> usize {
        if let Some((number, _)) = self.method_numbers.get(&(Arc::as_ptr(listing) as usize)) {
            return *number;
        }
        let class = listing.method.class();
        let code = listing.code.instructions().map(|(pc, instruction)| {
            let op = listing.op(pc);
            let arguments = matches!(instruction, Instruction::Invoke(..))
                .then(|| instruction.effect(class.pool()).popped_slots());
            json!([
                pc,
                op.mnemonic,
                op.operands,
                op.line,
                instruction.constant(),
                arguments
            ])
        });
        let source = listing.source.as_ref().map(|source| {
            self.sources
                .iter()
                .position(|other| Arc::ptr_eq(other, source))
                .unwrap_or_else(|| {
                    self.sources.push(source.clone());
                    self.sources.len() - 1
                })
        });
        let (code, class) = (code.collect::<Value>(), self.class_number(class));
        let names = listing.variables.iter().map(|slot| {
            let named = slot.iter().filter(|variable| variable.is_named);
            named
                .map(|Variable { scope, name, .. }| json!([scope.start, scope.end, name]))
                .collect::<Value>()
        });
        self.methods.push(json!({
            "title": listing.title,
            "class": class,
            "file": listing.file,
            "source": source,
            "code": code,
            "names": names.collect::<Value>(),
        }));
        self.method_numbers.insert(
            Arc::as_ptr(listing) as usize,
            (self.methods.len() - 1, listing.clone()),
        );
        self.methods.len() - 1
    }

    fn look_at_statics(&mut self, cx: &Thread, class: &'static Class) {
        let number = self.class_number(class);
        let statics = class
            .fields()
            .iter()
            .filter(|field| field.is_static())
            .map(|field| {
                json!([
                    escaped(field.name),
                    self.objects.value(cx, Datum::static_field(cx, field))
                ])
            });
        self.classes[number]
            .statics
            .set(self.steps.len(), statics.collect());
    }

    /// Opens the track's last call, noting the untraced frames between it and the one before.
    fn enter(&mut self, cx: &Thread, track: &Track) {
        let (call, outer) = track.calls.split_last().expect("a call");
        let mut frames = Vec::new();
        cx.find_frame(|frame| {
            let is_outer = !frames.is_empty()
                && outer
                    .last()
                    .is_some_and(|outer| outer.listing.method == frame.method);
            frames.extend((!is_outer).then_some(frame));
            (is_outer || frames.len() > MOST_UNTRACED).then_some(())
        });
        let untraced = frames[1..].iter().map(|frame| {
            json!([
                listing::title(frame.method),
                (!frame.method.is_native()).then_some(frame.pc)
            ])
        });
        let method = self.method_number(&call.listing);
        let open = &mut self.threads[track.number].open;
        let caller_step = open.last().map(|outer| outer.last_step);
        self.calls.push(CallRecord {
            origin: [
                track.number.into(),
                method.into(),
                caller_step.into(),
                untraced.collect(),
            ],
            locals: call
                .listing
                .variables
                .iter()
                .map(|_| History::default())
                .collect(),
        });
        open.push(OpenCall {
            call: self.calls.len() - 1,
            last_step: 0,
            touched: Vec::new(),
        });
        self.look_at_statics(cx, call.listing.method.class());
    }

    fn sample_heap(&mut self) {
        let statistics = vm().heap.statistics();
        let usage =
            [Space::Eden, Space::Survivor, Space::Old].map(|space| statistics.pool(space).usage);
        let (used, sizes) = (
            usage.map(|usage| usage.used),
            usage.map(|usage| usage.committed),
        );
        self.heap.push(json!([self.steps.len(), used, sizes]));
    }

    fn recording(&self) -> String {
        let classes = self.classes.iter().map(
            |ClassRecord {
                 description,
                 resolved,
                 statics,
             }| {
                let mut class = description.clone();
                (class["resolved"], class["statics"]) = (json!(resolved), json!(statics.0));
                class
            },
        );
        let calls = self.calls.iter().map(|CallRecord { origin, locals }| {
            json!([
                origin,
                locals.iter().map(|slot| &slot.0).collect::<Vec<_>>()
            ])
        });
        let threads = self
            .threads
            .iter()
            .map(|thread| json!({ "name": thread.name, "tlab": thread.tlab.0 }));
        let rest = json!({
            "calls": calls.collect::<Value>(),
            "methods": self.methods,
            "classes": classes.collect::<Value>(),
            "sources": self.sources.iter().map(|lines| json!(**lines)).collect::<Value>(),
            "threads": threads.collect::<Value>(),
            "objects": self.objects.to_json(),
            "events": self.events,
            "heap": self.heap,
        });
        // With no `<` left, nothing in the recording can end its script element.
        format!(
            r#"{{"steps":[{}],{}"#,
            self.steps.join(","),
            &rest.to_string()[1..]
        )
        .replace('<', "\\u003c")
    }
}

impl Sink for Replay {
    fn starting(&mut self, cx: &Thread, world: &World) {
        world.for_each_object(cx, |object| self.objects.leave_out(object));
    }

    fn step(&mut self, cx: &Thread, track: &Track, step: Step, op: &Op) {
        use Instruction::{ArrayStore, Invoke, PutField, PutStatic};
        let (now, call) = (self.steps.len(), track.call());
        let class = step.frame.method.class();
        if track.number == self.threads.len() {
            self.threads.push(ThreadRecord {
                name: track.name.clone(),
                ..ThreadRecord::default()
            });
        }
        self.threads[track.number]
            .open
            .truncate(track.calls.len() - usize::from(call.previous.is_none()));
        match call.previous.map(|pc| call.listing.op(pc).instruction) {
            None => self.enter(cx, track),
            Some(PutStatic(index)) => {
                if let Some(field) = class.pool().resolved_field(index) {
                    self.look_at_statics(cx, field.class());
                }
            }
            _ => {}
        }
        let stack: Vec<_> = op.typed_stack(step.stack(cx)).collect();
        let locals: Vec<_> = call
            .listing
            .typed_locals(step.frame.pc, step.locals(cx))
            .map(|(_, value)| value)
            .collect();
        let [stack_slots, local_slots] = [&stack, &locals].map(|slots| {
            let is_second_half = |index: usize| index > 0 && slots[index - 1].is_wide();
            let slot = |(index, value): (usize, &Datum)| match value.is_value() {
                true => self.objects.value(cx, *value),
                false => json!(u8::from(is_second_half(index))),
            };
            slots.iter().enumerate().map(slot).collect::<Vec<_>>()
        });

        let thread = &mut self.threads[track.number];
        let open = thread.open.last_mut().expect("entered above");
        self.objects.look_again(open.touched.drain(..));
        if matches!(op.instruction, Invoke(..) | PutField(_) | ArrayStore(_)) {
            let operands = stack.len() - op.instruction.effect(class.pool()).popped_slots();
            open.touched.extend(
                stack[operands..]
                    .iter()
                    .filter_map(|value| self.objects.number(*value)),
            );
        }
        self.objects.look(cx, now);
        open.last_step = now;
        let (call, tlab) = (open.call, cx.tlab_usage().bounds);
        thread
            .tlab
            .set(now, json!([cx.tlab_usage().top - tlab.start, tlab.len()]));
        if std::mem::replace(&mut thread.tlab_end, tlab.end) != tlab.end || now == 0 {
            self.sample_heap();
        }
        for (history, value) in self.calls[call].locals.iter_mut().zip(local_slots) {
            history.set(now, value);
        }
        self.steps.push(format!(
            "[{call},{},{}]",
            step.frame.pc,
            Value::from(stack_slots)
        ));
    }

    fn event(&mut self, track: Option<&Track>, event: &Event) {
        self.events.push(json!([
            self.steps.len(),
            event.kind,
            event.text,
            track.map(|track| track.number)
        ]));
    }

    fn resolved(&mut self, class: &'static Class, index: u16) {
        if let Some(number) = self
            .class_numbers
            .get(&(class.loader.id, class.name.into()))
            && let Some(target) = listing::target(class, index)
        {
            self.classes[*number]
                .resolved
                .entry(index)
                .or_insert((self.steps.len(), target));
        }
    }

    fn collecting(&mut self) {
        if !self.steps.is_empty() {
            self.sample_heap();
        }
    }

    fn objects_moved(&mut self, collection: Collection, forward: &dyn Fn(Ref) -> Option<Ref>) {
        self.objects.moved(self.steps.len(), collection, forward);
    }

    fn collected(&mut self, cx: &Thread) {
        self.objects.collected(cx, self.steps.len());
        self.collecting();
    }

    fn finish(&mut self) {
        let page = include_str!("../../page/replay.html")
            .replacen("/* style */", include_str!("../../page/replay.css"), 1)
            .replacen("/* script */", include_str!("../../page/replay.js"), 1)
            .replacen("/* recording */", &self.recording(), 1);
        if let Some(document) = self.document.take() {
            document.write(|out| out.write_all(page.as_bytes()));
        }
    }
}
