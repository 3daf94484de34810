//! The invocation interface: the `JavaVM` table, through which native threads attach.

use std::cell::Cell;

use runtime::vm;

use super::convert::{Pointer, Text};
use super::env::Env;

use super::references::Reference;
use crate::threads;

const JNI_OK: i32 = 0;
const JNI_ERR: i32 = -1;
const JNI_EDETACHED: i32 = -2;
const JNI_EVERSION: i32 = -3;
const JNI_ENOMEM: i32 = -4;
const JNI_EEXIST: i32 = -5;

/// A `JNIInvokeInterface`.
#[repr(C)]
struct Table {
    reserved: [usize; 3],
    destroy: extern "C" fn() -> i32,
    attach: extern "C" fn(usize, Pointer<Option<Env>>, Pointer<AttachArguments>) -> i32,
    detach: extern "C" fn() -> i32,
    get_env: extern "C" fn(usize, Pointer<Option<Env>>, i32) -> i32,
    attach_as_daemon: extern "C" fn(usize, Pointer<Option<Env>>, Pointer<AttachArguments>) -> i32,
}

static JAVA_VM: &Table = &Table {
    reserved: [0; 3],
    destroy,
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
pub(super) fn java_vm() -> usize {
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
    matches!(
        (version >> 16, version & 0xffff),
        (1, 1 | 2 | 4 | 6 | 8) | (9 | 10 | 19..=21 | 24, 0)
    ) && version <= newest_version()
}

/// The launcher owns the VM, so native code cannot end it.
extern "C" fn destroy() -> i32 {
    JNI_ERR
}

extern "C" fn get_env(_: usize, result: Pointer<Option<Env>>, version: i32) -> i32 {
    let env = Env::current();
    result.set(env.filter(|_| is_supported(version)));
    match env {
        None => JNI_EDETACHED,
        Some(_) if is_supported(version) => JNI_OK,
        Some(_) => JNI_EVERSION,
    }
}

extern "C" fn attach<const DAEMON: bool>(
    _: usize,
    result: Pointer<Option<Env>>,
    arguments: Pointer<AttachArguments>,
) -> i32 {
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
    let cx = Box::leak(threads::attach_current(name, group, daemon)?);
    // SAFETY: C code comes back to the thread only through an `Env`.
    unsafe { cx.enter_safe_region() };
    IS_GUEST.set(true);
    Env::current()
}

pub(crate) extern "C" fn detach() -> i32 {
    let Some(env) = Env::current() else {
        return JNI_OK;
    };
    if !IS_GUEST.get() || env.enter(|cx| cx.find_frame(|_| Some(())).is_some()) {
        return JNI_ERR;
    }
    IS_GUEST.set(false);
    // SAFETY: `attach_guest` leaked the thread, and detaching it clears `Env::current`.
    threads::detach_current(unsafe { env.into_thread() });

    JNI_OK
}

#[unsafe(no_mangle)]
extern "C" fn JNI_GetCreatedJavaVMs(
    buffer: Pointer<usize>,
    length: i32,
    count: Pointer<i32>,
) -> i32 {
    if length > 0 {
        buffer.set(java_vm());
    }
    count.set(1);
    JNI_OK
}

/// `arguments` starts with the version that the caller wants. The layout of JNI 1.1 is not supported.
#[unsafe(no_mangle)]
extern "C" fn JNI_GetDefaultJavaVMInitArgs(arguments: Pointer<i32>) -> i32 {
    if arguments
        .get()
        .is_some_and(|version| is_supported(version) && version != 0x1_0001)
    {
        JNI_OK
    } else {
        JNI_ERR
    }
}

/// A process has one VM, and it is running.
#[unsafe(no_mangle)]
extern "C" fn JNI_CreateJavaVM() -> i32 {
    JNI_EEXIST
}
