//! Frames and threads, as the prompt shows them.

use classfile::BasicType;
use classfile::dump::escaped;
use interpreter::{FrameView, SlotView, frame_views};
use runtime::{Location, Thread, World};

use super::terminal::style;
use crate::datum::{Datum, simple_name};
use crate::listing::{self, Listing, Variable};
use crate::program;
use crate::style::{Ink, counted};

/// Instructions shown on each side of the pc.
const NEARBY: usize = 3;
const FOLDED: [&str; 2] = ["folded", "?"];
const COLLECTED: [&str; 2] = ["ref", "an object that has since been collected"];

pub fn thread_name(thread: &Thread) -> String {
    escaped(&thread.name())
}

/// `Demo.fib, pc 7 (Demo.java:8)`
pub fn place(frame: Location) -> String {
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
    let return_address = match caller.map(|frame| (frame, frame.method.code())) {
        None => "the VM".into(),
        Some((frame, None)) => format!("{} (native)", listing::title(frame.method)),
        Some((frame, Some(code))) => {
            let next = classfile::decode(code.bytecode, frame.pc).ok()?.1;
            let is_retried = listing::interrupts(view.frame.method, frame);
            let pc = if is_retried { frame.pc } else { next };
            format!("{}, pc {pc}", listing::title(frame.method))
        }
    };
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

/// A frame as it was `age` bytecodes ago.
pub fn earlier(cx: &Thread, thread: &Thread, view: &FrameView, age: usize) -> String {
    let ago = counted(age as u64, "bytecode");
    let heading = format!("[{}] {ago} ago: {}", thread_name(thread), place(view.frame));
    [
        style().paint(Ink::Event, heading) + "\n",
        code(view.frame, NEARBY),
        slots(cx, "locals", variables(view.frame, &view.locals), COLLECTED),
        slots(cx, "stack", operands(view), COLLECTED),
    ]
    .concat()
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
        if last_line != op.line
            && let Some(line) = op.line
        {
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
    slots(cx, "locals", variables(view.frame, &view.locals), FOLDED)
}

pub fn stack(cx: &Thread, view: &FrameView) -> String {
    slots(cx, "stack", operands(view), FOLDED)
}

fn operands<'a>(view: &FrameView<'a>) -> Vec<(String, Datum<'a>)> {
    if view.frame.method.is_native() {
        return Vec::new();
    }
    let listing = Listing::of(view.frame.method);
    let values = listing
        .op(view.frame.pc)
        .typed_stack(view.stack.iter().copied());
    values.map(|value| (String::new(), value)).collect()
}

/// One row for each value, with the numbers of the slots that it takes. `unknown` is the type and the
/// text for a value that is not known.
fn slots(cx: &Thread, title: &str, slots: Vec<(String, Datum)>, unknown: [&str; 2]) -> String {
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
            Datum(SlotView::Unknown, _) => unknown[0],
        };
        let numbers = if last > slot {
            format!("{slot}-{last}")
        } else {
            slot.to_string()
        };
        let declared = style().paint(Ink::Faint, format!("{declared:<8}"));
        let text = match value.0 {
            SlotView::Unusable => String::new(),
            SlotView::Unknown => unknown[1].into(),
            _ => value.brief(cx),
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

/// The innermost `count` frames.
pub fn backtrace(thread: &Thread, selected: usize, count: usize) -> String {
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
    let mut out: String = frames.iter().enumerate().take(count).map(row).collect();
    if frames.len() > count {
        out += &format!("  and {} more", frames.len() - count);
    }
    out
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
