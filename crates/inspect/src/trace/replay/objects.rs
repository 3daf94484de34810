//! The program's objects over time.
//!
//! The JDK's code changes objects unobserved. So whenever anything may have changed, a *survey* picks
//! the objects to draw, starting from the frames, and reads each of them again.
//!
//! An object that leaves the picture counts as unreached only once a complete search from all traced
//! frames and statics has missed it. If it turns out later to have been alive, that verdict is revised.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};

use classfile::dump::escaped;
use heap::{Collection, Ref, Space, mark};
use runtime::{Field, Global, Object, Thread, vm};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};

use super::reach;
use super::timeline::Timeline;
use crate::datum::{self, Datum};
use crate::tables;

const MOST_DRAWN: usize = 60;
/// The fields or elements that are drawn of each object.
const MOST_SLOTS: usize = 16;
/// How many references the search for unreached objects follows at most, and per survey on average.
const SEARCH_BUDGET: usize = 20_000;
const SEARCH_COST_PER_SURVEY: usize = 200;
/// The same for the search from the JDK's roots, which is rare.
const AUDIT_BUDGET: usize = 2_000_000;

/// `page/recording.js` says what each means.
#[derive(Clone, Copy, PartialEq)]
enum Standing {
    Drawn,
    Hidden,
    Held,
    Unreached,
}

/// The fields of an object, or the statics of a class, over time.
#[derive(Default)]
pub struct Contents {
    /// `None` for an array.
    fields: Option<Vec<&'static Field>>,
    /// Of the raw values, as last read. It spares most readings the making of text.
    hash: Option<u64>,
    /// The numbers of the objects that they refer to.
    pub targets: Vec<u64>,
    pub timeline: Timeline,
}

/// An object that has been drawn.
struct Record {
    title: String,
    size: usize,
    /// How many of its fields or elements are not drawn.
    omitted: usize,
    is_young: bool,
    places: Timeline,
    standings: Vec<(usize, Standing)>,
    contents: Contents,
}

#[derive(Default)]
pub struct Objects {
    /// The objects that were there before the program's first step.
    boot: FxHashSet<Ref>,
    /// By number, all that have been named and not yet collected.
    alive: FxHashMap<u64, Global>,
    records: FxHashMap<u64, Record>,
    drawn: FxHashSet<u64>,
    /// Those that were drawn once, and have not been found unreached since.
    hidden: FxHashSet<u64>,
    /// Whether some have left the picture since the last complete search.
    has_unsearched: bool,
    unreached: FxHashSet<u64>,
    /// The surveys that are still to pay for the last search.
    search_debt: usize,
    collections: u64,
    was_full: bool,
    /// Whether live objects are left out.
    pub is_crowded: Timeline,
}

impl Contents {
    pub fn of_fields(fields: Vec<&'static Field>) -> Contents {
        Contents {
            fields: Some(fields),
            ..Contents::default()
        }
    }
}

impl Record {
    fn new(object: Object<'_>, step: usize) -> Record {
        let class = object.class();
        let (contents, omitted) = if class.is_array() {
            let omitted = object.length().saturating_sub(MOST_SLOTS);
            (Contents::default(), omitted)
        } else if class.name == "java/lang/String" {
            // Its text stands for its fields.
            (Contents::of_fields(Vec::new()), 0)
        } else {
            let fields: Vec<_> = datum::telling_fields(class).take(MOST_SLOTS).collect();
            let omitted = datum::instance_fields(class).count() - fields.len();
            (Contents::of_fields(fields), omitted)
        };
        Record {
            title: datum::type_of(object),
            size: object.size(),
            omitted,
            is_young: vm().heap.is_young(object.to_ref()),
            places: Timeline(vec![(step, place(object))]),
            standings: Vec::new(),
            contents,
        }
    }
}

impl Objects {
    pub fn leave_out(&mut self, boot_object: Object<'_>) {
        self.boot.insert(boot_object.to_ref());
    }

    /// The value's text, and for an object its number.
    pub fn value(&mut self, cx: &Thread, value: Datum<'_>) -> Value {
        match self.number(value) {
            Some(number) => json!([value.brief(cx), number]),
            None => json!(value.brief(cx)),
        }
    }

    pub fn number(&mut self, value: Datum<'_>) -> Option<u64> {
        let object = value
            .object()
            .filter(|object| datum::is_instance(*object))?;
        let is_boot = self.boot.contains(&object.to_ref());
        // Numbers go only to objects that show theirs somewhere.
        if is_boot && datum::enum_of(object.class()).is_some() {
            return None;
        }
        let number = tables::number_of(object);
        if !is_boot {
            let weak = || Global::weak(object);
            self.alive.entry(number).or_insert_with(weak);
        }
        Some(number)
    }

    /// Whether a survey might draw the object that this number has been given to.
    pub fn is_missing(&self, number: u64) -> bool {
        !self.drawn.contains(&number) && self.alive.contains_key(&number)
    }

    /// Reads `holder`, which is an object or a class's mirror, as it is at `step`.
    pub fn read(&mut self, cx: &Thread, step: usize, holder: Object<'_>, contents: &mut Contents) {
        let count = match &contents.fields {
            Some(fields) => fields.len(),
            None => holder.length().min(MOST_SLOTS),
        };
        let value = |index: usize| match &contents.fields {
            Some(fields) => holder.field(cx, fields[index]),
            None => holder.element_value(cx, index),
        };
        // After a collection the same address may be another object's.
        let mut hasher = DefaultHasher::new();
        self.collections.hash(&mut hasher);
        (0..count).for_each(|index| value(index).to_slot(cx).hash(&mut hasher));
        if contents.hash.replace(hasher.finish()) == Some(hasher.finish()) {
            return;
        }
        let mut rows = Vec::new();
        contents.targets.clear();
        for index in 0..count {
            let (name, value) = match contents.fields.as_ref().map(|fields| fields[index]) {
                Some(field) => (escaped(field.name), Datum::field(cx, holder, field)),
                None => (format!("[{index}]"), Datum::element(cx, holder, index)),
            };
            contents.targets.extend(self.number(value));
            rows.push(json!([name, self.value(cx, value)]));
        }
        if datum::is_string(holder) {
            let mut text = String::new();
            datum::write_string(&mut text, holder, datum::BRIEF_TEXT);
            rows.push(json!(["", text]));
        }
        contents.timeline.set(step, rows.into());
    }

    /// `near` are the roots that the page shows, nearest to the running frame first. `all` includes them.
    pub fn survey(
        &mut self,
        cx: &Thread,
        step: usize,
        near: Vec<u64>,
        all: impl Iterator<Item = u64>,
    ) {
        let (mut queue, mut drawn) = (VecDeque::from(near), FxHashSet::default());
        let mut is_cut = false;
        while let Some(number) = queue.pop_front() {
            if drawn.contains(&number) {
                continue;
            }
            let Some(object) = self.object(cx, number) else {
                continue;
            };
            if drawn.len() == MOST_DRAWN {
                is_cut = true;
                break;
            }
            drawn.insert(number);
            let record = self.records.remove(&number);
            let mut record = record.unwrap_or_else(|| Record::new(object, step));
            self.read(cx, step, object, &mut record.contents);
            queue.extend(&record.contents.targets);
            self.records.insert(number, record);
            if !self.drawn.remove(&number) {
                self.show_alive(number);
                self.hidden.remove(&number);
                self.set_standing(number, step, Standing::Drawn);
            }
        }
        for number in std::mem::replace(&mut self.drawn, drawn) {
            self.hidden.insert(number);
            self.has_unsearched = true;
            self.set_standing(number, step, Standing::Hidden);
        }
        self.search_debt = self.search_debt.saturating_sub(1);
        if !self.hidden.is_empty() && self.search_debt == 0 {
            self.find_unreached(cx, step, all);
        }
        let is_crowded = is_cut || self.has_unsearched && !self.hidden.is_empty();
        self.is_crowded.set(step, is_crowded.into());
    }

    /// Has the next survey look for unreached objects, whatever the last search has cost.
    pub fn search_at_once(&mut self) {
        self.search_debt = 0;
    }

    fn find_unreached(&mut self, cx: &Thread, step: usize, roots: impl Iterator<Item = u64>) {
        let roots = roots.filter_map(|number| self.object(cx, number));
        let reach = reach::from(cx, roots, &self.boot, SEARCH_BUDGET);
        self.search_debt = reach.cost.min(SEARCH_BUDGET) / SEARCH_COST_PER_SURVEY;
        if !reach.is_complete {
            return;
        }
        self.has_unsearched = false;
        for number in std::mem::take(&mut self.hidden) {
            if self.is_among(cx, number, &reach.objects) {
                self.hidden.insert(number);
                self.set_standing(number, step, Standing::Held);
            } else {
                self.unreached.insert(number);
                self.set_standing(number, step, Standing::Unreached);
            }
        }
    }

    /// Looks for the unreached objects from the JDK's roots too. What is alive now has been all along.
    pub fn audit(&mut self, cx: &Thread, frames: impl Iterator<Item = u64>) {
        if self.unreached.is_empty() {
            return;
        }
        let roots = frames.filter_map(|number| self.object(cx, number));
        let roots = roots.chain(reach::lasting_roots(cx));
        let reach = reach::from(cx, roots, &FxHashSet::default(), AUDIT_BUDGET);
        let found = self.unreached.iter().copied();
        let found = found.filter(|number| self.is_among(cx, *number, &reach.objects));
        for number in found.collect::<Vec<_>>() {
            self.show_alive(number);
        }
    }

    fn is_among(&self, cx: &Thread, number: u64, objects: &FxHashSet<Ref>) -> bool {
        let object = self.object(cx, number);
        object.is_some_and(|object| objects.contains(&object.to_ref()))
    }

    /// If the object has been called unreached, takes that back.
    fn show_alive(&mut self, number: u64) {
        if self.unreached.remove(&number)
            && let Some(record) = self.records.get_mut(&number)
            && let Some((_, standing)) = record.standings.last_mut()
        {
            *standing = Standing::Held;
        }
    }

    fn set_standing(&mut self, number: u64, step: usize, standing: Standing) {
        let record = self.records.get_mut(&number).expect("drawn at some time");
        record.standings.pop_if(|(last, _)| *last == step);
        if record
            .standings
            .last()
            .is_none_or(|(_, last)| *last != standing)
        {
            record.standings.push((step, standing));
        }
    }

    fn object<'a>(&self, cx: &'a Thread, number: u64) -> Option<Object<'a>> {
        self.alive.get(&number)?.get(cx)
    }

    pub fn moved(&mut self, collection: Collection, forward: &dyn Fn(Ref) -> Option<Ref>) {
        self.collections += 1;
        self.was_full = collection == Collection::Full;
        self.boot = self
            .boot
            .drain()
            .filter_map(|object| tables::moved(collection, forward, object))
            .collect();
    }

    pub fn collected(&mut self, cx: &Thread, step: usize) {
        let mut survivors = Vec::new();
        self.alive.retain(|number, weak| {
            let object = weak.get(cx);
            if let Some(record) = self.records.get_mut(number) {
                record.places.set(step, object.map_or(Value::Null, place));
                if object.is_some() && (self.was_full || record.is_young) {
                    survivors.push(*number);
                }
                record.is_young = object.is_some_and(|it| vm().heap.is_young(it.to_ref()));
            }
            object.is_some()
        });
        for numbers in [&mut self.drawn, &mut self.hidden, &mut self.unreached] {
            numbers.retain(|number| self.alive.contains_key(number));
        }
        for number in survivors {
            self.show_alive(number);
        }
    }

    pub fn to_json(&self) -> Value {
        let entry = |(number, record): (&u64, &Record)| {
            let names = ["drawn", "hidden", "held", "unreached"];
            let standings = record.standings.iter();
            let standings = standings.map(|(step, it)| json!([step, names[*it as usize]]));
            let record = json!({
                "title": record.title,
                "size": record.size,
                "omitted": record.omitted,
                "places": record.places.0,
                "standings": standings.collect::<Value>(),
                "slots": record.contents.timeline.0,
            });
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
