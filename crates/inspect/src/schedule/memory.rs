//! Working memory: a plain read by the program may return a value that has since been overwritten,
//! unless the write that did so, or a later one, happens before the read.

use std::time::Duration;

use runtime::{Global, Object, Thread, Value, notify};

use super::SEEDED;
use crate::happens_before::actor::Actor;
use crate::happens_before::clock::Epoch;
use crate::happens_before::policy::Origin;
use crate::happens_before::shadow::{self, Former};
use crate::happens_before::variable::Variable;

const VALUES_PER_VARIABLE: usize = 8;
const VARIABLES_PER_OBJECT: usize = 4096;
/// A loop that waits on a stale value sees it this often at most, and each time takes this long.
const MAX_READS: u32 = 10_000;
const READ_TIME: Duration = Duration::from_millis(1);

/// The object is being written in a way that leaves no history, so all that was there is void.
pub fn forget(holder: Object<'_>) {
    if let Some(shadow) = SEEDED.get().and_then(|_| shadow::find(holder)) {
        shadow.notes.lock().histories.clear();
    }
}

#[inline]
pub fn access(
    cx: &Thread,
    actor: &mut Actor,
    origin: Origin,
    variable: Variable<'_>,
    is_write: bool,
) {
    if SEEDED.get().is_none() {
        return;
    }
    match actor
        .epoch()
        .filter(|_| origin == Origin::Program && actor.initializers == 0)
    {
        Some(now) if is_write => write(cx, variable, now),
        Some(_) => actor.stale = read(cx, actor, variable),
        None if is_write => forget(variable.holder),
        None => {}
    }
}

fn write(cx: &Thread, variable: Variable<'_>, now: Epoch) {
    let histories = &mut shadow::of(variable.holder).notes.lock().histories;
    if histories.len() >= VARIABLES_PER_OBJECT && !histories.contains_key(&variable.index) {
        return;
    }
    let formers = histories.entry(variable.index).or_default();
    if formers.len() == VALUES_PER_VARIABLE {
        formers.remove(0);
    }
    let value = variable.value(cx);
    let object = if let Value::Reference(Some(handle)) = value {
        Some(Global::weak(cx.get(handle)))
    } else {
        None
    };
    formers.push(Former {
        object,
        value,
        overwritten: now,
        reads: 0,
    });
}

/// The stale value to read, as a slot, if there is to be one.
fn read(cx: &Thread, actor: &Actor, variable: Variable<'_>) -> Option<u64> {
    let shadow = shadow::find(variable.holder)?;
    let mut notes = shadow.notes.lock();
    let formers = notes.histories.get_mut(&variable.index)?;
    let is_hidden =
        |former: &Former| actor.must_see(former.overwritten, shadow) || former.reads >= MAX_READS;
    let first = formers
        .iter()
        .rposition(is_hidden)
        .map_or(0, |index| index + 1);
    let visible = Some(&mut formers[first..]).filter(|visible| !visible.is_empty())?;

    let mut turns = SEEDED.get()?.turns.lock();
    if turns.random.u8(..4) >= turns.staleness {
        return None;
    }
    let former = &mut visible[turns.random.usize(..visible.len())];
    former.reads += 1;
    if former.reads > 1 {
        turns.pass(READ_TIME);
    }
    let seen = former
        .object
        .as_ref()
        .map_or(Some(former.value), |object| {
            Some(cx.handle(object.get(cx)?).into())
        })?;
    drop((turns, notes));
    let latest = variable.value(cx);
    (seen.to_slot(cx) != latest.to_slot(cx)).then(|| {
        let name = variable.to_string();
        notify(|listener| listener.stale_read(cx, &name, seen, latest));
        seen.to_slot(cx)
    })
}
