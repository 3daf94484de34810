//! The trace as JSON Lines. Steps are put together by hand, since there are millions each second.

use std::fmt::Write;
use std::sync::Arc;

use interpreter::{SlotView, Step};
use runtime::{Method, Thread};
use serde_json::json;

use super::lines::Lines;
use super::{Sink, Track};
use crate::datum;
use crate::event::Event;
use crate::listing::Op;
use crate::tables::{self, LastNote};

/// How much of a string is given.
const MOST_TEXT: usize = 256;

/// The members that name a method.
struct Names(String);

pub struct Json {
    lines: Lines,
    names: LastNote<Names>,
}

impl Json {
    pub fn new(lines: Lines) -> Json {
        Json {
            lines,
            names: LastNote::NONE,
        }
    }
}

fn names_of(method: &'static Method) -> Arc<Names> {
    tables::note_on(method, || {
        let [class, name, descriptor] =
            [&method.class().to_string(), method.name, method.descriptor].map(|text| json!(text));
        Arc::new(Names(format!(
            r#","class":{class},"method":{name},"descriptor":{descriptor},"pc":"#
        )))
    })
}

/// Whether the text needs no escapes.
fn is_plain(text: &str) -> bool {
    text.bytes()
        .all(|byte| byte >= b' ' && byte != b'"' && byte != b'\\')
}

fn push_text(out: &mut String, text: &str) {
    if is_plain(text) {
        out.extend(["\"", text, "\""]);
    } else {
        _ = write!(out, "{}", json!(text));
    }
}

fn push_value(cx: &Thread, out: &mut String, value: SlotView<'_>) {
    let mut digits = itoa::Buffer::new();
    match value {
        SlotView::Int(value) => out.push_str(digits.format(value)),
        SlotView::Long(value) => out.push_str(digits.format(value)),
        SlotView::Float(value) if value.is_finite() => _ = write!(out, "{value:?}"),
        SlotView::Float(value) => push_value(cx, out, SlotView::Double(value.into())),
        SlotView::Double(value) if value.is_finite() => _ = write!(out, "{value:?}"),
        SlotView::Double(value) => push_text(out, datum::non_finite(value)),
        SlotView::ReturnAddress(pc) => out.extend([r#"{"returnAddress":"#, digits.format(pc), "}"]),
        SlotView::Reference(None) | SlotView::Unusable | SlotView::Unknown => out.push_str("null"),
        SlotView::Reference(Some(object)) => {
            let class = object.class();
            out.extend([
                r#"{"id":"#,
                digits.format(tables::number_of(object)),
                r#","class":"#,
            ]);
            if class.element_class().is_hidden() || !is_plain(class.name) {
                push_text(out, &class.to_string());
            } else {
                out.push('"');
                class
                    .name
                    .split('/')
                    .for_each(|part| out.extend([part, "."]));
                out.pop();
                out.push('"');
            }
            if class.is_array() {
                out.extend([r#","length":"#, digits.format(object.length())]);
            } else if class.name == "java/lang/String" {
                out.push_str(r#","value":"#);
                push_text(
                    out,
                    &String::from_utf16_lossy(&datum::units_of(object.content(), MOST_TEXT)),
                );
            } else if let Some(boxed) = datum::unboxed(cx, object) {
                out.push_str(r#","value":"#);
                push_value(cx, out, boxed.0);
            }
            out.push('}');
        }
    }
}

fn separate(out: &mut String) {
    if !out.ends_with(['[', '{']) {
        out.push(',');
    }
}

impl Sink for Json {
    fn step(&mut self, cx: &Thread, track: &Track, step: Step, op: &Op) {
        let (out, mut digits) = (&mut self.lines.buffer, itoa::Buffer::new());
        let names = self.names.get(step.frame, || names_of(step.frame.method));
        out.push_str(r#"{"event":"step","thread":"#);
        push_text(out, &track.name);
        out.extend([&names.0, digits.format(step.frame.pc), r#","line":"#]);
        out.push_str(op.line.map_or("null", |line| digits.format(line)));
        out.extend([r#","op":""#, op.mnemonic, r#"","stack":["#]);
        for value in step.stack(cx).filter(|value| *value != SlotView::Unusable) {
            separate(out);
            push_value(cx, out, value);
        }
        out.push_str(r#"],"locals":{"#);
        let locals = track
            .call()
            .listing
            .typed_locals(step.frame.pc, step.locals(cx));
        for (slot, (variable, value)) in locals
            .enumerate()
            .filter(|(_, (_, value))| value.is_value())
        {
            separate(out);
            push_text(
                out,
                if variable.is_named {
                    &variable.name
                } else {
                    digits.format(slot)
                },
            );
            out.push(':');
            push_value(cx, out, value.0);
        }
        out.push_str("}}\n");
        self.lines.end(Some(op.instruction));
    }

    fn event(&mut self, track: Option<&Track>, event: &Event) {
        // The format has no such events, and programs that read it may not expect them.
        if matches!(event.kind, "memory" | "deadlock") {
            return;
        }
        let out = &mut self.lines.buffer;
        _ = write!(
            out,
            r#"{{"event":"{}","thread":{}"#,
            event.kind,
            json!(track.map(|track| &track.name))
        );
        for (key, value) in event.details.as_object().into_iter().flatten() {
            _ = write!(out, r#","{key}":{value}"#);
        }
        out.push_str("}\n");
        self.lines.end(None);
    }

    fn is_broken(&self) -> bool {
        self.lines.is_broken()
    }

    fn finish(&mut self) {
        self.lines.flush();
    }
}
