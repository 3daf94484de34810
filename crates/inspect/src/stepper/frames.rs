//! Frames and threads, as the prompt shows them.

use classfile::BasicType;
use classfile::dump::escaped;
use interpreter::{FrameView, SlotView, frame_views};
use runtime::{Location, Thread, World};

use super::terminal::style;
use crate::datum::{Datum, simple_name};
use crate::listing::{self, Listing, Variable};
use crate::program;
use crate::style::Ink;

/// Instructions shown on each side of the pc.
const NEARBY: usize = 3;
const MOST_FRAMES: usize = 200;

pub fn thread_name(thread: &Thread) -> String {
    escaped(&thread.name())
}

/// `Demo.fib, pc 7 (Demo.java:8)`
fn place(frame: Location) -> String {
    let title = listing::title(frame.method);
    if frame.method.is_native() {
        return format!("{title}, pc undefined (native)");
    }
    let line = frame
        .line()
        .map(|line| format!(" ({}:{line})", Listing::of(frame.method).file));
    format!("{title}, pc {}{}", frame.pc, line.unwrap_or_default())
}

/// The frame at `depth`: its code, locals, operand stack, constant pool and return address.
pub fn whole(cx: &Thread, thread: &Thread, depth: usize) -> Option<String> {
    let mut views = frame_views(thread).skip(depth);
    let (view, caller) = (views.next()?, views.next().map(|caller| caller.frame));
    let heading = format!("[{}] #{depth} {}", thread_name(thread), place(view.frame));
    let return_address = caller.map_or("the VM".into(), |Location { method, pc, .. }| match method
        .code()
        .and_then(|code| classfile::decode(code.bytecode, pc).ok())
    {
        Some((_, next)) => format!("{}, pc {next}", listing::title(method)),
        None => format!("{} (native)", listing::title(method)),
    });
    let pool = simple_name(view.frame.method.class().name);
    Some(format!(
        "{}\n{}{}{}{}constant pool of {pool}; returns to {return_address}",
        style().paint(Ink::Heading, heading),
        code(view.frame, NEARBY),
        locals(cx, &view),
        stack(cx, &view),
        label("links"),
    ))
}

fn label(text: &str) -> String {
    style().paint(Ink::Faint, format!("  {text:<8}"))
}

/// The instructions within `reach` of the pc, under their source lines.
pub fn code(frame: Location, reach: usize) -> String {
    let Some(code) = frame.method.code() else {
        return "  (no bytecode)\n".into();
    };
    let listing = Listing::of(frame.method);
    let offsets: Vec<_> = code.instructions().map(|(pc, _)| pc).collect();
    let here = offsets.partition_point(|pc| *pc < frame.pc);
    let (mut out, mut last_line) = (String::new(), None);
    for &pc in offsets
        .iter()
        .take((here + 1).saturating_add(reach))
        .skip(here.saturating_sub(reach))
    {
        let op = listing.op(pc);
        if let Some(line) = op.line.filter(|_| last_line != op.line) {
            let text = listing
                .source_line(line)
                .map_or(format!("line {line}"), |text| format!("{line}: {text}"));
            out += &format!("  {}\n", style().paint(Ink::Source, text));
        }
        last_line = op.line;
        let text = format!("{pc:>5}  {:<16}{}", op.mnemonic, op.operands);
        out += &match pc == frame.pc {
            true => style().paint(Ink::Change, format!("  → {}", text.trim_end())) + "\n",
            false => format!("    {}\n", text.trim_end()),
        };
    }
    out
}

/// Each local slot's name, which may be empty, and value.
pub fn variables<'a>(frame: Location, slots: &[SlotView<'a>]) -> Vec<(String, Datum<'a>)> {
    if frame.method.is_native() {
        return slots
            .iter()
            .map(|slot| (String::new(), Datum(*slot, BasicType::Int)))
            .collect();
    }
    let listing = Listing::of(frame.method);
    let typed = listing.typed_locals(frame.pc, slots.iter().copied());
    let name = |variable: &Variable| {
        if variable.is_named {
            variable.name.clone()
        } else {
            String::new()
        }
    };
    typed
        .map(|(variable, value)| (name(variable), value))
        .collect()
}

pub fn locals(cx: &Thread, view: &FrameView) -> String {
    slots(cx, "locals", variables(view.frame, &view.locals))
}

pub fn stack(cx: &Thread, view: &FrameView) -> String {
    let listing = (!view.frame.method.is_native()).then(|| Listing::of(view.frame.method));
    let values = listing.iter().flat_map(|listing| {
        listing
            .op(view.frame.pc)
            .typed_stack(view.stack.iter().copied())
    });
    slots(
        cx,
        "stack",
        values.map(|value| (String::new(), value)).collect(),
    )
}

/// One row for each value, with the numbers of the slots that it takes.
fn slots(cx: &Thread, title: &str, slots: Vec<(String, Datum)>) -> String {
    let width = slots
        .iter()
        .map(|(name, _)| name.chars().count() + 2)
        .filter(|width| *width > 2)
        .max()
        .unwrap_or(0);
    let (mut out, mut slot) = (String::new(), 0);
    // The second slot of a wide value goes with the first, and unset slots go together.
    while let Some((name, value)) = slots.get(slot) {
        let unset = slots[slot..]
            .iter()
            .take_while(|(_, value)| !value.is_value())
            .count();
        let last = slot
            + if value.is_wide() {
                1
            } else {
                unset.saturating_sub(1)
            };
        let declared = match value {
            Datum(SlotView::Int(_), declared) if declared.kind() == Some(classfile::Kind::Int) => {
                declared.name()
            }
            Datum(SlotView::Int(_), _) => "int",
            Datum(SlotView::Long(_), _) => "long",
            Datum(SlotView::Float(_), _) => "float",
            Datum(SlotView::Double(_), _) => "double",
            Datum(SlotView::Reference(_), _) => "ref",
            Datum(SlotView::ReturnAddress(_), _) => "address",
            Datum(SlotView::Unusable, _) => "unset",
            Datum(SlotView::Unknown, _) => "folded",
        };
        let numbers = if last > slot {
            format!("{slot}-{last}")
        } else {
            slot.to_string()
        };
        let declared = style().paint(Ink::Faint, format!("{declared:<8}"));
        let text = if value.is_value() {
            value.brief(cx)
        } else {
            String::new()
        };
        let title = label(if slot == 0 { title } else { "" });
        out.extend([
            format!("{title}{numbers:<6}{declared}{name:<width$}{text}").trim_end(),
            "\n",
        ]);
        slot = last + 1;
    }
    if out.is_empty() {
        format!("{}empty\n", label(title))
    } else {
        out
    }
}

pub fn backtrace(thread: &Thread, selected: usize) -> String {
    let frames = thread.frames();
    let row = |(depth, frame): (usize, &Location)| {
        let text = format!(
            "{} #{depth} {}",
            if depth == selected { "→" } else { " " },
            place(*frame)
        );
        (if program::is_own(frame.method.class()) {
            text
        } else {
            style().paint(Ink::Faint, text)
        }) + "\n"
    };
    let more = frames
        .len()
        .checked_sub(MOST_FRAMES + 1)
        .map(|more| format!("  and {} more", more + 1));
    frames
        .iter()
        .enumerate()
        .take(MOST_FRAMES)
        .map(row)
        .chain(more)
        .collect()
}

pub fn threads(world: &World, selected: u64) -> String {
    let row = |thread: &Thread| {
        let frame = program::own_frame(thread)
            .map(|(_, frame)| frame)
            .or_else(|| thread.find_frame(Some))?;
        let (id, name, status) = (
            thread.peer().id,
            thread_name(thread),
            format!("{:?}", thread.peer().status()),
        );
        let mark = if id == selected { "→" } else { " " };
        Some(format!(
            "{mark} {id:>2}  {name:<20} {status:<13} {}\n",
            place(frame)
        ))
    };
    world.threads().filter_map(row).collect()
}
