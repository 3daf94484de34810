//! Shows an agent the heap, through its callbacks, while the world is stopped.
//!
//! A callback never gets a reference. It knows objects by their tags, which it may change.

use std::cell::Cell;
use std::ops::ControlFlow::{self, Break, Continue};

use classfile::BasicType;
use jdk::tool_interface::{self, Pointer, Reference};
use runtime::{Class, Handle, Object, Thread, class};
use rustc_hash::FxHashSet;

use super::graph::{self, Edge};
use crate::boundary::{Call, Callback, class_of};
use crate::environment::Environment;
use crate::error::{Error, Result};
use crate::threads::stack::FrameInfo;

/// The start of a `jvmtiHeapCallbacks`.
#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct Callbacks {
    object: Option<Callback>,
    reference: Option<Callback>,
    primitive_field: Option<Callback>,
    primitive_array: Option<Callback>,
    string: Option<Callback>,
}

// The bits of a filter, each of which leaves some objects out.
const TAGGED: i32 = 0x4;
const UNTAGGED: i32 = 0x8;
const CLASS_TAGGED: i32 = 0x10;
const CLASS_UNTAGGED: i32 = 0x20;

// The bits of a callback's answer.
const VISIT_OBJECTS: i32 = 0x100;
const ABORT: i32 = 0x8000;

/// What the agent has asked for.
#[derive(Clone, Copy)]
struct Request {
    environment: &'static Environment,
    filter: i32,
    only_class: Option<&'static Class>,
    callbacks: Callbacks,
    user_data: u64,
}

impl Request {
    fn new(
        cx: &Call,
        filter: i32,
        class: Reference,
        callbacks: Pointer<Callbacks>,
        user_data: usize,
    ) -> Result<Request> {
        Ok(Request {
            environment: cx.environment,
            filter,
            only_class: match class.bits() {
                0 => None,
                _ => Some(class_of(cx, class)?),
            },
            callbacks: callbacks.get().ok_or(Error::NullPointer)?,
            user_data: user_data as u64,
        })
    }
}

/// An object as the callbacks see it.
struct Seen<'a> {
    object: Object<'a>,
    tag: Cell<i64>,
    class_tag: u64,
}

impl Seen<'_> {
    fn tag_address(&self) -> u64 {
        self.tag.as_ptr() as u64
    }

    /// The first arguments of most callbacks.
    fn description(&self) -> [u64; 3] {
        [
            self.class_tag,
            self.object.size() as u64,
            self.tag_address(),
        ]
    }

    fn length(&self) -> u64 {
        if self.object.class().is_array() {
            self.object.length() as u64
        } else {
            -1i64 as u64
        }
    }
}

struct Walk<'a> {
    cx: &'a Thread,
    request: Request,
}

impl<'a> Walk<'a> {
    fn tag_of(&self, object: Option<Object<'_>>) -> i64 {
        object.map_or(0, |object| self.request.environment.tags.lock().get(object))
    }

    fn see(&self, object: Object<'a>) -> Seen<'a> {
        Seen {
            object,
            tag: self.tag_of(Some(object)).into(),
            class_tag: self.tag_of(self.cx.object_in(object.class().mirror_root())) as u64,
        }
    }

    /// `None` if the request leaves the object out.
    fn see_if_wanted(&self, object: Object<'a>) -> Option<Seen<'a>> {
        if self
            .request
            .only_class
            .is_some_and(|it| it != object.class())
        {
            return None;
        }
        let seen = self.see(object);
        let own = if seen.tag.get() == 0 {
            UNTAGGED
        } else {
            TAGGED
        };
        let of_class = if seen.class_tag == 0 {
            CLASS_UNTAGGED
        } else {
            CLASS_TAGGED
        };
        (self.request.filter & (own | of_class) == 0).then_some(seen)
    }

    /// Calls the agent, and keeps any tags that it has given to the objects `about`.
    ///
    /// # Safety
    /// `arguments` are the callback's, without the user's data.
    unsafe fn call(
        &self,
        callback: Callback,
        arguments: &[u64],
        about: &[&Seen],
    ) -> ControlFlow<(), i32> {
        // SAFETY: the caller's promise.
        let answer = unsafe { callback.call(&[arguments, &[self.request.user_data]].concat()) };
        let mut tags = self.request.environment.tags.lock();
        about
            .iter()
            .for_each(|it| tags.set(it.object, it.tag.get()));
        if answer & ABORT == 0 {
            Continue(answer)
        } else {
            Break(())
        }
    }

    fn report_object(&self, object: Object<'a>) -> ControlFlow<()> {
        if let Some(callback) = self.request.callbacks.object
            && let Some(seen) = self.see_if_wanted(object)
        {
            let arguments = [&seen.description()[..], &[seen.length()]].concat();
            // SAFETY: these are the arguments of a `jvmtiHeapIterationCallback`.
            unsafe { self.call(callback, &arguments, &[&seen]) }?;
        }
        self.report_primitives(object)
    }

    /// Goes on with whether `target`'s own references are to be followed.
    fn report_edge(
        &self,
        source: Option<Object<'a>>,
        edge: Edge,
        target: Object<'a>,
    ) -> ControlFlow<(), bool> {
        let Some(callback) = self.request.callbacks.reference else {
            return Continue(true);
        };
        let Some(target) = self.see_if_wanted(target) else {
            return Continue(true);
        };
        // An object that refers to itself has one tag, in one place.
        let other = source
            .filter(|it| *it != target.object)
            .map(|it| self.see(it));
        let source = source.map(|_| other.as_ref().unwrap_or(&target));
        let details = self.details(edge);
        let arguments = [
            edge.kind(),
            details
                .as_ref()
                .map_or(0, |details| details.as_ptr() as u64),
            target.class_tag,
            source.map_or(0, |source| source.class_tag),
            target.object.size() as u64,
            target.tag_address(),
            source.map_or(0, Seen::tag_address),
            target.length(),
        ];
        let about = Vec::from_iter(source.into_iter().chain([&target]));
        // SAFETY: these are the arguments of a `jvmtiHeapReferenceCallback`.
        let answer = unsafe { self.call(callback, &arguments, &about) }?;
        Continue(answer & VISIT_OBJECTS != 0)
    }

    /// A `jvmtiHeapReferenceInfo`. Each of its members fills the low end of a word.
    fn details(&self, edge: Edge) -> Option<[i64; 8]> {
        match edge {
            Edge::Field(index)
            | Edge::StaticField(index)
            | Edge::ArrayElement(index)
            | Edge::ConstantPool(index) => Some([index.into(), 0, 0, 0, 0, 0, 0, 0]),
            Edge::StackLocal {
                thread,
                depth,
                frame,
                slot,
            } => {
                let (tag, id) = (
                    self.tag_of(thread),
                    thread.map_or(0, tool_interface::thread_id),
                );
                let FrameInfo { method, location } = FrameInfo::of(frame);
                Some([
                    tag,
                    id,
                    depth.into(),
                    method.0 as i64,
                    location,
                    slot.into(),
                    0,
                    0,
                ])
            }
            _ => None,
        }
    }

    fn report_primitives(&self, object: Object<'a>) -> ControlFlow<()> {
        let Callbacks {
            primitive_field,
            primitive_array,
            string,
            ..
        } = self.request.callbacks;
        let letter = |it: BasicType| u64::from(it.descriptor().as_bytes()[0]);
        let Some(seen) = self.see_if_wanted(object) else {
            return Continue(());
        };
        if let Some(callback) = primitive_array
            && let Some(element) = object.class().element_type()
            && element != BasicType::Reference
        {
            let elements = (object.address() + heap::ELEMENTS_OFFSET) as u64;
            let arguments = [
                seen.description(),
                [seen.length(), letter(element), elements],
            ];
            // SAFETY: these are the arguments of a `jvmtiArrayPrimitiveValueCallback`.
            unsafe { self.call(callback, arguments.as_flattened(), &[&seen]) }?;
        }
        if let Some(callback) = string
            && class!("java/lang/String").includes(object.class())
        {
            let units = object.to_utf16();
            let text = [units.as_ptr() as u64, units.len() as u64];
            let arguments = [&seen.description()[..], &text].concat();
            // SAFETY: these are the arguments of a `jvmtiStringPrimitiveValueCallback`.
            unsafe { self.call(callback, &arguments, &[&seen]) }?;
        }
        let Some(callback) = primitive_field else {
            return Continue(());
        };
        for (edge, field) in graph::numbered_fields(object) {
            if field.basic_type != BasicType::Reference {
                let details = self.details(edge).unwrap_or_default();
                let arguments = [
                    edge.kind(),
                    details.as_ptr() as u64,
                    seen.class_tag,
                    seen.tag_address(),
                    object.field(self.cx, field).to_slot(self.cx),
                    letter(field.basic_type),
                ];
                // SAFETY: these are the arguments of a `jvmtiPrimitiveFieldCallback`.
                unsafe { self.call(callback, &arguments, &[&seen]) }?;
            }
        }
        Continue(())
    }

    /// Reports `roots`, and then the references of each object that has been reached, once.
    fn follow(
        &self,
        roots: Vec<(Edge<'a>, Object<'a>)>,
        start: Option<Object<'a>>,
    ) -> ControlFlow<()> {
        let mut reached: FxHashSet<_> = start.iter().map(|it| it.address()).collect();
        let mut pending = Vec::from_iter(start);
        let (mut source, mut edges) = (None, roots);
        loop {
            for (edge, target) in edges {
                if self.report_edge(source, edge, target)? && reached.insert(target.address()) {
                    pending.push(target);
                }
            }
            let Some(object) = pending.pop() else {
                return Continue(());
            };
            self.report_primitives(object)?;
            (source, edges) = (Some(object), graph::edges_from(self.cx, object));
        }
    }
}

pub(crate) fn follow_references(
    cx: &mut Call,
    filter: i32,
    class: Reference,
    start: Option<Handle>,
    callbacks: Pointer<Callbacks>,
    user_data: usize,
) -> Result {
    let request = Request::new(cx, filter, class, callbacks, user_data)?;
    cx.stop_the_world(|cx, world| {
        let roots = match start {
            Some(_) => Vec::new(),
            None => graph::edges_from_roots(cx, world),
        };
        _ = Walk { cx, request }.follow(roots, start.map(|start| cx.get(start)));
    });
    Ok(())
}

/// `IterateThroughHeap`.
pub(crate) fn iterate(
    cx: &mut Call,
    filter: i32,
    class: Reference,
    callbacks: Pointer<Callbacks>,
    user_data: usize,
) -> Result {
    let request = Request::new(cx, filter, class, callbacks, user_data)?;
    cx.stop_the_world(|cx, world| {
        let (walk, mut is_aborted) = (Walk { cx, request }, false);
        world.for_each_object(cx, |object| {
            is_aborted = is_aborted || walk.report_object(object).is_break();
        });
    });
    Ok(())
}
