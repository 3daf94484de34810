//! What an [`Extension`](crate::Extension) needs of this crate to give agents in C an interface
//! beside JNI.

use std::sync::atomic::Ordering::Relaxed;

use runtime::{HOOKS, Thread};

pub use crate::boot_classes::append_to_boot_class_path;
pub use crate::jni::{Env, Pointer, Reference, Text, java_vm, open_in_jdk, open_library};
pub use crate::management::monitors_held;
pub use crate::natives::{available_processors, is_fixed_property, vm_properties};
pub use crate::platform::library::Library;
pub use crate::platform::process::thread_cpu_time;
pub use crate::reflect::{field_modifiers, method_modifiers};
pub use crate::threads::{
    id_of as thread_id, is_agent_thread, is_daemon, peer_of, peers, priority, start_agent_thread,
    system_group,
};

/// Runs `call` as native code, and gives it the thread's `JNIEnv *`. It starts with no pending
/// exception, and any that it leaves is dropped. The caller releases its local references.
pub fn call_c<R>(cx: &mut Thread, call: impl FnOnce(u64) -> R) -> R {
    let pending = cx.check_exception().err().map(|thrown| cx.catch(thrown));
    let env = Env::of(cx).bits();
    let result = crate::jni::in_native_code(cx, || call(env));
    cx.clear_exception();
    if let Some(pending) = pending {
        cx.throw_object(pending);
    }
    result
}

/// The starts of the names of the classes whose work the VM does itself when it can.
const BYPASSED: [&str; 5] = [
    "java/lang/ClassLoader",
    "java/security/SecureClassLoader",
    "jdk/internal/loader/",
    "java/lang/invoke/",
    "java/lang/runtime/",
];

/// A tool has changed the code of the bootstrap loader's class with this name.
pub fn library_class_changed(name: &str) {
    if BYPASSED.iter().any(|start| name.starts_with(start)) {
        HOOKS.forgoes_short_cuts.store(true, Relaxed);
    }
}
