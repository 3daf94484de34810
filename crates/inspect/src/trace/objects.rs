//! The program's objects and statics over time, for the replay page.
//!
//! The JDK's code changes objects unobserved, so changes are found by looking again at what an
//! instruction was given, and at what that leads to.

use std::collections::VecDeque;

use classfile::dump::escaped;
use heap::{Collection, Ref, Space, mark};
use runtime::{Object, Thread, vm};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};

use crate::datum::{self, Datum};
use crate::tables;

/// The objects that one look covers, and the fields or elements of each.
const MOST_OBJECTS: usize = 48;
const MOST_SLOTS: usize = 16;

/// Values with the steps from which they hold.
#[derive(Default)]
pub struct History(pub Vec<(usize, Value)>);

impl History {
    pub fn set(&mut self, step: usize, value: Value) {
        self.0.pop_if(|(last, _)| *last == step);
        if self.0.last().is_none_or(|(_, last)| *last != value) {
            self.0.push((step, value));
        }
    }
}

struct Record {
    title: String,
    size: usize,
    places: History,
    slots: History,
}

#[derive(Default)]
pub struct Objects {
    /// The objects that were there before the program's first step.
    boot: FxHashSet<Ref>,
    alive: FxHashMap<u64, Ref>,
    records: FxHashMap<u64, Record>,
    /// Those that are to be looked at in this step.
    queue: VecDeque<u64>,
}

impl Objects {
    pub fn leave_out(&mut self, boot_object: Object<'_>) {
        self.boot.insert(boot_object.to_ref());
    }

    /// The value's text, and for one of the program's objects its number. A new one is queued.
    pub fn value(&mut self, cx: &Thread, value: Datum<'_>) -> Value {
        match self.number(value) {
            Some(number) => json!([value.brief(cx), number]),
            None => json!(value.brief(cx)),
        }
    }

    pub fn number(&mut self, value: Datum<'_>) -> Option<u64> {
        let is_shown = |object: &Object| {
            !self.boot.contains(&object.to_ref()) && object.class().name != "java/lang/Class"
        };
        let object = value.object().filter(is_shown)?;
        let number = tables::number_of(object);
        if self.alive.insert(number, object.to_ref()).is_none() {
            self.queue.push_front(number);
        }
        Some(number)
    }

    pub fn look_again(&mut self, numbers: impl IntoIterator<Item = u64>) {
        self.queue.extend(numbers);
    }

    /// Records the queued objects as they are at `step`, and those near them.
    pub fn look(&mut self, cx: &Thread, step: usize) {
        let mut seen = FxHashSet::default();
        while let Some(number) = self.queue.pop_front() {
            let Some(object) = self.object(cx, number) else {
                continue;
            };
            let has_budget = seen.len() < MOST_OBJECTS;
            if !has_budget && self.records.contains_key(&number) || !seen.insert(number) {
                continue;
            }
            let mut slot = |(name, value): (String, Datum<'_>)| {
                let is_known = value
                    .object()
                    .is_some_and(|object| self.alive.contains_key(&tables::number_of(object)));
                if !has_budget && !is_known {
                    return json!([name, value.brief(cx)]);
                }
                let number = self.number(value);
                self.queue.extend(number.filter(|_| has_budget));
                json!([name, self.value(cx, value)])
            };
            let mut slots: Vec<_> = slots_of(cx, object).into_iter().map(&mut slot).collect();
            slots
                .iter_mut()
                .skip(MOST_SLOTS)
                .for_each(|last| *last = json!(["", "…"]));
            if datum::is_string(object) {
                slots.push(json!(["", Datum::from(object).brief(cx)]));
            }
            let record = self.records.entry(number).or_insert_with(|| Record {
                title: datum::type_of(object),
                size: object.size(),
                places: History(vec![(step, place(object))]),
                slots: History::default(),
            });
            record.slots.set(step, slots.into());
        }
    }

    #[expect(unsafe_code)]
    fn object<'a>(&self, _cx: &'a Thread, number: u64) -> Option<Object<'a>> {
        // SAFETY: `moved` updates the table in each collection.
        unsafe { Object::from_ref(*self.alive.get(&number)?) }
    }

    pub fn moved(
        &mut self,
        step: usize,
        collection: Collection,
        forward: &dyn Fn(Ref) -> Option<Ref>,
    ) {
        self.boot = self
            .boot
            .drain()
            .filter_map(|object| tables::moved(collection, forward, object))
            .collect();
        self.alive.retain(|number, object| {
            let moved =
                tables::moved(collection, forward, *object).inspect(|place| *object = *place);
            if let (None, Some(record)) = (moved, self.records.get_mut(number)) {
                record.places.set(step, Value::Null);
            }
            moved.is_some()
        });
    }

    pub fn collected(&mut self, cx: &Thread, step: usize) {
        for number in self.alive.keys() {
            if let (Some(object), Some(record)) =
                (self.object(cx, *number), self.records.get_mut(number))
            {
                record.places.set(step, place(object));
            }
        }
    }

    pub fn to_json(&self) -> Value {
        let entry = |(number, record): (&u64, &Record)| {
            let Record {
                title,
                size,
                places,
                slots,
            } = record;
            let record =
                json!({ "title": title, "size": size, "places": places.0, "slots": slots.0 });
            (number.to_string(), record)
        };
        self.records.iter().map(entry).collect()
    }
}

/// The space (Eden, the lower and the upper survivor, old), the address and the age.
fn place(object: Object<'_>) -> Value {
    let (heap, reference) = (&vm().heap, object.to_ref());
    let space = match heap.space_of(reference) {
        Space::Eden => 0,
        Space::Survivor => 1 + heap.survivor_index(reference),
        Space::Old => 3,
    };
    json!([space, object.address(), mark::age(object.mark_word())])
}

fn slots_of<'a>(cx: &'a Thread, object: Object<'a>) -> Vec<(String, Datum<'a>)> {
    let class = object.class();
    if class.is_array() {
        return (0..object.length().min(MOST_SLOTS + 1))
            .map(|index| (format!("[{index}]"), Datum::element(cx, object, index)))
            .collect();
    }
    let fields = datum::telling_fields(class);
    fields
        .take(MOST_SLOTS + 1)
        .map(|field| (escaped(field.name), Datum::field(cx, object, field)))
        .collect()
}
