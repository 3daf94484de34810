//! What stands in brackets before a line's message: `[0.012s][info][gc]`.

use std::fmt::Write;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::{Error, Level, os, unknown};

/// What is known of a line, besides its message.
pub(crate) struct Event<'a> {
    pub uptime: Duration,
    pub level: Level,
    pub tags: &'a str,
}

/// A name, its short form, and its text.
type Decorator = (&'static str, &'static str, fn(&Event) -> String);

/// In the order in which they are written, whichever order the flag has.
const DECORATORS: [Decorator; 12] = [
    ("time", "t", |_| date_and_time(os::Zone::Local)),
    ("utctime", "utc", |_| date_and_time(os::Zone::Utc)),
    ("uptime", "u", |it| {
        format!("{:.3}s", it.uptime.as_secs_f64())
    }),
    ("timemillis", "tm", |_| format!("{}ms", now().as_millis())),
    ("uptimemillis", "um", |it| {
        format!("{}ms", it.uptime.as_millis())
    }),
    ("timenanos", "tn", |_| {
        format!("{}ns", os::monotonic_time().as_nanos())
    }),
    ("uptimenanos", "un", |it| {
        format!("{}ns", it.uptime.as_nanos())
    }),
    ("hostname", "hn", |_| os::host_name()),
    ("pid", "p", |_| std::process::id().to_string()),
    ("tid", "ti", |_| os::thread_id().to_string()),
    ("level", "l", |it| it.level.name().into()),
    ("tags", "tg", |it| it.tags.into()),
];

/// For each decorator that is chosen, its widest text so far, to which later ones are padded.
#[derive(Debug)]
pub(crate) struct Decorators([Option<usize>; DECORATORS.len()]);

impl Default for Decorators {
    fn default() -> Decorators {
        Decorators::parse("uptime,level,tags").expect("known names")
    }
}

impl Decorators {
    pub fn parse(names: &str) -> Result<Decorators, Error> {
        let mut widths = [None; _];
        if names.eq_ignore_ascii_case("none") {
            return Ok(Decorators(widths));
        }
        for name in names.to_ascii_lowercase().split(',') {
            let index = DECORATORS
                .iter()
                .position(|&(long, short, _)| name == long || name == short)
                .ok_or_else(|| unknown("decorator", name, DECORATORS.iter().map(|row| row.0)))?;
            widths[index] = Some(0);
        }
        Ok(Decorators(widths))
    }

    /// The start of a line, with the space that ends it.
    pub fn prefix(&mut self, event: &Event) -> String {
        let mut prefix = String::new();
        for ((.., text_of), width) in DECORATORS.iter().zip(&mut self.0) {
            if let Some(width) = width {
                let text = text_of(event);
                *width = text.len().max(*width);
                _ = write!(prefix, "[{text:width$}]", width = *width);
            }
        }
        if !prefix.is_empty() {
            prefix.push(' ');
        }
        prefix
    }
}

pub(crate) fn now() -> Duration {
    SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .unwrap_or_default()
}

fn date_and_time(zone: os::Zone) -> String {
    let now = now();
    let pattern = format!("%Y-%m-%dT%H:%M:%S.{:03}%z", now.subsec_millis());
    os::format_time(now, zone, &pattern)
}
