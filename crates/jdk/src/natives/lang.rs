//! `Object`, `System`, `Runtime`, `Shutdown` and `java.lang.ref`.

use std::sync::LazyLock;

use std::time::Duration;

use runtime::{Class, Handle, Thread, Throws, class, exception, vm};

use super::{array_copy, nothing};
use crate::boot::set_static;
use crate::config;
use crate::table::natives;

natives! {
    "java/lang/Object" {
        "clone" => clone,
        "notify" => |cx: &mut Thread, this: Handle| cx.notify(this, false),
        "notifyAll" => |cx: &mut Thread, this: Handle| cx.notify(this, true),
        "wait" | "wait0" => wait,
    }
    "java/lang/System" {
        "registerNatives" => nothing,
        "arraycopy" => array_copy::native,
        "setIn0" => |cx: &mut Thread, stream: Option<Handle>| set_stream(cx, "in", stream),
        "setOut0" => |cx: &mut Thread, stream: Option<Handle>| set_stream(cx, "out", stream),
        "setErr0" => |cx: &mut Thread, stream: Option<Handle>| set_stream(cx, "err", stream),
    }
    "java/lang/StringUTF16" {
        "isBigEndian" => |_: &mut Thread| cfg!(target_endian = "big"),
    }
    "java/lang/Runtime" {
        "availableProcessors" => |_: &mut Thread| available_processors() as i32,
        "freeMemory" => |_: &mut Thread| {
            let heap = vm().heap.statistics().total();
            heap.committed.saturating_sub(heap.used) as i64
        },
        "totalMemory" => |_: &mut Thread| vm().heap.statistics().total().committed as i64,
        "maxMemory" => |_: &mut Thread| vm().heap.statistics().total().max as i64,
        "gc" => |cx: &mut Thread| if !config().disable_explicit_gc { cx.collect_explicitly() },
    }
    "java/lang/Shutdown" {
        "beforeHalt" => nothing,
        "halt0" => |cx: &mut Thread, code: i32| -> Throws<()> {
            crate::boot::exit(cx, code)
        },
    }
    "java/lang/ref/Reference" {
        "hasReferencePendingList" => |_: &mut Thread| vm().heap.has_pending_references(),
        "waitForReferencePendingList" => Thread::await_pending_references,
        "getAndClearReferencePendingList" => Thread::take_pending_references,
    }
    "java/lang/ref/Finalizer" {
        "isFinalizationEnabled" => |_: &mut Thread| vm().options.finalization,
        "reportComplete" => nothing,
    }
    "java/io/ObjectStreamClass" {
        "initNative" => nothing,
        "hasStaticInitializer" => |cx: &mut Thread, class: &'static Class| {
            class.initialize(cx).map(|()| class.declared_method("<clinit>", "()V").is_some())
        },
    }
    "java/util/concurrent/atomic/AtomicLong" {
        "VMSupportsCS8" => |_: &mut Thread| true,
    }
}

/// A copy of a `Reference` would be unknown to the collector's lists.
pub(crate) fn is_cloneable(class: &Class) -> bool {
    class!("java/lang/Cloneable").includes(class)
        && !matches!(class.shape.kind, heap::ShapeKind::Reference(_))
}

fn clone(cx: &mut Thread, this: Handle) -> Throws<Handle> {
    let class = cx.class_of(this);
    if !is_cloneable(class) {
        return Err(cx.throw("java/lang/CloneNotSupportedException", class));
    }
    cx.shallow_copy(this)
}

fn wait(cx: &mut Thread, this: Handle, milliseconds: i64) -> Throws<()> {
    let milliseconds = timeout(cx, milliseconds)?;
    cx.wait(
        this,
        (milliseconds > 0).then(|| Duration::from_millis(milliseconds)),
    )
}

pub(super) fn timeout(cx: &mut Thread, value: i64) -> Throws<u64> {
    value
        .try_into()
        .map_err(|_| cx.throw(exception::ILLEGAL_ARGUMENT, "timeout value is negative"))
}

fn set_stream(cx: &mut Thread, name: &str, stream: Option<Handle>) -> Throws<()> {
    class!("java/lang/System")
        .get(cx)
        .map(|system| set_static(cx, system, name, stream.into()))
}

pub fn available_processors() -> usize {
    static COUNT: LazyLock<usize> = LazyLock::new(|| match config().ignore_container {
        true => heap::processors(),
        false => heap::machine_processors(),
    });
    config().active_processor_count.unwrap_or_else(|| *COUNT)
}
