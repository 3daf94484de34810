//! The classes, methods and sources of a recording.

use std::sync::Arc;

use classfile::Bytecode;
use classfile::dump::{constant_type, escaped};
use runtime::{Class, Global, Thread};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::objects::{Contents, Objects};
use crate::listing::{self, Listing, Variable};
use crate::source::Source;

struct ClassRecord {
    description: Value,
    /// Weak. While it lasts, the class is loaded.
    mirror: Global,
    /// By pool index: the step from which the entry is resolved, and its target.
    resolved: FxHashMap<u16, (usize, String)>,
    statics: Contents,
}

#[derive(Default)]
pub struct MethodArea {
    methods: Vec<Value>,
    /// Holding a listing keeps its address from being used again.
    method_numbers: FxHashMap<usize, (usize, Arc<Listing>)>,
    classes: Vec<ClassRecord>,
    class_numbers: FxHashMap<(u64, String), usize>,
    sources: Vec<Source>,
}

/// An instruction as `page/recording.js` has it.
fn describe_op(listing: &Listing, pc: u32) -> Value {
    let op = listing.op(pc);
    let effect = op.instruction.effect(listing.method.class().pool());
    let (mut arguments, mut pushes, mut stores) = (None, effect.pushed_slots(), None);
    match op.instruction {
        Bytecode::Invoke(..) => arguments = Some(effect.popped_slots()),
        Bytecode::Shuffle(shuffle) => {
            let order = shuffle.effect().1.iter().enumerate();
            pushes = order.skip_while(|(slot, from)| slot == *from).count();
        }
        Bytecode::Store(_, slot) | Bytecode::Increment(slot, _) => stores = Some(slot),
        _ => {}
    }
    json!({
        "pc": pc,
        "mnemonic": op.mnemonic,
        "operands": op.operands,
        "line": op.line,
        "constant": op.instruction.constant(),
        "arguments": arguments,
        "pushes": pushes,
        "stores": stores,
    })
}

impl MethodArea {
    /// A class that is new to the recording appears from `step` on.
    pub fn class_number(&mut self, cx: &Thread, class: &'static Class, step: usize) -> usize {
        let key = (class.loader.id, class.name.to_owned());
        if let Some(number) = self.class_numbers.get(&key) {
            return *number;
        }
        let (pool, entries) = (class.pool(), || listing::symbolic_entries(class));
        let row = |index| {
            json!([
                index,
                constant_type(pool, index),
                listing::constant(pool, index)
            ])
        };
        let statics = class.fields().iter().filter(|field| field.is_static());
        self.classes.push(ClassRecord {
            description: json!({
                "name": escaped(&class.to_string()),
                "from": step,
                "pool": entries().map(row).collect::<Value>(),
            }),
            mirror: Global::weak(cx.get(class.mirror(cx))),
            resolved: entries()
                .filter_map(|index| Some((index, (0, listing::target(class, index)?))))
                .collect(),
            statics: Contents::of_fields(statics.collect()),
        });
        self.class_numbers.insert(key, self.classes.len() - 1);
        self.classes.len() - 1
    }

    fn source_number(&mut self, source: &Source) -> usize {
        let known = self.sources.iter().position(|it| Arc::ptr_eq(it, source));
        known.unwrap_or_else(|| {
            self.sources.push(source.clone());
            self.sources.len() - 1
        })
    }

    pub fn method_number(&mut self, cx: &Thread, listing: &Arc<Listing>, step: usize) -> usize {
        let key = Arc::as_ptr(listing) as usize;
        if let Some((number, _)) = self.method_numbers.get(&key) {
            return *number;
        }
        let code = listing.code.instructions();
        let names = listing.variables.iter().map(|slot| {
            let named = slot.iter().filter(|variable| variable.is_named);
            named
                .map(|Variable { scope, name, .. }| json!([scope.start, scope.end, name]))
                .collect::<Value>()
        });
        let method = json!({
            "title": listing.title,
            "class": self.class_number(cx, listing.method.class(), step),
            "file": listing.file,
            "source": listing.source.as_ref().map(|source| self.source_number(source)),
            "code": code.map(|(pc, _)| describe_op(listing, pc)).collect::<Value>(),
            "names": names.collect::<Value>(),
        });
        self.methods.push(method);
        let number = self.methods.len() - 1;
        self.method_numbers.insert(key, (number, listing.clone()));
        number
    }

    pub fn resolved(&mut self, class: &'static Class, index: u16, step: usize) {
        let key = (class.loader.id, class.name.to_owned());
        if let Some(number) = self.class_numbers.get(&key)
            && let Some(target) = listing::target(class, index)
        {
            let resolved = &mut self.classes[*number].resolved;
            resolved.entry(index).or_insert((step, target));
        }
    }

    pub fn read_statics(&mut self, cx: &Thread, step: usize, objects: &mut Objects) {
        for class in &mut self.classes {
            match class.mirror.get(cx) {
                Some(mirror) => objects.read(cx, step, mirror, &mut class.statics),
                None => class.statics.targets.clear(),
            }
        }
    }

    /// The numbers of the objects that the statics refer to.
    pub fn roots(&self) -> impl Iterator<Item = u64> {
        let classes = self.classes.iter();
        classes.flat_map(|class| class.statics.targets.iter().copied())
    }

    pub fn add_to(&self, recording: &mut Value) {
        let class = |record: &ClassRecord| {
            let mut class = record.description.clone();
            class["resolved"] = json!(record.resolved);
            class["statics"] = json!(record.statics.timeline.0);
            class
        };
        recording["methods"] = json!(self.methods);
        recording["classes"] = self.classes.iter().map(class).collect();
        recording["sources"] = self.sources.iter().map(|lines| json!(**lines)).collect();
    }
}
