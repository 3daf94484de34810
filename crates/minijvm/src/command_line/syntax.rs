//! The shapes that flags take, and how one word is matched against one flag.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use anyhow::Result;

use super::value::Value;
use crate::options::Options;

/// One row of the table of flags.
pub struct Flag {
    /// The first is the spelling that the VM reports.
    pub names: &'static [&'static str],
    pub syntax: Syntax,
    pub help: &'static str,
    /// Whether the short `--help` lists it.
    pub common: bool,
    pub apply: fn(&mut Options, Value) -> Result<()>,
}

/// Each string stands for the value in the help: a word in capitals, or choices as in `plain|fused`.
#[derive(Clone, Copy)]
pub enum Syntax {
    /// `-jar`
    Bare,
    /// `--jdk DIR` or `--jdk=DIR`
    Separate(&'static str),
    /// `-Xmx64m`, `-XX:NewRatio=2`
    Attached(&'static str),
    /// `-ea` or `-ea:NAME`, with the given separator. A missing value is empty.
    Optional(char, &'static str),
    /// `-XX:+Name` or `-XX:-Name`, listed by the bare name. The value is the sign.
    Toggle,
}

/// A word that is a flag.
pub struct Match<'w> {
    pub flag: &'static Flag,
    /// The one of the flag's names that was used.
    pub name: &'static str,
    /// The value, if the word itself holds one.
    pub value: Option<&'w OsStr>,
}

impl Flag {
    pub fn recognise<'w>(&'static self, word: &'w OsStr) -> Option<Match<'w>> {
        let word = word.as_bytes();
        self.names.iter().find_map(|&name| {
            let value = match (self.syntax, word.strip_prefix(name.as_bytes())) {
                (Syntax::Toggle, _) => match word.strip_prefix(b"-XX:")?.split_at_checked(1)? {
                    (sign @ (b"+" | b"-"), rest) if rest == name.as_bytes() => Some(sign),
                    _ => return None,
                },
                (Syntax::Attached(_), Some(value))
                | (Syntax::Separate(_), Some([b'=', value @ ..])) => Some(value),
                (Syntax::Optional(separator, _), Some([first, value @ ..]))
                    if char::from(*first) == separator =>
                {
                    Some(value)
                }
                (_, Some([])) => None,
                _ => return None,
            };
            Some(Match {
                flag: self,
                name,
                value: value.map(OsStr::from_bytes),
            })
        })
    }

    /// Every way that a word can start to be this flag.
    pub fn spellings(&self) -> Vec<String> {
        match self.syntax {
            Syntax::Toggle => self
                .names
                .iter()
                .flat_map(|name| [format!("-XX:+{name}"), format!("-XX:-{name}")])
                .collect(),
            _ => self.names.iter().map(|&name| name.into()).collect(),
        }
    }

    /// The flag as the help shows it: `--class-path, -cp PATH`.
    pub fn usage(&self) -> String {
        let names = self.names.join(", ");
        match self.syntax {
            Syntax::Bare => names,
            Syntax::Separate(what) => format!("{names} {what}"),
            Syntax::Attached(what) => format!("{names}<{what}>"),
            Syntax::Optional(separator, what) => format!("{names}[{separator}{what}]"),
            Syntax::Toggle => format!("-XX:[+-]{}", self.names.join(", -XX:[+-]")),
        }
    }
}
