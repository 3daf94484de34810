//! A flag's value, and the kinds of thing it can be read as.

use std::ffi::OsStr;
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};

#[derive(Clone, Copy)]
pub struct Value<'a>(pub &'a OsStr);

impl<'a> Value<'a> {
    pub fn text(self) -> Result<&'a str> {
        self.0.to_str().context("the value is not UTF-8")
    }

    pub fn required(self) -> Result<&'a OsStr> {
        ensure!(!self.0.is_empty(), "the value is missing");
        Ok(self.0)
    }

    pub fn path(self) -> Result<PathBuf> {
        self.required().map(PathBuf::from)
    }

    /// Whether a toggle was given with `+`.
    pub fn is_on(self) -> bool {
        self.0 == "+"
    }

    /// The parts before and after the first `=`. Without one, the second is empty.
    pub fn assignment(self) -> (&'a OsStr, &'a OsStr) {
        let mut parts = self
            .0
            .as_bytes()
            .splitn(2, |&byte| byte == b'=')
            .map(OsStr::from_bytes);
        (
            parts.next().unwrap_or_default(),
            parts.next().unwrap_or_default(),
        )
    }

    pub fn number<T: FromStr + PartialOrd + Display>(self, range: RangeInclusive<T>) -> Result<T> {
        let number = self
            .text()?
            .parse()
            .ok()
            .filter(|number| range.contains(number));
        number.with_context(|| {
            format!(
                "expected a number from {} to {}",
                range.start(),
                range.end()
            )
        })
    }

    /// A count of bytes, with an optional unit: `512k`, `64M`, `2g`.
    pub fn size(self) -> Result<usize> {
        let text = self.text()?;
        let size = xlog::parse_size(text);
        size.with_context(|| {
            format!("`{text}` is not a size\nhelp: write a whole number and k, m or g, as in 512m")
        })
    }

    /// Like [`Self::one_of`], for a value that may be left out.
    pub fn choice<T: Copy>(self, default: T, choices: &[(&str, T)]) -> Result<T> {
        if self.0.is_empty() {
            Ok(default)
        } else {
            self.one_of(choices)
        }
    }

    pub fn one_of<T: Copy>(self, choices: &[(&str, T)]) -> Result<T> {
        let chosen = choices
            .iter()
            .find(|(name, _)| self.0 == *name)
            .map(|&(_, choice)| choice);
        chosen.with_context(|| {
            format!(
                "expected one of: {}",
                choices
                    .iter()
                    .map(|&(name, _)| name)
                    .collect::<Vec<_>>()
                    .join(", ")
            )
        })
    }
}
