//! Stack traces as the VM keeps them in a `Throwable`, until Java code asks for the elements.
//!
//! A backtrace is a `long[]` of frames, each a method's address above a bytecode offset. If any of
//! the methods could be unloaded, it is wrapped in an `Object[]` that also holds their mirrors.

use std::ops::ControlFlow;

use smallvec::SmallVec;

use crate::{Annotation, Class, Handle, Method, Object, Thread, Throws, class, field, vm};

/// As many frames as HotSpot keeps by default.
const MAX_DEPTH: usize = 1024;

/// Set in the first frame, in a spare bit of the address, if a hidden frame made the throwable.
const BELOW_HIDDEN: i64 = 1 << 16;

/// A method and the bytecode offset at which it stands; 0 for a native method.
#[derive(Clone, Copy, Debug)]
pub struct Frame {
    pub method: &'static Method,
    pub pc: u32,
}

impl Frame {
    pub fn line(self) -> Option<u16> {
        self.method
            .code()?
            .line_number(self.method.class().pool(), self.pc)
    }

    /// Whether stack traces leave the frame out: that of a hidden class or of `@Hidden` plumbing.
    pub fn is_hidden(self) -> bool {
        self.method.class().is_hidden() || self.method.has(Annotation::Hidden)
    }

    /// The frame that made the throwable, unless that is hidden.
    pub fn origin(backtrace: Object<'_>) -> Option<Frame> {
        let is_shown = packed_frames(backtrace).elements::<i64>().first()? & BELOW_HIDDEN == 0;
        is_shown.then(|| Frame::of_backtrace(backtrace)[0])
    }

    /// Whether the frames below this one are those of a virtual thread's carrier.
    pub fn starts_continuation(self) -> bool {
        self.method.name == "enter" && self.method.class().name == "jdk/internal/vm/Continuation"
    }

    /// The frames of a backtrace.
    pub fn of_backtrace(backtrace: Object<'_>) -> Vec<Frame> {
        let unpack = |&packed: &i64| Frame {
            // SAFETY: `new_backtrace` packed a method, which the backtrace keeps loaded.
            method: unsafe { &*(((packed & !BELOW_HIDDEN) as usize >> 16) as *const Method) },
            pc: (packed as u16).into(),
        };
        packed_frames(backtrace)
            .elements::<i64>()
            .iter()
            .map(unpack)
            .collect()
    }
}

fn packed_frames(backtrace: Object<'_>) -> Object<'_> {
    let wrapped = backtrace.class().element_type() == Some(classfile::BasicType::Reference);
    if wrapped {
        backtrace.element(0).expect("the frames")
    } else {
        backtrace
    }
}

impl std::fmt::Display for Frame {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let class = self.method.class();
        write!(f, "{class}.{}(", self.method.name)?;
        match (class.file().source_file(), self.line()) {
            _ if self.method.is_native() => write!(f, "Native Method)"),
            (Some(file), Some(line)) => write!(f, "{file}:{line})"),
            (file, _) => write!(f, "{})", file.unwrap_or("Unknown Source")),
        }
    }
}

impl Thread {
    /// Visits this thread's frames, innermost first, until `visit` returns something.
    pub fn find_frame<R>(&self, mut visit: impl FnMut(Frame) -> Option<R>) -> Option<R> {
        let mut found = None;
        vm().engine.walk(self, &mut |frame| {
            found = visit(frame);
            if found.is_some() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        });
        found
    }

    /// All frames, innermost first, hidden ones included.
    pub fn frames(&self) -> Vec<Frame> {
        let mut frames = Vec::new();
        self.find_frame(|frame| {
            frames.push(frame);
            None::<()>
        });
        frames
    }

    /// `Throwable.fillInStackTrace`: records the frames below the throwable's own constructors.
    pub fn fill_in_stack_trace(&mut self, throwable: Handle) -> Throws<()> {
        let class = self.class_of(throwable);
        let mut frames = SmallVec::<[Frame; 64]>::new();
        let mut is_below_hidden = false;
        let mut skipping = ["fillInStackTrace", "<init>"].as_slice();
        self.find_frame(|frame| {
            while let [name, rest @ ..] = skipping {
                if frame.method.name == *name && class.is_subtype_of(frame.method.class()) {
                    return None;
                }
                skipping = rest;
            }
            if !frame.is_hidden() {
                frames.push(frame);
            }
            is_below_hidden |= frames.is_empty();
            (frames.len() == MAX_DEPTH || self.is_virtual() && frame.starts_continuation())
                .then_some(())
        });
        let backtrace = self.new_backtrace(&frames)?;
        let packed = packed_frames(self.get(backtrace));
        if is_below_hidden && let Some(first) = packed.elements::<i64>().first() {
            packed.write_elements(0, &[first | BELOW_HIDDEN]);
        }
        self.write(
            throwable,
            field!("java/lang/Throwable", "backtrace"),
            backtrace,
        );
        self.get(throwable).set(
            field!("java/lang/Throwable", "depth", i32),
            frames.len() as i32,
        );
        Ok(())
    }

    pub(crate) fn new_backtrace(&mut self, frames: &[Frame]) -> Throws<Handle> {
        let mut classes: Vec<&Class> = frames
            .iter()
            .map(|frame| frame.method.class())
            .filter(|class| !class.arena.is_permanent())
            .collect();
        classes.dedup();
        let mut holders: Vec<_> = classes
            .into_iter()
            .map(|class| Some(self.mirror(class)))
            .collect();
        let pack =
            |frame: &Frame| (std::ptr::from_ref(frame.method) as i64) << 16 | i64::from(frame.pc);
        let packed =
            self.new_array_of(&frames.iter().map(pack).collect::<SmallVec<[i64; 64]>>())?;
        if holders.is_empty() {
            return Ok(packed);
        }
        holders.insert(0, Some(packed));
        let object = class!("java/lang/Object").get(self)?;
        self.new_reference_array_of(object, &holders)
    }
}
