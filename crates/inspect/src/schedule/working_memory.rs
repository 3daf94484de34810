//! The picture with which the memory model is taught: each shared variable's latest value in *main
//! memory*, beside the older values that each thread's *working memory* may still hold.
//!
//! The picture is drawn from the histories that stale reads come from, so it shows exactly what a
//! plain read could give next. It is kept only while a tool is there to show it.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use classfile::Access;
use parking_lot::Mutex;
use runtime::{Field, Global, Object, Thread};
use serde_json::json;

use crate::datum::Datum;
use crate::event::{self, Event};
use crate::happens_before::actor::{Actor, Identity, View};
use crate::happens_before::clock::Epoch;
use crate::happens_before::history::History;
use crate::happens_before::shadow::{self, Users};
use crate::happens_before::variable::Variable;
use crate::{listing, program};

const MOST_OBJECTS: usize = 256;
const MOST_ROWS: usize = 24;
const MOST_THREADS: usize = 8;

#[derive(Default)]
struct Picture {
    /// Mirrors, and the objects that several threads have used or can reach through one of these.
    holders: Vec<Global>,
    has_more_holders: bool,
    /// By id.
    threads: BTreeMap<i64, Column>,
}

struct Column {
    identity: Identity,
    view: View,
    /// The thread's last epoch before its last release.
    released: Epoch,
}

static PICTURE: OnceLock<Mutex<Picture>> = OnceLock::new();

pub struct Table {
    pub threads: Vec<String>,
    pub rows: Vec<Row>,
    /// What is left out, in words.
    pub omissions: Vec<String>,
}

pub struct Row {
    pub variable: String,
    pub latest: String,
    /// For each thread, the other values that it may read, newest first.
    pub older: Vec<Vec<String>>,
}

pub fn keep() {
    PICTURE.get_or_init(Mutex::default);
}

/// The program is about to read or write `variable`. `stored` is the value written, if that is an object.
#[inline]
pub fn note_use(cx: &Thread, actor: &Actor, variable: Variable<'_>, stored: Option<Object<'_>>) {
    let (Some(picture), Some(identity)) = (PICTURE.get(), &actor.identity) else {
        return;
    };
    let users = shadow::of(variable.holder).notes.lock().users;
    let is_private = [Users::None, Users::OneThread(identity.id)].contains(&users);
    if is_private && !variable.field.is_some_and(Field::is_static) {
        shadow::of(variable.holder).notes.lock().users = Users::OneThread(identity.id);
        return;
    }
    let mut picture = picture.lock();
    picture.include(cx, variable.holder);
    if let Some(stored) = stored
        && (stored.class().is_array() || program::is_own(stored.class()))
    {
        picture.include(cx, stored);
    }
}

/// The thread may have synchronised. If that changed the picture, the tools are told how. `monitor`
/// is what the thread did to which monitor, if that was it.
#[inline]
pub fn note_view(cx: &Thread, actor: &mut Actor, monitor: Option<(&str, Object<'_>)>) {
    let Some(picture) = PICTURE.get() else { return };
    let changes = picture.lock().update(cx, actor);
    for change in changes {
        event::announce(cx, || {
            let cause = match (monitor, program::own_frame(cx)) {
                (Some((doing, lock)), None | Some((0, _))) => {
                    format!("{doing} {}", Datum::from(lock).brief(cx))
                }
                (_, Some((_, frame))) => listing::doing(frame),
                (None, None) => "the JDK's synchronisation".into(),
            };
            Event::new("memory", format!("{cause} {change}"), json!({}))
        });
    }
}

pub fn note_end(actor: &Actor) {
    if let (Some(picture), Some(identity)) = (PICTURE.get(), &actor.identity) {
        picture.lock().threads.remove(&identity.id);
    }
}

/// The picture as it is now, if one is kept.
pub fn table(cx: &Thread) -> Option<Table> {
    let picture = PICTURE.get()?.lock();
    let columns = || picture.threads.values().take(MOST_THREADS);
    let mut rows = Vec::new();
    let is_cut = picture.for_each_variable(cx, |variable, history| {
        let older = columns().map(|column| older_values(cx, variable, history, &column.view));
        rows.push(Row {
            variable: variable.title(cx),
            latest: latest_value(cx, variable),
            older: older.collect(),
        });
    });
    let mut omissions = Vec::new();
    if is_cut || picture.has_more_holders {
        omissions.push("more shared variables".into());
    }
    if picture.threads.len() > MOST_THREADS {
        omissions.push(format!(
            "{} more threads",
            picture.threads.len() - MOST_THREADS
        ));
    }
    let names = columns().map(|column| column.identity.name.to_string());
    Some(Table {
        threads: names.collect(),
        rows,
        omissions,
    })
}

fn latest_value(cx: &Thread, variable: Variable<'_>) -> String {
    Datum::of(cx, variable.value(cx), variable.basic_type()).brief(cx)
}

fn is_volatile(variable: Variable<'_>) -> bool {
    let field = variable.field;
    field.is_some_and(|field| field.access.contains(Access::VOLATILE))
}

fn older_values(
    cx: &Thread,
    variable: Variable<'_>,
    history: &History,
    view: &View,
) -> Vec<String> {
    if is_volatile(variable) {
        return Vec::new();
    }
    let first = history.first_readable(shadow::of(variable.holder), view, true);
    let mut values = vec![latest_value(cx, variable)];
    for former in history.formers[first..].iter().rev() {
        let Some(value) = former.value(cx) else {
            continue;
        };
        let text = Datum::of(cx, value, variable.basic_type()).brief(cx);
        if !values.contains(&text) {
            values.push(text);
        }
    }
    values.split_off(1)
}

impl Picture {
    fn include(&mut self, cx: &Thread, holder: Object<'_>) {
        let users = std::mem::replace(&mut shadow::of(holder).notes.lock().users, Users::Many);
        if users == Users::Many {
            return;
        }
        if self.holders.len() == MOST_OBJECTS {
            self.holders.retain(|holder| holder.get(cx).is_some());
        }
        if self.holders.len() < MOST_OBJECTS {
            self.holders.push(Global::weak(holder));
        } else {
            self.has_more_holders = true;
        }
    }

    /// Visits the variables that have been written, statics first. Says whether there were too many.
    fn for_each_variable(&self, cx: &Thread, mut visit: impl FnMut(Variable, &History)) -> bool {
        let mut holders: Vec<_> = self.holders.iter().filter_map(|it| it.get(cx)).collect();
        holders.sort_by_key(|holder| {
            let class = holder.class();
            (class.name != "java/lang/Class", class.is_array())
        });
        let mut count = 0;
        for holder in holders {
            for (&index, history) in &shadow::of(holder).notes.lock().histories {
                if count == MOST_ROWS {
                    return true;
                }
                count += 1;
                let variable = Variable {
                    holder,
                    field: history.field,
                    index,
                };
                visit(variable, history);
            }
        }
        false
    }

    /// Takes over the thread's present view, and describes what is new about it.
    fn update(&mut self, cx: &Thread, actor: &mut Actor) -> Vec<String> {
        let has_released = std::mem::take(&mut actor.has_released);
        let Some(identity) = actor.identity.clone().filter(|it| !it.is_carrier) else {
            return Vec::new();
        };
        let column = self.threads.entry(identity.id).or_insert_with(|| Column {
            identity,
            view: actor.view.clone(),
            released: Epoch::default(),
        });
        if column.view == actor.view && !has_released {
            return Vec::new();
        }
        let before = std::mem::replace(&mut column.view, actor.view.clone());
        let already_released = column.released;
        if has_released {
            column.released = actor.close_epoch();
        }

        let (mut refreshed, mut released) = (Vec::new(), Vec::new());
        self.for_each_variable(cx, |variable, history| {
            let Some(last) = history.formers.last() else {
                return;
            };
            if actor.view.is_own(last.overwritten) {
                let is_new = !already_released.covers(last.overwritten);
                let is_behind =
                    |other: &Column| !older_values(cx, variable, history, &other.view).is_empty();
                if has_released && is_new && self.threads.values().any(is_behind) {
                    released.push(format!(
                        "{} = {}",
                        variable.title(cx),
                        latest_value(cx, variable)
                    ));
                }
                return;
            }
            let mut lost = older_values(cx, variable, history, &before);
            let left = older_values(cx, variable, history, &actor.view);
            lost.retain(|value| !left.contains(value));
            if !lost.is_empty() {
                refreshed.push(format!("{} as {}", variable.title(cx), lost.join(" or ")));
            }
        });
        let mut changes = Vec::new();
        if !refreshed.is_empty() {
            let lost = refreshed.join(", nor ");
            changes.push(format!(
                "refreshes the working memory: it can no longer read {lost}"
            ));
        }
        if !released.is_empty() {
            changes.push(format!("publishes {}", released.join(", ")));
        }
        changes
    }
}
