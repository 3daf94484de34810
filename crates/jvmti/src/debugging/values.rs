//! Java values on their way between a frame and an agent.

use interpreter::SlotView;
use runtime::{Global, Thread, Value};

pub(super) fn value_in(cx: &Thread, slot: SlotView) -> Option<Value> {
    Some(match slot {
        SlotView::Int(value) => value.into(),
        SlotView::Long(value) => value.into(),
        SlotView::Float(value) => value.into(),
        SlotView::Double(value) => value.into(),
        SlotView::Reference(object) => object.map(|object| cx.handle(object)).into(),
        _ => return None,
    })
}

pub(super) fn slot_for(cx: &Thread, value: Value) -> SlotView<'_> {
    match value {
        Value::Int(value) => SlotView::Int(value),
        Value::Long(value) => SlotView::Long(value),
        Value::Float(value) => SlotView::Float(value),
        Value::Double(value) => SlotView::Double(value),
        Value::Reference(object) => SlotView::Reference(object.map(|object| cx.get(object))),
        Value::Void => SlotView::Unusable,
    }
}

/// A value that one thread leaves for another.
pub(super) enum KeptValue {
    /// A primitive, null or nothing.
    Plain(Value),
    Object(Global),
}

impl KeptValue {
    pub fn new(cx: &Thread, value: Value) -> KeptValue {
        match value {
            Value::Reference(Some(object)) => KeptValue::Object(Global::new(cx.get(object))),
            _ => KeptValue::Plain(value),
        }
    }

    pub fn get(&self, cx: &Thread) -> Value {
        match self {
            KeptValue::Plain(value) => *value,
            KeptValue::Object(object) => object.get(cx).map(|it| cx.handle(it)).into(),
        }
    }
}
