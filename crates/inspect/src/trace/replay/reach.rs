//! Which objects some roots lead to. This is the collector's question, asked without moving anything.

use classfile::BasicType;
use heap::Ref;
use runtime::{Field, Object, Thread};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::datum::{self, Datum};
use crate::{listing, program};

pub struct Reach {
    pub objects: FxHashSet<Ref>,
    /// How many references were followed.
    pub cost: usize,
    pub is_complete: bool,
}

/// Follows up to `budget` references from `roots`, but enters no class and nothing in `barred`.
pub fn from<'a>(
    cx: &'a Thread,
    roots: impl Iterator<Item = Object<'a>>,
    barred: &FxHashSet<Ref>,
    budget: usize,
) -> Reach {
    let mut fields_by_class = FxHashMap::<u32, Vec<&'static Field>>::default();
    let mut pending: Vec<_> = roots.take(budget + 1).collect();
    let (mut objects, mut cost) = (FxHashSet::default(), pending.len());
    while cost <= budget
        && let Some(object) = pending.pop()
    {
        let class = object.class();
        if !datum::is_instance(object)
            || barred.contains(&object.to_ref())
            || !objects.insert(object.to_ref())
        {
            continue;
        }
        if class.element_type() == Some(BasicType::Reference) {
            cost += object.length();
            if cost <= budget {
                pending.extend((0..object.length()).filter_map(|index| object.element(index)));
            }
        } else {
            let fields = fields_by_class.entry(class.word()).or_insert_with(|| {
                let all = datum::instance_fields(class);
                all.filter(|field| field.basic_type == BasicType::Reference)
                    .collect()
            });
            cost += fields.len();
            let values = fields.iter().map(|field| Datum::field(cx, object, field));
            pending.extend(values.filter_map(Datum::object));
        }
    }
    Reach {
        objects,
        cost,
        is_complete: cost <= budget,
    }
}

/// What keeps objects alive besides frames: the statics of all classes, the program's constants, and
/// the current thread.
pub fn lasting_roots(cx: &Thread) -> Vec<Object<'_>> {
    let mut roots: Vec<_> = cx.object_in(&cx.current).into_iter().collect();
    for class in program::classes(cx).filter(|it| cx.object_in(it.mirror_root()).is_some()) {
        let statics = class.fields().iter().filter(|field| field.is_static());
        roots.extend(statics.filter_map(|field| Datum::static_field(cx, field).object()));
        if program::is_own(class) {
            let constants = listing::symbolic_entries(class)
                .filter(|index| listing::is_string(class, *index))
                .filter_map(|index| class.pool().resolved_constant(index));
            roots.extend(constants.filter_map(|root| cx.object_in(root)));
        }
    }
    roots
}
