//! Colour and layout on a terminal.

use std::io::IsTerminal;

/// The values are the codes of ANSI's "select graphic rendition".
#[derive(Clone, Copy)]
pub enum Ink {
    Heading = 1,
    Faint = 2,
    Alarm = 31,
    Change = 32,
    Source = 33,
    Event = 35,
    Mnemonic = 36,
}

#[derive(Clone, Copy, Default)]
pub struct Style {
    has_colour: bool,
}

impl Style {
    pub fn of(stream: &impl IsTerminal) -> Style {
        Style {
            has_colour: stream.is_terminal()
                && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()),
        }
    }

    /// Appends what `write` does, in colour.
    #[inline]
    pub fn with(self, out: &mut String, ink: Ink, write: impl FnOnce(&mut String)) {
        if self.has_colour {
            out.extend(["\x1b[", itoa::Buffer::new().format(ink as u8), "m"]);
        }
        write(out);
        if self.has_colour {
            out.push_str("\x1b[0m");
        }
    }

    #[inline]
    pub fn push(self, out: &mut String, ink: Ink, text: &str) {
        self.with(out, ink, |out| out.push_str(text));
    }

    pub fn paint(self, ink: Ink, text: impl AsRef<str>) -> String {
        let mut out = String::new();
        self.push(&mut out, ink, text.as_ref());
        out
    }
}

/// Appends up to 80 spaces.
#[inline]
pub fn pad(out: &mut String, count: usize) {
    const SPACES: &str =
        "                                                                                ";
    out.push_str(&SPACES[..count.min(SPACES.len())]);
}

pub fn bytes(count: usize) -> String {
    match count {
        ..4096 => format!("{count} B"),
        4096..0x40_0000 => format!("{} KB", count >> 10),
        _ => format!("{} MB", count >> 20),
    }
}

/// `1 run` or `2,000 runs`.
pub fn counted(count: u64, noun: &str) -> String {
    let ending = if count == 1 { "" } else { "s" };
    format!("{} {noun}{ending}", indicatif::HumanCount(count))
}

/// Rows of cells, with each column as wide as its widest cell.
pub fn aligned(rows: &[Vec<String>]) -> Vec<String> {
    let width = |column: usize| {
        let cells = rows.iter().filter_map(|row| row.get(column));
        cells.map(|cell| cell.chars().count()).max().unwrap_or(0)
    };
    let widths: Vec<_> = (0..rows.iter().map(Vec::len).max().unwrap_or(0))
        .map(width)
        .collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths);
        let line: String = cells
            .map(|(cell, width)| format!("{cell:<width$}   "))
            .collect();
        line.trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}
