//! The interpreter as the runtime sees it.

use std::ops::ControlFlow;

use heap::ReferenceCell;
use runtime::{Class, Engine, Location, Method, Object, Thread, Throws, Value};

use super::activation::Activation;
use super::{SlotView, Translation, continuation, entry, frame_map, frame_views, native};
use crate::{Interpreter, tiers};

// SAFETY: the frame maps give each slot that holds a live reference.
unsafe impl Engine for Interpreter {
    unsafe fn invoke(
        &self,
        cx: &mut Thread,
        method: &'static Method,
        arguments: &[Value],
    ) -> Throws<Value> {
        entry::invoke(cx, method, arguments)
    }

    unsafe fn prepare(&self, _: &Thread, method: &'static Method) -> bool {
        let is_new = Translation::current(method).is_none();
        tiers::translation_of(method);
        is_new
    }

    fn expect_instances(&self, cx: &mut Thread, class: &'static Class) {
        tiers::expect_instances(cx, class);
    }

    fn classes_unloading(&self, stays: &dyn Fn(&Class) -> bool) {
        tiers::classes_unloading(stays);
    }

    fn skip_access(&self, cx: &Thread, address: usize) -> Option<usize> {
        native::skip_access(cx, address)
    }

    fn walk(&self, thread: &Thread, visit: &mut dyn FnMut(Location) -> ControlFlow<()>) {
        for activation in Activation::all(thread) {
            if let Some(rest) = continuation::still_frozen(activation)
                && rest.frames().try_for_each(&mut *visit).is_break()
            {
                return;
            }
            for location in activation.frames() {
                if visit(location).is_break() {
                    return;
                }
            }
        }
    }

    fn reference_in_local<'a>(
        &self,
        thread: &'a Thread,
        depth: usize,
        index: usize,
    ) -> Option<Object<'a>> {
        match frame_views(thread).nth(depth)?.locals.get(index)? {
            SlotView::Reference(object) => *object,
            _ => None,
        }
    }

    fn frozen_frames(&self, continuation: Object<'_>) -> Vec<Location> {
        continuation::frozen_frames(continuation)
    }

    unsafe fn roots(&self, thread: &Thread, visit: &mut dyn FnMut(&ReferenceCell)) {
        frame_map::visit_references(Activation::all(thread), visit);
    }

    fn stack_top(&self, thread: &Thread) -> usize {
        // A small frame may end below its caller's operand stack, but nothing there is in use.
        let top = Activation::all(thread).next();
        top.map_or(0, |top| top.end().0)
    }
}
