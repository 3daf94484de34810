//! The invocation interface: the `JavaVM` table, through which native threads attach.

use std::cell::Cell;

use runtime::{Thread, vm};

use super::convert::{Pointer, Text};
use super::embedding;
use super::env::Env;

use super::references::Reference;
use crate::platform::floating_point;
use crate::{EXTENSIONS, threads};

pub const JNI_OK: i32 = 0;
pub const JNI_ERR: i32 = -1;
const JNI_EDETACHED: i32 = -2;
pub const JNI_EVERSION: i32 = -3;
pub const JNI_ENOMEM: i32 = -4;
pub(super) const JNI_EEXIST: i32 = -5;
pub const JNI_EINVAL: i32 = -6;

/// A `JNIInvokeInterface`.
#[repr(C)]
struct Table {
    reserved: [usize; 3],
    destroy: extern "C" fn() -> i32,
    attach: extern "C" fn(usize, Pointer<Option<Env>>, Pointer<AttachArguments>) -> i32,
    detach: extern "C" fn() -> i32,
    get_env: extern "C" fn(usize, Pointer<usize>, i32) -> i32,
    attach_as_daemon: extern "C" fn(usize, Pointer<Option<Env>>, Pointer<AttachArguments>) -> i32,
}

static JAVA_VM: &Table = &Table {
    reserved: [0; 3],
    destroy: embedding::destroy,
    attach: attach::<false>,
    detach,
    get_env,
    attach_as_daemon: attach::<true>,
};

/// A `JavaVMAttachArgs`.
#[repr(C)]
#[derive(Clone, Copy)]
struct AttachArguments {
    version: i32,
    name: Text,
    group: Reference,
}

thread_local! {
    /// Whether native code attached this thread, and so may detach it.
    static IS_GUEST: Cell<bool> = const { Cell::new(false) };
}

/// The `JavaVM *`.
pub fn java_vm() -> usize {
    &raw const JAVA_VM as usize
}

pub(super) fn newest_version() -> i32 {
    match vm().options.java_version {
        ..21 => 10 << 16,
        21..24 => 21 << 16,
        24.. => 24 << 16,
    }
}

pub(super) fn is_supported(version: i32) -> bool {
    is_known(version) && version <= newest_version()
}

pub(super) fn is_known(version: i32) -> bool {
    matches!(
        (version >> 16, version & 0xffff),
        (1, 1 | 2 | 4 | 6 | 8) | (9 | 10 | 19..=21 | 24, 0)
    )
}

extern "C" fn get_env(_: usize, result: Pointer<usize>, version: i32) -> i32 {
    let env = if embedding::is_alive() {
        Env::current()
    } else {
        None
    };
    let Some(env) = env else {
        result.set(0);
        return JNI_EDETACHED;
    };
    let interface = if is_supported(version) {
        Some(env.bits() as usize)
    } else {
        EXTENSIONS.iter().find_map(|it| it.environment(version))
    };
    result.set(interface.unwrap_or(0));
    interface.map_or(JNI_EVERSION, |_| JNI_OK)
}

extern "C" fn attach<const DAEMON: bool>(
    _: usize,
    result: Pointer<Option<Env>>,
    arguments: Pointer<AttachArguments>,
) -> i32 {
    if !embedding::is_alive() {
        return JNI_ERR;
    }
    let arguments = arguments
        .get()
        .filter(|arguments| is_supported(arguments.version));
    let name = arguments.and_then(|arguments| arguments.name.name());
    let group = arguments.and_then(|arguments| arguments.group.global());
    let env = Env::current().or_else(|| attach_guest(name.as_deref(), group, DAEMON));
    result.set(env);
    if env.is_some() { JNI_OK } else { JNI_ENOMEM }
}

/// Attaches the calling OS thread, and leaves it as native code finds it: in a safe region.
pub(crate) fn attach_guest(
    name: Option<&str>,
    group: Option<&runtime::Global>,
    daemon: bool,
) -> Option<Env> {
    lend_to_c(floating_point::in_java_mode(|| {
        threads::attach_current(name, group, daemon)
    })?)
}

/// Leaves the calling thread to native code, which may detach it.
pub(super) fn lend_to_c(cx: Box<Thread>) -> Option<Env> {
    let cx = Box::leak(cx);
    // SAFETY: C code comes back to the thread only through an `Env`.
    unsafe { cx.enter_safe_region() };
    IS_GUEST.set(true);
    Env::current()
}

/// The reverse of [`lend_to_c`], unless the thread is the VM's own or has Java frames.
pub(super) fn take_back(env: Env) -> Option<Box<Thread>> {
    if !IS_GUEST.get() || env.enter(|cx| cx.find_frame(|_| Some(())).is_some()) {
        return None;
    }
    IS_GUEST.set(false);
    // SAFETY: `lend_to_c` leaked the thread, and the caller detaches it, which clears `Env::current`.
    Some(unsafe { env.into_thread() })
}

pub(crate) extern "C" fn detach() -> i32 {
    // Once the VM is destroyed, a thread that entered it would never return.
    let (Some(env), true) = (Env::current(), embedding::is_alive()) else {
        return JNI_OK;
    };
    let Some(cx) = take_back(env) else {
        return JNI_ERR;
    };
    floating_point::in_java_mode(|| threads::detach_current(cx));
    JNI_OK
}

#[unsafe(no_mangle)]
extern "C" fn JNI_GetCreatedJavaVMs(
    buffer: Pointer<usize>,
    length: i32,
    count: Pointer<i32>,
) -> i32 {
    if length > 0 && embedding::is_alive() {
        buffer.set(java_vm());
    }
    count.set(embedding::is_alive().into());
    JNI_OK
}

/// `arguments` starts with the version that the caller wants.
#[unsafe(no_mangle)]
extern "C" fn JNI_GetDefaultJavaVMInitArgs(arguments: Pointer<i32>) -> i32 {
    if arguments.get().is_some_and(embedding::takes_arguments_of) {
        JNI_OK
    } else {
        JNI_ERR
    }
}
