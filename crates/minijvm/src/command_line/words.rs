//! Where a command line's words come from: the arguments, `@files` and option variables.
//!
//! An `@file` is opened only when the parser reaches it, so one that follows the main class goes
//! to the program as it is. Files do not nest.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;
use std::vec::IntoIter;

use anyhow::{Result, anyhow, ensure};

const MAX_FILE_SIZE: u64 = 16 << 20;

pub struct Words {
    from_file: IntoIter<OsString>,
    given: IntoIter<OsString>,
    expand_files: bool,
}

impl Words {
    pub fn new(given: Vec<OsString>) -> Self {
        Self {
            from_file: IntoIter::default(),
            given: given.into_iter(),
            expand_files: true,
        }
    }

    /// The words of an option variable, which has quotes but neither escapes nor comments.
    pub fn of_variable(text: &OsStr) -> Result<Self> {
        let (mut words, mut word, mut quote) = (Vec::new(), None::<Vec<u8>>, None);
        for &byte in text.as_bytes() {
            match (quote, byte) {
                (None, b'"' | b'\'') => quote = Some(byte),
                (None, _) if byte.is_ascii_whitespace() => words.extend(word.take()),
                _ if quote == Some(byte) => quote = None,
                _ => word.get_or_insert_default().push(byte),
            }
        }
        ensure!(quote.is_none(), "a quote is never closed");
        Ok(Self::new(
            words
                .into_iter()
                .chain(word)
                .map(OsString::from_vec)
                .collect(),
        ))
    }

    pub fn next(&mut self) -> Result<Option<OsString>> {
        loop {
            let may_expand = self.expand_files && self.from_file.len() == 0;
            let Some(word) = self.from_file.next().or_else(|| self.given.next()) else {
                return Ok(None);
            };
            match word.as_bytes() {
                b"--disable-@files" => self.expand_files = false,
                // Linux passes all that follows the path in a script's `#!` line as one word.
                line if line.starts_with(b"--source ") => {
                    let words = Self::of_variable(&word)?.rest();
                    self.insert(words);
                }
                [b'@', rest @ ..] if may_expand => match rest {
                    [] => return Ok(Some(word)),
                    [b'@', ..] => return Ok(Some(OsStr::from_bytes(rest).into())),
                    path => {
                        self.from_file = read_file(OsStr::from_bytes(path).as_ref())?.into_iter()
                    }
                },
                _ => return Ok(Some(word)),
            }
        }
    }

    /// Makes `words` the next ones.
    pub fn insert(&mut self, mut words: Vec<OsString>) {
        words.extend(&mut self.from_file);
        self.from_file = words.into_iter();
    }

    pub fn rest(self) -> Vec<OsString> {
        self.from_file.chain(self.given).collect()
    }
}

pub fn read_file(path: &Path) -> Result<Vec<OsString>> {
    let name = path.display();
    let text = jdk::files::read(path, MAX_FILE_SIZE).map_err(|error| {
        anyhow!("cannot read the argument file {name}: {error}\nhelp: write @@ for a word that starts with @")
    })?;
    ensure!(
        !text.contains(&0),
        "the argument file {name} is UTF-16 or not text\nhelp: save it as UTF-8"
    );
    Ok(split_file(
        text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text),
    ))
}

/// Splits at white space. `#` starts a comment where a word could start. Quotes end with their
/// line; inside them a backslash escapes a character, or joins the next line without its indent.
pub fn split_file(text: &[u8]) -> Vec<OsString> {
    let is_line_end = |byte: &u8| matches!(byte, b'\n' | b'\r');
    let (mut words, mut word, mut quote) = (Vec::new(), None::<Vec<u8>>, None);
    let mut bytes = text.iter().copied().peekable();
    while let Some(byte) = bytes.next() {
        match (quote, byte) {
            (None, b'#') if word.is_none() => {
                while bytes.next_if(|byte| !is_line_end(byte)).is_some() {}
            }
            (None, b'"' | b'\'') => {
                quote = Some(byte);
                word.get_or_insert_default();
            }
            (None, b' ' | b'\t' | b'\x0c') | (_, b'\n' | b'\r') => {
                quote = None;
                words.extend(word.take());
            }
            (Some(_), b'\\') if bytes.peek().is_some_and(is_line_end) => {
                while bytes.next_if(u8::is_ascii_whitespace).is_some() {}
            }
            (Some(_), b'\\') => word
                .get_or_insert_default()
                .extend(bytes.next().map(|escaped| match escaped {
                    b'n' => b'\n',
                    b'r' => b'\r',
                    b't' => b'\t',
                    b'f' => b'\x0c',
                    other => other,
                })),
            _ if quote == Some(byte) => quote = None,
            _ => word.get_or_insert_default().push(byte),
        }
    }
    words
        .into_iter()
        .chain(word)
        .map(OsString::from_vec)
        .collect()
}
