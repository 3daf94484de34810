//! JNI's exceptions. One stays pending in the thread while C code runs.

use std::io::Write;

use runtime::{Class, Handle, Thread, Throws, method};

use super::convert::{Success, Text};
use super::env::Env;
use super::locals;
use super::references::Reference;

/// Clears the pending exception, and returns it.
#[inline]
pub(super) fn take(cx: &mut Thread) -> Option<Handle> {
    cx.check_exception().err().map(|thrown| cx.catch(thrown))
}

pub(super) fn throw(cx: &mut Thread, throwable: Handle) -> Success {
    cx.throw_object(throwable);
    Success
}

pub(super) fn throw_new(cx: &mut Thread, class: &'static Class, text: Text) -> Throws<Success> {
    let throwable = cx.new_throwable(class, text.name().as_deref(), None)?;
    Ok(throw(cx, throwable))
}

/// For a `JVM_*` function, which is given no `JNIEnv`.
pub(super) fn throw_in_current_thread(class: &str, message: &str) {
    let env = Env::current().expect("the JDK calls its VM on attached threads");
    env.enter(|cx| _ = cx.throw(class, message));
}

pub(super) extern "C" fn check(env: Env) -> u32 {
    env.enter(|cx| cx.check_exception().is_err().into())
}

pub(super) extern "C" fn occurred(env: Env) -> Reference {
    env.enter(|cx| {
        let mark = cx.handle_mark();
        let pending = take(cx).inspect(|&throwable| _ = cx.throw_object(throwable));
        locals::new(cx, pending, mark)
    })
}

pub(super) extern "C" fn clear(env: Env) {
    env.enter(Thread::clear_exception);
}

pub(super) extern "C" fn describe(env: Env) {
    env.enter(|cx| cx.scope(describe_exception));
}

/// Prints and clears the pending exception, if there is one.
pub(crate) fn describe_exception(cx: &mut Thread) {
    let Some(throwable) = take(cx) else { return };
    _ = write!(std::io::stderr(), "Exception in thread \"{}\" ", cx.name());
    _ = method!("java/lang/Throwable", "printStackTrace", "()V").call(cx, &[throwable.into()]);
    cx.clear_exception();
}

pub(super) fn fatal_error(_: &mut Thread, message: Text) {
    crate::crash::die(format_args!(
        "a FATAL ERROR in native method: {}",
        message.name().unwrap_or_default()
    ))
}
