//! JDK 25's `ThreadSnapshot`, from which `HotSpotDiagnosticMXBean.dumpThreads` writes its files.

use runtime::{Handle, Thread, ThreadStatus, Throws, class, field, method};

use super::snapshot::{self, Detail, is_parked};
use crate::table::natives;
use crate::{stack, threads};

const SNAPSHOT: &str = "jdk/internal/vm/ThreadSnapshot";
const LOCK: &str = "jdk/internal/vm/ThreadSnapshot$ThreadLock";
const THREAD: &str = "java/lang/Thread";

natives! {
    "jdk/internal/vm/ThreadSnapshot" {
        "create" => create,
    }
}

/// Only platform threads show their monitors.
fn create(cx: &mut Thread, thread: Handle) -> Throws<Option<Handle>> {
    let peer = threads::peer_of(cx.get(thread));
    let platform = peer.and_then(|peer| snapshot::take_of(cx, &[peer], Detail::STACKS).pop());
    let (status, trace, awaited, monitors) = match platform {
        Some(it) => (
            it.status,
            stack::stack_trace_elements(cx, &it.frames)?.into(),
            it.awaited,
            it.monitors,
        ),
        None => {
            let Some(status) = virtual_status(cx, thread)? else {
                return Ok(None);
            };
            let get_trace = method!(THREAD, "getStackTrace", "()[Ljava/lang/StackTraceElement;");
            let blocker = if is_parked(status) {
                cx.read(thread, field!(THREAD, "parkBlocker"))
            } else {
                None
            };
            (
                status,
                get_trace.call(cx, &[thread.into()])?.reference(),
                blocker,
                Vec::new(),
            )
        }
    };
    let lock_class = class!(LOCK).get(cx)?;
    let locks = cx.new_reference_array(lock_class, monitors, |cx, (monitor, entered)| {
        let lock = cx.new_instance(lock_class)?;
        cx.write(lock, field!(LOCK, "obj"), monitor);
        cx.get(lock).set(
            field!(LOCK, "depth", i32),
            entered.map_or(-1, |index| index as i32),
        );
        Ok(lock)
    })?;
    let result = method!(SNAPSHOT, "<init>", "()V").construct(cx, &[])?;
    cx.write(
        result,
        field!(SNAPSHOT, "name"),
        cx.read(thread, field!(THREAD, "name")),
    );
    cx.write(result, field!(SNAPSHOT, "stackTrace"), trace);
    cx.write(result, field!(SNAPSHOT, "locks"), locks);
    cx.write(result, field!(SNAPSHOT, "blockerObject"), awaited);
    let blocker_type = if is_parked(status) {
        0
    } else {
        1 + i32::from(status != ThreadStatus::Blocked)
    };
    cx.get(result)
        .set(field!(SNAPSHOT, "blockerTypeOrdinal", i32), blocker_type);
    cx.get(result)
        .set(field!(SNAPSHOT, "threadStatus", i32), status.bits());
    Ok(Some(result))
}

/// `None` for a thread that has not started, or has ended.
fn virtual_status(cx: &mut Thread, thread: Handle) -> Throws<Option<ThreadStatus>> {
    let state =
        method!(THREAD, "getState", "()Ljava/lang/Thread$State;").call(cx, &[thread.into()])?;
    let state = cx.non_null(state.reference())?;
    Ok(
        match cx.get(state).get(field!("java/lang/Enum", "ordinal", i32)) {
            1 => Some(ThreadStatus::Runnable),
            2 => Some(ThreadStatus::Blocked),
            3 => Some(ThreadStatus::Parked),
            4 => Some(ThreadStatus::TimedParked),
            _ => None,
        },
    )
}
