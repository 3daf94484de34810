//! Stale reads: a read by the program that is not volatile may give any value that the variable's
//! [history](crate::happens_before::history) leaves within the thread's reach.

use std::time::Duration;

use runtime::{Object, Thread, Value};

use super::{SEEDED, account, working_memory};
use crate::datum::Datum;
use crate::event::{self, Event};
use crate::happens_before::actor::Actor;
use crate::happens_before::history::{Former, History, Sighting};
use crate::happens_before::policy::{Mode, Origin};
use crate::happens_before::shadow;
use crate::happens_before::variable::Variable;

const VALUES_PER_VARIABLE: usize = 8;
const VARIABLES_PER_OBJECT: usize = 4096;
/// How long it takes to read the same stale value again, so that time passes in a loop that waits.
const READ_TIME: Duration = Duration::from_millis(1);

/// `count` variables are being written in a way that leaves no history, so theirs is void.
#[inline]
pub fn forget(first: Variable<'_>, count: usize) {
    if super::is_on()
        && let Some(shadow) = shadow::find(first.holder)
    {
        let histories = &mut shadow.notes.lock().histories;
        let written = first.index..first.index + count;
        histories.extract_if(written, |_, _| true).for_each(drop);
    }
}

/// Keeps the value that the program is about to overwrite. `stored` is the new one, if that is an object.
#[inline]
pub fn write(cx: &Thread, actor: &mut Actor, variable: Variable<'_>, stored: Option<Object<'_>>) {
    if !super::is_on() {
        return;
    }
    let (Some(now), 0) = (actor.epoch(), actor.initializers) else {
        return forget(variable, 1);
    };
    working_memory::note_use(cx, actor, variable, stored);
    let notes = &mut *shadow::of(variable.holder).notes.lock();
    let histories = &mut notes.histories;
    if histories.len() >= VARIABLES_PER_OBJECT && !histories.contains_key(&variable.index) {
        return;
    }
    let History { formers, .. } = histories.entry(variable.index).or_insert(History {
        field: variable.field,
        formers: Vec::new(),
    });
    let serial = formers.last().map_or(0, |last| last.serial + 1);
    if formers.len() == VALUES_PER_VARIABLE {
        formers.remove(0);
    }
    let passed = notes.clocks.get(&variable.offset()).cloned();
    let value = variable.value(cx);
    formers.push(Former::new(
        cx,
        value,
        serial,
        passed.unwrap_or_default(),
        now,
    ));
}

/// Whether the access under way was asked for by the program itself, and not by the JDK for it.
fn is_by_program(cx: &Thread) -> bool {
    let asker = cx.find_frame(|frame| match Origin::of(frame.method.class()) {
        Origin::Accessor => None,
        origin => Some(origin),
    });
    asker == Some(Origin::Program)
}

/// The stale value to read, if there is to be one. The thread takes in what was passed on with it.
#[inline]
pub fn read(cx: &Thread, actor: &mut Actor, variable: Variable<'_>, mode: Mode) -> Option<Value> {
    let seeded = SEEDED.get()?;
    working_memory::note_use(cx, actor, variable, None);
    let shadow = shadow::find(variable.holder)?;
    let mut notes = shadow.notes.lock();
    let history = notes.histories.get_mut(&variable.index)?;
    let (epoch, is_plain) = (actor.epoch()?, mode == Mode::Plain);
    let first = history.first_readable(shadow, &actor.view, is_plain);
    let (formers, latest) = (&mut history.formers, variable.value(cx));

    let mut stale = None;
    if first < formers.len()
        && mode != Mode::Volatile
        && actor.initializers == 0
        && is_by_program(cx)
    {
        let mut turns = seeded.turns.lock();
        let key = (std::ptr::from_ref(shadow) as usize, variable.index);
        let thread = cx.peer().id;
        let index = turns.chooser.stale_value(thread, key, &formers[first..]);
        stale = index
            .and_then(|index| Some((first + index, formers[first + index].value(cx)?)))
            .filter(|(_, value)| value.to_slot(cx) != latest.to_slot(cx));
        let taken = stale.map(|(index, _)| (formers.len() - index, formers[index].serial));
        turns.chooser.note_read(thread, key, taken);
        if let Some((index, value)) = stale {
            formers[index].reads += 1;
            if formers[index].reads > 1 {
                turns.pass(READ_TIME);
            }
            account::describe_stale_read(cx, &mut turns, variable, [value, latest]);
        }
    }

    let index = stale.map_or(formers.len(), |(index, _)| index);
    if index > first {
        formers[index - 1].note_successor_read(Sighting { epoch, is_plain });
    }
    let (index, seen) = stale?;
    actor.receive(&formers[index].passed, mode);
    drop(notes);
    event::announce(cx, || {
        let brief = |value| Datum::of(cx, value, variable.basic_type()).brief(cx);
        Event::stale_read(&variable.to_string(), &brief(seen), &brief(latest))
    });
    Some(seen)
}
