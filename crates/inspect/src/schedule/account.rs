//! `--explain`: how a seed's outcome comes about.
//!
//! A seed departs from the plainest run in many places, and few of them matter. So the program is run
//! again and again with some departures left out: first halves, then quarters, and at last single ones.
//! Whatever the outcome does not need stays out.

use std::fmt::Write;
use std::time::{Duration, Instant};

use runtime::{Thread, Value};

use super::choices::{Choice, Departure, Plan};
use super::runs::{self, Forker, Stop};
use super::turns::{State, Turns};
use crate::datum::Datum;
use crate::happens_before::variable::Variable;
use crate::listing::{self, Listing};
use crate::program;
use crate::style::counted;

const MOST_TRIALS: u32 = 1000;
const MOST_TIME: Duration = Duration::from_secs(60);
const MOST_SHOWN: usize = 30;

const PLAINEST: &str = "each thread runs until it waits or ends, the next one started follows it,\n\
                        and each read gives the latest value.";

/// Runs `plan` to its end. Gives the key of its outcome, and the departures that it made.
fn try_out(forker: &Forker, plan: Plan) -> Result<Option<(u64, Vec<Departure>)>, Stop> {
    let run = forker.start(plan)?;
    let status = loop {
        let (process, status) = runs::wait()?;
        if process == run.process {
            break status;
        }
    };
    let (outcome, findings) = run.finish(status)?;
    Ok(Departure::all_in(findings).map(|departures| (outcome.key, departures)))
}

pub fn of(forker: &Forker, seed: u64) -> Result<String, Stop> {
    let Some((wanted, all)) = try_out(forker, Plan::RecordedSeed(seed))? else {
        return Ok("There is no account of a run that does not end by itself.".into());
    };
    let reproduce = |script: Vec<Departure>| {
        let trial = try_out(forker, Plan::Script(script))?;
        let alike = trial.filter(|(key, _)| *key == wanted);
        Ok::<_, Stop>(alike.map(|(_, departures)| departures))
    };
    if reproduce(Vec::new())?.is_some() {
        return Ok(format!("This is the plainest run: {PLAINEST}"));
    }
    let Some(mut needed) = reproduce(all.clone())? else {
        return Ok("There is no account, since the run depends on more than its seed.".into());
    };

    let (start, mut trials) = (Instant::now(), 0);
    let mut length = needed.len().div_ceil(2).max(1);
    loop {
        let count = needed.len();
        // Going backwards, what is dropped cannot change the meaning of what is still to be tried.
        let mut end = count;
        while end > 0 {
            trials += 1;
            if trials > MOST_TRIALS || start.elapsed() > MOST_TIME {
                return Ok(tell(seed, all.len(), &needed, false));
            }
            let first = end.saturating_sub(length);
            if let Some(fewer) = reproduce([&needed[..first], &needed[end..]].concat())? {
                needed = fewer;
            }
            end = first.min(needed.len());
        }
        if length == 1 && needed.len() == count {
            return Ok(tell(seed, all.len(), &needed, true));
        }
        length = length.min(needed.len()).div_ceil(2).max(1);
    }
}

fn tell(seed: u64, all: usize, needed: &[Departure], is_minimal: bool) -> String {
    let (all, count) = (counted(all as u64, "choice"), needed.len());
    let mut text = if is_minimal {
        format!("Of seed {seed}'s {all}, this outcome needs {count}:\n")
    } else {
        format!(
            "Of seed {seed}'s {all}, these {count} give this outcome. The search for fewer was cut short.\n"
        )
    };
    for (departure, number) in needed.iter().take(MOST_SHOWN).zip(1..) {
        let times = match departure.choice {
            Choice::Stale {
                times: times @ 2.., ..
            } => format!(" ({})", counted(times, "time")),
            _ => String::new(),
        };
        _ = writeln!(text, "{number:>3}. {}{times}", departure.words);
        if !departure.place.is_empty() {
            _ = writeln!(text, "       {}", departure.place);
        }
    }
    if count > MOST_SHOWN {
        _ = writeln!(text, "     ... and {} more", count - MOST_SHOWN);
    }
    text + "Otherwise " + PLAINEST
}

/// The source line at which the program's code stands in this thread.
fn place(cx: &Thread) -> String {
    let Some((_, frame)) = program::own_frame(cx) else {
        return String::new();
    };
    let Some(line) = frame.line() else {
        return listing::title(frame.method);
    };
    let listing = Listing::of(frame.method);
    let text = listing.source_line(line).unwrap_or(&listing.title);
    format!("{}:{line}  {text}", listing.file)
}

fn quoted_name(cx: &Thread) -> String {
    let name = cx.object_in(&cx.current).map(program::name_of);
    format!("\"{}\"", name.unwrap_or_default())
}

/// The thread has just taken on `state` and passed the turn on. If that was a departure, puts it into words.
pub fn describe_switch(cx: &Thread, turns: &mut Turns, state: State) {
    if turns.chooser.undescribed().is_none() {
        return;
    }
    let what = match (state, program::own_frame(cx)) {
        (State::Ended, _) => "ends".into(),
        (State::Waiting(_), _) => "waits".into(),
        (State::Yielding, _) => "yields".into(),
        (_, Some((0, frame))) => format!("is paused before {}", listing::doing(frame)),
        (_, Some((_, frame))) => format!("is paused while {}", listing::doing(frame)),
        (_, None) => "is paused in the JDK's code".into(),
    };
    let next = turns.current_name().unwrap_or_default();
    let words = format!("{} {what}, and \"{next}\" goes next", quoted_name(cx));
    if let Some(departure) = turns.chooser.undescribed() {
        (departure.words, departure.place) = (words, place(cx));
    }
}

/// `values` are the one that was read and the latest.
pub fn describe_stale_read(cx: &Thread, turns: &mut Turns, variable: Variable, values: [Value; 2]) {
    if let Some(departure) = turns.chooser.undescribed() {
        let [seen, latest] = values.map(|it| Datum::of(cx, it, variable.basic_type()).brief(cx));
        departure.words = format!(
            "{} reads {variable} as {seen}, though the latest value is {latest}",
            quoted_name(cx)
        );
        departure.place = place(cx);
    }
}
