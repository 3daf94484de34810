//! The small, hot natives of `java.lang`.

use heap::Ref;
use runtime::{KnownField, Thread, vm};

use super::array_copy;
use crate::table::leaves;

static REFERENT: KnownField<Ref> = KnownField::new("java/lang/ref/Reference", "referent");

leaves! {
    "java/lang/Object" {
        "getClass" => |cx, a| Some(a.object(cx, 0)?.class().mirror_root().get().bits().into()),
        "hashCode" => |cx, a| Some(a.object(cx, 0)?.identity_hash(cx) as u64),
    }
    "java/lang/System" {
        "arraycopy" => array_copy::leaf,
        "identityHashCode" => |cx, a| Some(a.object(cx, 0).map_or(0, |object| object.identity_hash(cx) as u64)),
        "currentTimeMillis" => |_, _| Some(vm().wall_clock().as_millis() as u64),
        "nanoTime" => |_, _| Some(vm().now().as_nanos() as u64),
    }
    "java/lang/String" {
        "intern" => |cx, a| Some(cx.intern(a.object(cx, 0)?).to_ref().bits().into()),
    }
    "java/lang/Float" {
        "floatToRawIntBits" | "intBitsToFloat" => |_, a| Some(a.get::<i32>(0) as u32 as u64),
    }
    "java/lang/Double" {
        "doubleToRawLongBits" | "longBitsToDouble" => |_, a| Some(a.get::<i64>(0) as u64),
    }
    "java/lang/Thread" {
        "currentThread" => |cx, _| Some(cx.current.get().bits().into()),
        "currentCarrierThread" => |cx, _| Some(cx.peer().object.get().bits().into()),
        "holdsLock" => |cx, a| Some(cx.holds_lock(a.object(cx, 0)?).into()),
        "scopedValueCache" => |cx, _| Some(cx.scoped_value_cache.get().bits().into()),
        "setScopedValueCache" => |cx, a| {
            cx.set_scoped_value_cache(a.object(cx, 0));
            Some(0)
        },
        "setCurrentThread" => |cx, a| {
            cx.set_current_thread(a.object(cx, 1)?);
            Some(0)
        },
        "ensureMaterializedForStackWalk" => |_, _| Some(0),
    }
    "java/lang/VirtualThread" {
        "notifyJvmtiStart" | "notifyJvmtiEnd" | "notifyJvmtiMount" | "notifyJvmtiUnmount"
        | "notifyJvmtiHideFrames" | "notifyJvmtiDisableSuspend" | "postPinnedEvent" => |_, _| Some(0),
    }
    "jdk/internal/vm/Continuation" {
        "pin" => |cx, _| count_pins(cx, 1),
        "unpin" => |cx, _| count_pins(cx, -1),
    }
    "java/lang/ref/Reference" | "java/lang/ref/PhantomReference" {
        "refersTo0" => |cx, a| Some((a.object(cx, 0)?.reference(&REFERENT) == a.object(cx, 1)).into()),
        "clear0" => |cx, a| {
            a.object(cx, 0)?.set_reference(&REFERENT, None);
            Some(0)
        },
    }
}

fn count_pins(cx: &Thread, change: i32) -> Option<u64> {
    cx.pins.set(cx.pins.get().saturating_add_signed(change));
    Some(0)
}
