//! Where a frame stands: a method, and an offset in one of its bodies. The frames themselves are the
//! engine's, which shows them to the runtime as a list of these.

use std::ops::ControlFlow;

use crate::{Annotation, Method, MethodBody, RuntimeConstantPool, Thread, vm};

const CONTINUATION: &str = "jdk/internal/vm/Continuation";

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Location {
    pub method: &'static Method,
    /// The bytecode that `pc` is an offset in, which need not be the method's present body. `None`
    /// for a native method.
    pub body: Option<&'static MethodBody>,
    /// 0 for a native method.
    pub pc: u32,
}

impl Location {
    /// An offset in the method's present body.
    #[inline]
    pub fn new(method: &'static Method, pc: u32) -> Location {
        let body = method.body();
        Location { method, body, pc }
    }

    #[inline]
    pub fn in_body(body: &'static MethodBody, pc: u32) -> Location {
        Location {
            method: body.method,
            body: Some(body),
            pc,
        }
    }

    /// The constant pool that the instruction here refers to.
    #[inline]
    pub fn pool(self) -> &'static RuntimeConstantPool {
        match self.body {
            Some(body) => body.pool,
            None => self.method.class().pool(),
        }
    }

    pub fn line(self) -> Option<u16> {
        self.body?.line(self.pc)
    }

    /// Whether stack traces leave the frame out: that of a hidden class or of `@Hidden` plumbing.
    pub fn is_hidden(self) -> bool {
        self.method.is_hidden()
    }

    /// Whether the frames below this one are those of a virtual thread's carrier.
    pub fn starts_continuation(self) -> bool {
        self.method.name == "enter" && self.method.class().name == CONTINUATION
    }

    /// Whether this is the native through which a carrier calls its virtual thread. It is shown on
    /// neither's stack.
    pub fn calls_continuation(self) -> bool {
        self.method.name == "enterSpecial" && self.method.class().name == CONTINUATION
    }
}

impl Method {
    /// See [`Location::is_hidden`].
    pub fn is_hidden(&self) -> bool {
        self.class().is_hidden() || self.has(Annotation::Hidden)
    }
}

/// As a line of a stack trace.
impl std::fmt::Display for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}(", self.method)?;
        match (self.pool().file().source_file(), self.line()) {
            _ if self.method.is_native() => write!(f, "Native Method)"),
            (Some(file), Some(line)) => write!(f, "{file}:{line})"),
            (file, _) => write!(f, "{})", file.unwrap_or("Unknown Source")),
        }
    }
}

impl Thread {
    /// Visits this thread's frames, innermost first, until `visit` breaks.
    #[inline]
    pub fn walk_frames(&self, mut visit: impl FnMut(Location) -> ControlFlow<()>) {
        vm().engine.walk(self, &mut visit);
    }

    /// Visits this thread's frames, innermost first, until `visit` returns something.
    pub fn find_frame<R>(&self, mut visit: impl FnMut(Location) -> Option<R>) -> Option<R> {
        let mut found = None;
        self.walk_frames(|location| {
            found = visit(location);
            match found {
                Some(_) => ControlFlow::Break(()),
                None => ControlFlow::Continue(()),
            }
        });
        found
    }

    /// All frames, innermost first, hidden ones included.
    pub fn frames(&self) -> Vec<Location> {
        let mut frames = Vec::new();
        self.walk_frames(|location| {
            frames.push(location);
            ControlFlow::Continue(())
        });
        frames
    }
}
