//! The life of a VM that another program has loaded as a library: from its boot to `DestroyJavaVM`.
//!
//! A process can have one VM, once. After it is destroyed the host goes on, and the VM's threads sleep.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc;

use runtime::{Thread, VmStack, vm};

use super::env::Env;
use super::invocation::{self, JNI_EEXIST};
pub use super::invocation::{JNI_EINVAL, JNI_ENOMEM, JNI_ERR, JNI_EVERSION, JNI_OK};
use crate::config::CONFIG;
use crate::platform::{floating_point, process};
use crate::{boot, config, extension, threads};

/// Whether a VM has begun to boot, and has neither failed nor been destroyed.
static IS_ALIVE: AtomicBool = AtomicBool::new(false);

pub(crate) fn set_alive() {
    IS_ALIVE.store(true, SeqCst);
}

pub(super) fn is_alive() -> bool {
    IS_ALIVE.load(SeqCst)
}

/// Why no VM can be created, as a JNI status.
pub fn refusal() -> Option<i32> {
    match (is_alive(), CONFIG.get()) {
        (true, _) => Some(JNI_EEXIST),
        (false, Some(_)) => Some(JNI_ERR),
        (false, None) => None,
    }
}

/// Whether a `JavaVMInitArgs` of this version can be read. That of JNI 1.1 has another layout.
pub fn takes_arguments_of(version: i32) -> bool {
    invocation::is_known(version) && version != 0x1_0001
}

/// Boots the class library with the caller as the thread "main". Returns the `JavaVM *` and the
/// `JNIEnv *`, or `None` once it has told why not.
pub fn boot(stack: VmStack) -> Option<(usize, usize)> {
    let mut cx = threads::attach(stack, process::stack_room());
    if !floating_point::in_java_mode(|| boot::start(&mut cx)) {
        end(cx);
        return None;
    }
    let env = invocation::lend_to_c(cx)?;
    Some((invocation::java_vm(), env.bits() as usize))
}

/// `DestroyJavaVM`: waits for the threads that are no daemons, and runs the shutdown hooks.
pub(super) extern "C" fn destroy() -> i32 {
    static HAS_BEGUN: AtomicBool = AtomicBool::new(false);
    // Under the launcher, the VM ends with the program.
    if !is_alive() || !config().is_embedded {
        return JNI_ERR;
    }
    let cx = match Env::current() {
        Some(env) => invocation::take_back(env),
        None => threads::attach_current(Some("DestroyJavaVM"), None, false),
    };
    let Some(mut cx) = cx else {
        return JNI_ERR;
    };
    if HAS_BEGUN.swap(true, SeqCst) {
        threads::detach_current(cx);
        return JNI_ERR;
    }
    floating_point::in_java_mode(|| {
        boot::shut_down(&mut cx);
        extension::announce_death(&mut cx);
    });
    vm().heap.log_exit();
    end(cx);
    JNI_OK
}

/// Detaches the caller, and stops the world for good, so that no daemon runs Java code any more.
fn end(cx: Box<Thread>) {
    IS_ALIVE.store(false, SeqCst);
    extension::announce_end();
    threads::abandon(cx);
    let (stopped, has_stopped) = mpsc::channel();
    let hold_the_world = move || {
        let Ok(stack) = threads::new_stack(0) else {
            return;
        };
        Thread::while_attached(stack, process::stack_room(), |cx| {
            cx.stop_the_world(|_, _| {
                _ = stopped.send(());
                loop {
                    std::thread::park();
                }
            })
        })
    };
    if std::thread::Builder::new().spawn(hold_the_world).is_ok() {
        _ = has_stopped.recv();
    }
}
