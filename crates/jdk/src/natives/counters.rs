//! `Perf`: the JDK's own counters. They live in plain memory, where no other process can attach to them.

use runtime::{Handle, Thread, Throws, exception, vm};

use super::nothing;
use crate::jni::direct_buffer_over;
use crate::table::natives;

natives! {
    "jdk/internal/perf/Perf" {
        "registerNatives" | "detach" => nothing,
        "createLong" => |cx: &mut Thread, _: Handle, _: Handle, _: i32, _: i32, value: i64| {
            direct_buffer_over(cx, Box::leak(Box::new([value])))
        },
        "createByteArray" => |cx: &mut Thread, _: Handle, _: Handle, _: i32, _: i32, value: Handle, length: i32| {
            let mut bytes = cx.get(value).elements::<u8>().to_vec();
            bytes.resize(length.max(0) as usize, 0);
            direct_buffer_over(cx, bytes.leak())
        },
        "attach" | "attach0" => |cx: &mut Thread| -> Throws<()> {
            Err(cx.throw(exception::ILLEGAL_ARGUMENT, "minijvm has no shared performance counters"))
        },
        "highResCounter" => |_: &mut Thread| vm().now().as_nanos() as i64,
        "highResFrequency" => |_: &mut Thread| 1_000_000_000i64,
    }
}
