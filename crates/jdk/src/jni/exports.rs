//! The `JVM_*` functions that the JDK's native libraries really call.

use parking_lot::RawMutex;
use parking_lot::lock_api::RawMutex as _;
use runtime::{exception, vm};

use super::convert::Text;
use super::{exceptions, invocation, library};
use crate::config;
use crate::platform::library::Library;

/// The first releases of JDK 17 pass no `throws`, so it may hold any bits.
#[unsafe(no_mangle)]
extern "C" fn JVM_LoadLibrary(path: Text, throws: u8) -> Option<Library> {
    let library = library::open(path.bytes().unwrap_or_default());
    if let (Err(why), 1..) = (&library, throws) {
        exceptions::throw_in_current_thread(exception::UNSATISFIED_LINK, why);
    }
    library.ok()
}

#[unsafe(no_mangle)]
extern "C" fn JVM_LoadZipLibrary() -> Option<Library> {
    library::open_in_jdk("libzip.so").ok()
}

#[unsafe(no_mangle)]
extern "C" fn JVM_UnloadLibrary(library: Library) {
    // SAFETY: the class library closes each handle once, when its loader has been collected.
    unsafe { library.close() }
}

/// `libnet` passes no library, to look in the whole process.
#[unsafe(no_mangle)]
extern "C" fn JVM_FindLibraryEntry(library: Option<Library>, name: Text) -> usize {
    name.bytes()
        .and_then(|name| Library::find(library, name))
        .unwrap_or(0)
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsSupportedJNIVersion(version: i32) -> bool {
    invocation::is_supported(version)
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsStaticallyLinked() -> bool {
    false
}

#[unsafe(no_mangle)]
extern "C" fn JVM_PrintWarningAtDynamicAgentLoad() -> bool {
    config().dynamic_agents.is_none()
}

/// Paths need no translation on Linux.
#[unsafe(no_mangle)]
extern "C" fn JVM_NativePath(path: Text) -> Text {
    path
}

#[unsafe(no_mangle)]
extern "C" fn JVM_ActiveProcessorCount() -> i32 {
    crate::natives::available_processors() as i32
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsUseContainerSupport() -> bool {
    !config().ignore_container
}

/// Whether a control group limits this process's memory or processors.
#[unsafe(no_mangle)]
extern "C" fn JVM_IsContainerized() -> bool {
    heap::machine_memory() < heap::physical_memory()
        || heap::machine_processors() < heap::processors()
}

#[unsafe(no_mangle)]
extern "C" fn JVM_NanoTime() -> i64 {
    vm().now().as_nanos() as i64
}

#[unsafe(no_mangle)]
extern "C" fn JVM_CurrentTimeMillis() -> i64 {
    vm().wall_clock().as_millis() as i64
}

/// Milliseconds since the whole heap was last collected.
#[unsafe(no_mangle)]
extern "C" fn JVM_MaxObjectInspectionAge() -> i64 {
    let last = vm()
        .heap
        .statistics()
        .full
        .last
        .map(|pause| pause.start + pause.duration);
    vm().now()
        .saturating_sub(last.unwrap_or_default())
        .as_millis() as i64
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorCreate() -> Box<RawMutex> {
    Box::new(RawMutex::INIT)
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorDestroy(_monitor: Box<RawMutex>) {}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorEnter(monitor: &RawMutex) -> i32 {
    monitor.lock();
    0
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorExit(monitor: &RawMutex) {
    // SAFETY: C code exits only what it has entered.
    unsafe { monitor.unlock() }
}
