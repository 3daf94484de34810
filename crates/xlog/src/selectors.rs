//! Which lines an output gets: a least level for each set of tags.

use crate::{Error, unknown};

/// The tags of every line that the VM writes.
pub const TAG_SETS: [&str; 12] = [
    "class,load",
    "gc",
    "gc,age",
    "gc,exit",
    "gc,heap",
    "gc,init",
    "gc,metaspace",
    "gc,phases",
    "gc,phases,start",
    "gc,promotion",
    "gc,start",
    "gc,tlab",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Trace,
    Debug,
    Info,
    Warning,
    Error,
    /// Above every line, so that it selects none.
    Off,
}

const LEVELS: [(Level, &str); 6] = [
    (Level::Trace, "trace"),
    (Level::Debug, "debug"),
    (Level::Info, "info"),
    (Level::Warning, "warning"),
    (Level::Error, "error"),
    (Level::Off, "off"),
];

impl Level {
    pub(crate) fn name(self) -> &'static str {
        LEVELS[self as usize].1
    }

    fn parse(word: &str) -> Result<Level, Error> {
        match LEVELS.iter().find(|row| row.1.eq_ignore_ascii_case(word)) {
            Some(&(level, _)) => Ok(level),
            None => Err(unknown("level", word, LEVELS.iter().map(|row| row.1))),
        }
    }
}

/// The least level for each of [`TAG_SETS`].
#[derive(Debug)]
pub(crate) struct Selection([Level; TAG_SETS.len()]);

impl Selection {
    pub const NOTHING: Selection = Selection([Level::Off; _]);

    pub fn is_empty(&self) -> bool {
        self.0 == Self::NOTHING.0
    }

    pub fn has(&self, level: Level, tags: &str) -> bool {
        let index = TAG_SETS.iter().position(|known| *known == tags);
        level >= self.0[index.expect("one of TAG_SETS")]
    }

    /// Applies `TAG[+TAG…][*][=LEVEL],…` from left to right. Returns those that wanted lines and matched none.
    pub fn add(&mut self, selectors: &str) -> Result<Vec<String>, Error> {
        let mut unmatched = Vec::new();
        for selector in selectors.split(',') {
            let (pattern, level) = match selector.split_once('=') {
                Some((pattern, level)) => (pattern, Level::parse(level)?),
                // HotSpot takes `info`. This VM has few finer lines, and they are what a learner wants.
                None => (selector, Level::Trace),
            };
            let mut is_matched = false;
            for (tags, least) in TAG_SETS.iter().zip(&mut self.0) {
                if matches(&pattern.to_ascii_lowercase(), tags) {
                    *least = level;
                    is_matched = true;
                }
            }
            if !is_matched && level <= Level::Info {
                unmatched.push(pattern.to_owned());
            }
        }
        Ok(unmatched)
    }
}

/// A pattern names all of a line's tags in any order, or with `*` some of them.
fn matches(pattern: &str, tags: &str) -> bool {
    let wanted = pattern.trim_end_matches('*');
    if wanted.is_empty() || wanted == "all" {
        return true;
    }
    let has = |wanted: &str| tags.split(',').any(|tag| tag == wanted);
    let is_whole = wanted.split('+').count() == tags.split(',').count();
    wanted.split('+').all(has) && (is_whole || pattern.ends_with('*'))
}
