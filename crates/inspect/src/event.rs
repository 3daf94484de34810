//! What happens between bytecodes, in words and in parts.

use heap::Space;
use runtime::{Registry, Thread, vm};
use serde_json::json;

use crate::style::bytes;

/// A tool that shows the events of the simulated memory model.
pub trait Audience: Send + Sync {
    fn hear(&self, cx: &Thread, event: &Event);
}

pub static AUDIENCES: Registry<dyn Audience> = Registry::empty();

/// `make` is called only if a tool is listening.
pub fn announce(cx: &Thread, make: impl FnOnce() -> Event) {
    if AUDIENCES.iter().next().is_some() {
        let event = make();
        AUDIENCES.iter().for_each(|tool| tool.hear(cx, &event));
    }
}

#[derive(Clone)]
pub struct Event {
    pub kind: &'static str,
    /// Safe to print.
    pub text: String,
    /// An object, for programs to read.
    pub details: serde_json::Value,
}

impl Event {
    pub fn new(kind: &'static str, text: String, details: serde_json::Value) -> Event {
        Event {
            kind,
            text,
            details,
        }
    }

    pub fn stale_read(variable: &str, seen: &str, latest: &str) -> Event {
        let text = format!("stale read: {variable} gave {seen}, but the latest value is {latest}");
        Event::new(
            "stale",
            text,
            json!({ "variable": variable, "seen": seen, "latest": latest }),
        )
    }

    pub fn last_collection() -> Event {
        let statistics = vm().heap.statistics();
        let pauses = [
            ("young", statistics.young.last),
            ("full", statistics.full.last),
        ];
        let pauses = pauses
            .into_iter()
            .filter_map(|(kind, pause)| Some((kind, pause?)));
        let (kind, pause) = pauses
            .max_by_key(|(_, pause)| pause.start)
            .expect("a collection");
        let [before, after] =
            [pause.before, pause.after].map(|spaces| spaces.map(|usage| usage.used));
        let changes = [Space::Eden, Space::Survivor, Space::Old].map(|space| {
            format!(
                "{space:?} {} → {}",
                bytes(before[space as usize]),
                bytes(after[space as usize])
            )
        });
        let cause = pause.cause.name();
        let text = format!("{kind} collection ({cause}): {}", changes.join(", "));
        Event::new(
            "gc",
            text,
            json!({ "kind": kind, "cause": cause, "before": before, "after": after }),
        )
    }
}
