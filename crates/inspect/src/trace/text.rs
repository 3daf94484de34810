//! The trace as aligned text: each instruction, the operand stack before it, and the local it writes.

use classfile::{BasicType, Bytecode};
use interpreter::{SlotView, Step};
use runtime::Thread;

use super::lines::Lines;
use super::{Sink, Track};
use crate::datum::Datum;
use crate::event::Event;
use crate::listing::{Listing, Op};
use crate::style::{Ink, pad};

/// Deeper calls start again from the left.
const DEEPEST_INDENT: usize = 12;
const OFFSET_WIDTH: usize = 5;
const MNEMONIC_WIDTH: usize = 16;
const STACK_COLUMN: usize = 60;
const STACK_WIDTH: usize = 20;

pub struct Text {
    lines: Lines,
    /// The width of the column of thread names, which appears with the second thread.
    name_width: usize,
    has_hinted: bool,
}

impl Text {
    pub fn new(lines: Lines) -> Text {
        Text {
            lines,
            name_width: 0,
            has_hinted: false,
        }
    }

    /// Starts a line within `depth` calls. Returns its indent.
    fn start(&mut self, track: Option<&Track>, depth: usize) -> usize {
        let Lines {
            buffer: out, style, ..
        } = &mut self.lines;
        match track {
            Some(track) if track.number > 0 || self.name_width > 0 => {
                let width = track.name.chars().count() + 3;
                self.name_width = self.name_width.max(width).max("[main] ".len());
                style.with(out, Ink::Faint, |out| out.extend(["[", &track.name, "]"]));
                pad(out, self.name_width + 1 - width);
            }
            _ => pad(out, self.name_width),
        }
        let indent = 2 * (depth % DEEPEST_INDENT);
        pad(out, indent);
        indent
    }

    fn enter(&mut self, cx: &Thread, track: &Track, listing: &Listing, step: Step) {
        if !self.has_hinted && listing.lacks_names() {
            self.has_hinted = true;
            let hint =
                "hint: locals go by slot number; compile with `javac -g` to see their names\n";
            self.lines
                .style
                .push(&mut self.lines.buffer, Ink::Faint, hint);
        }
        let depth = track.calls.len() - 1;
        self.start(Some(track), depth);
        let Lines {
            buffer: out, style, ..
        } = &mut self.lines;
        style.with(out, Ink::Heading, |out| out.extend(["→ ", &listing.title]));
        out.push('(');
        let arguments = listing.typed_locals(step.frame.pc, step.locals(cx));
        for (index, (variable, value)) in
            arguments.filter(|(_, value)| value.is_value()).enumerate()
        {
            out.extend([if index > 0 { ", " } else { "" }, &variable.name, "="]);
            value.write(cx, out);
        }
        out.push(')');
        if depth >= DEEPEST_INDENT {
            style.with(out, Ink::Faint, |out| {
                out.extend(["  depth ", itoa::Buffer::new().format(depth)])
            });
        }
        out.push('\n');
    }

    fn source_line(&mut self, track: &Track, listing: &Listing, line: u16) {
        self.start(Some(track), track.calls.len() - 1);
        let Lines {
            buffer: out, style, ..
        } = &mut self.lines;
        style.with(out, Ink::Source, |out| {
            out.extend(["  ", &listing.file, ":", itoa::Buffer::new().format(line)]);
            if let Some(text) = listing.source_line(line) {
                out.extend(["  ", text]);
            }
        });
        out.push('\n');
    }

    fn instruction(&mut self, cx: &Thread, track: &Track, step: Step, op: &Op) {
        let indent = self.start(Some(track), track.calls.len() - 1);
        let Lines {
            buffer: out, style, ..
        } = &mut self.lines;
        let mut digits = itoa::Buffer::new();
        let offset = digits.format(step.frame.pc);
        pad(out, OFFSET_WIDTH - offset.len());
        style.push(out, Ink::Faint, offset);
        pad(out, 2);
        style.push(out, Ink::Mnemonic, op.mnemonic);
        pad(out, MNEMONIC_WIDTH - op.mnemonic.len());
        out.push_str(&op.operands);
        let width = indent + OFFSET_WIDTH + 2 + MNEMONIC_WIDTH + op.operands.chars().count();
        pad(out, STACK_COLUMN.saturating_sub(width).max(1));

        let start = out.len();
        out.push('[');
        for (index, value) in op
            .typed_stack(step.stack(cx))
            .filter(|value| value.is_value())
            .enumerate()
        {
            if index > 0 {
                out.push_str(", ");
            }
            value.write(cx, out);
        }
        out.push(']');
        if let Some(variable) = &op.target {
            let value = match op.instruction {
                Bytecode::Increment(slot, by) => match step.locals(cx).nth(slot.into()) {
                    Some(SlotView::Int(value)) => SlotView::Int(value.wrapping_add(by.into())),
                    _ => SlotView::Unknown,
                },
                _ => top(cx, step),
            };
            pad(
                out,
                STACK_WIDTH
                    .saturating_sub(out[start..].chars().count())
                    .max(2),
            );
            style.with(out, Ink::Change, |out| {
                out.extend([&variable.name, " = "]);
                Datum(value, variable.declared).write(cx, out);
            });
        }
        out.push('\n');
    }

    fn leave(&mut self, cx: &Thread, track: &Track, listing: &Listing, step: Step) {
        self.start(Some(track), track.calls.len() - 1);
        let Lines {
            buffer: out, style, ..
        } = &mut self.lines;
        style.with(out, Ink::Heading, |out| out.extend(["← ", &listing.title]));
        if listing.method.return_type() != BasicType::Void {
            out.push_str(" returns ");
            Datum(top(cx, step), listing.method.return_type()).write(cx, out);
        }
        out.push('\n');
    }
}

fn top(cx: &Thread, step: Step) -> SlotView<'_> {
    step.stack(cx)
        .rfind(|slot| *slot != SlotView::Unusable)
        .unwrap_or(SlotView::Unknown)
}

impl Sink for Text {
    fn step(&mut self, cx: &Thread, track: &Track, step: Step, op: &Op) {
        let call = track.call();
        let listing = &*call.listing;
        if call.previous.is_none() {
            self.enter(cx, track, listing, step);
        }
        let is_new = |line: &u16| {
            call.previous
                .is_none_or(|pc| listing.op(pc).line != Some(*line))
        };
        if let Some(line) = op.line.filter(is_new) {
            self.source_line(track, listing, line);
        }
        self.instruction(cx, track, step, op);
        if let Bytecode::Return(_) = op.instruction {
            self.leave(cx, track, listing, step);
        }
        self.lines.end(Some(op.instruction));
    }

    fn event(&mut self, track: Option<&Track>, event: &Event) {
        let depth = track.map_or(0, |track| track.calls.len());
        self.start(track, depth.saturating_sub(1));
        let Lines {
            buffer: out, style, ..
        } = &mut self.lines;
        let (ink, mark) = match event.kind {
            "unwind" => (Ink::Alarm, "← "),
            "throw" | "catch" | "stale" | "deadlock" | "limit" => (Ink::Alarm, "! "),
            "resolve" => (Ink::Faint, "· "),
            _ => (Ink::Event, "· "),
        };
        pad(
            out,
            if depth == 0 || event.kind == "unwind" {
                0
            } else {
                OFFSET_WIDTH + 2
            },
        );
        style.with(out, ink, |out| out.extend([mark, &event.text]));
        out.push('\n');
        self.lines.end(None);
    }

    fn is_broken(&self) -> bool {
        self.lines.is_broken()
    }

    fn finish(&mut self) {
        self.lines.flush();
    }
}
