//! Local, global and weak references, and the functions that see the pending exception.
//!
//! ```text
//! local   | a handle's index        | 00 |
//! global  | address of a `Global`   | 01 |
//! weak    | address of a `Global`   | 10 |
//! ```

use std::io::Write;

use runtime::{Class, Global, Handle, Object, Thread, Throws, method};

use super::convert::{IntoC, Success, Text};
use super::env::{Attachment, Env, FRAME, LocalFrame};
use crate::os;

/// A `jobject`. Only C code and this module make one.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub(super) struct Reference(u64);

const TAG: u64 = 3;
const LOCAL: u64 = 0;
pub(super) const GLOBAL: u64 = 1;
pub(super) const WEAK: u64 = 2;

impl Reference {
    pub const NULL: Reference = Reference(0);

    #[inline]
    pub fn local(handle: Option<Handle>) -> Reference {
        Reference(handle.map_or(0, |handle| u64::from(handle.index()) << 2))
    }

    /// # Safety
    /// C code gave `bits` as a `jobject`.
    pub unsafe fn from_bits(bits: u64) -> Reference {
        Reference(bits)
    }

    pub fn bits(self) -> u64 {
        self.0
    }

    #[inline]
    fn as_local(self) -> Option<Handle> {
        Handle::from_index((self.0 >> 2) as u32).filter(|_| self.0 & TAG == LOCAL)
    }

    #[inline]
    pub fn global<'a>(self) -> Option<&'a Global> {
        // SAFETY: `new_global` made the reference, and C code may not use it once deleted.
        (self.0 & TAG != LOCAL).then(|| unsafe { &*((self.0 & !TAG) as *const Global) })
    }

    #[inline]
    pub fn object(self, cx: &Thread) -> Option<Object<'_>> {
        match self.global() {
            Some(global) => global.get(cx),
            None => cx.try_get(self.as_local()?),
        }
    }

    #[inline]
    pub fn handle(self, cx: &Thread) -> Option<Handle> {
        self.object(cx).map(|object| self.as_local().unwrap_or_else(|| cx.handle(object)))
    }
}

pub(super) fn new_global<const KIND: u64>(cx: &mut Thread, reference: Reference) -> Reference {
    reference.object(cx).map_or(Reference::NULL, |object| {
        let global = if KIND == WEAK { Global::weak(object) } else { Global::new(object) };
        Reference(Box::into_raw(Box::new(global)) as u64 | KIND)
    })
}

pub(super) fn delete_global(_: &mut Thread, reference: Reference) {
    if reference.0 & TAG != LOCAL {
        // SAFETY: as in `Reference::global`.
        drop(unsafe { Box::from_raw((reference.0 & !TAG) as *mut Global) });
    }
}

/// A `jobjectRefType`.
pub(super) fn reference_type(cx: &mut Thread, reference: Reference) -> i32 {
    match reference.0 & TAG {
        LOCAL => reference.object(cx).is_some().into(),
        TAG => 0,
        kind => kind as i32 + 1,
    }
}

pub(super) extern "C" fn delete_local(env: Env, reference: Reference) {
    if let Some(handle) = reference.as_local() {
        env.enter(|cx| cx.release_handle(handle, FRAME.get().base));
    }
}

/// Frames grow as needed, so only a request that HotSpot would refuse fails.
pub(super) extern "C" fn ensure_capacity(_: Env, capacity: i32) -> i32 {
    if (0..=1 << 16).contains(&capacity) { 0 } else { -1 }
}

pub(super) extern "C" fn push_frame(env: Env, capacity: i32) -> i32 {
    let status = ensure_capacity(env, capacity);
    if status == 0 {
        env.enter(|cx| {
            let frame = FRAME.get();
            FRAME.set(LocalFrame {
                base: cx.handle_mark(),
                depth: frame.depth + 1,
                is_pushed: true,
                ..frame
            });
            let saved = &mut cx.extension::<Attachment>().saved_frames;
            // A native method may have returned without popping its frames.
            saved.truncate(frame.depth);
            saved.push(frame);
        });
    }
    status
}

pub(super) extern "C" fn pop_frame(env: Env, result: Reference) -> u64 {
    env.enter(|cx| {
        let frame = FRAME.get();
        let mark = if frame.is_pushed { frame.base } else { cx.handle_mark() };
        if frame.is_pushed {
            FRAME.set(cx.extension::<Attachment>().saved_frames[frame.depth - 1]);
        }
        result.handle(cx).into_c(cx, mark)
    })
}

pub(super) fn throw(cx: &mut Thread, throwable: Handle) -> Success {
    cx.throw_object(throwable);
    Success
}

pub(super) fn throw_new(cx: &mut Thread, class: &'static Class, text: Text) -> Throws<Success> {
    let throwable = cx.new_throwable(class, text.name().as_deref(), None)?;
    Ok(throw(cx, throwable))
}

pub(super) extern "C" fn exception_check(env: Env) -> u32 {
    env.enter(|cx| cx.check_exception().is_err().into())
}

pub(super) extern "C" fn exception_occurred(env: Env) -> Reference {
    env.enter(|cx| {
        let pending = cx.check_exception().err().map(|thrown| cx.catch(thrown));
        Reference::local(pending.inspect(|&throwable| _ = cx.throw_object(throwable)))
    })
}

pub(super) extern "C" fn exception_clear(env: Env) {
    env.enter(Thread::clear_exception);
}

pub(super) extern "C" fn exception_describe(env: Env) {
    env.enter(|cx| cx.scope(describe_exception));
}

/// Prints and clears the pending exception, if there is one.
pub(crate) fn describe_exception(cx: &mut Thread) {
    let Err(thrown) = cx.check_exception() else { return };
    let throwable = cx.catch(thrown);
    _ = write!(std::io::stderr(), "Exception in thread \"{}\" ", cx.name());
    if method!("java/lang/Throwable", "printStackTrace", "()V").call(cx, &[throwable.into()]).is_err() {
        cx.clear_exception();
    }
}

pub(super) fn fatal_error(cx: &mut Thread, message: Text) {
    os::report(format_args!("FATAL ERROR in native method: {}", message.name().unwrap_or_default()));
    cx.frames().iter().for_each(|frame| os::report(format_args!("\tat {frame}")));
    std::process::abort()
}
