//! Turns what the runtime tells its listeners into events.

use std::time::Duration;

use heap::{Collection, Ref};
use runtime::{Class, Handle, Listener, Location, Thread, World};

use crate::debugging::exceptions;
use crate::events::{self, Event, post};
use crate::{classes, environment, threads};

pub(crate) struct Reporter;

fn post_class(cx: &mut Thread, event: Event, class: &'static Class) {
    if event.is_wanted() {
        cx.scope(|cx| post(cx, event, &[class.mirror(cx).into()]));
    }
}

fn post_collection(event: Event) {
    if event.is_wanted() {
        environment::all().for_each(|environment| events::post_bare(environment, event, 0));
    }
}

impl Listener for Reporter {
    fn class_defined(&self, cx: &mut Thread, class: &'static Class) {
        post_class(cx, Event::ClassLoad, class);
    }

    fn class_linked(&self, cx: &mut Thread, class: &'static Class) {
        post_class(cx, Event::ClassPrepare, class);
    }

    fn thrown(&self, cx: &mut Thread, throwable: Handle) {
        exceptions::thrown(cx, throwable);
    }

    fn unwound(&self, cx: &mut Thread, _: Handle, frame: Location) {
        exceptions::unwound(cx, frame);
    }

    fn caught(&self, cx: &mut Thread, throwable: Handle, frame: Location, handler: u32) {
        let pc = handler;
        exceptions::caught(cx, throwable, Location { pc, ..frame });
    }

    fn collecting(&self, _: &Thread, _: &World) {
        post_collection(Event::GarbageCollectionStart);
    }

    fn objects_moved(&self, collection: Collection, forward: &dyn Fn(Ref) -> Option<Ref>) {
        crate::heap::move_tags(forward);
        if collection == Collection::Full {
            let is_gone = |class: &Class| class.arena.is_dead(forward);
            classes::forget_versions(is_gone);
            environment::all().for_each(|it| it.points.write().forget_classes(is_gone));
        }
    }

    fn collected(&self, _: &Thread, _: &World) {
        post_collection(Event::GarbageCollectionFinish);
    }

    fn thread_started(&self, cx: &mut Thread) {
        post(cx, Event::ThreadStart, &[]);
    }

    fn thread_ending(&self, cx: &mut Thread) {
        threads::end(cx, Event::ThreadEnd);
    }

    fn monitor_contended(&self, cx: &mut Thread, object: Handle) {
        post(cx, Event::MonitorContendedEnter, &[object.into()]);
    }

    fn monitor_won(&self, cx: &mut Thread, object: Handle) {
        post(cx, Event::MonitorContendedEntered, &[object.into()]);
    }

    fn waiting(&self, cx: &mut Thread, object: Handle, timeout: Option<Duration>) {
        let milliseconds = timeout.unwrap_or_default().as_millis() as i64;
        let arguments = [object.into(), milliseconds.into()];
        post(cx, Event::MonitorWait, &arguments);
    }

    fn waited(&self, cx: &mut Thread, object: Handle, has_timed_out: bool) {
        let arguments = [object.into(), has_timed_out.into()];
        post(cx, Event::MonitorWaited, &arguments);
    }
}
