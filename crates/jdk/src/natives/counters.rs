//! `Perf`: the JDK's own counters. They live in plain memory; an extension may show the texts to tools.

use parking_lot::Mutex;
use runtime::{Handle, Thread, vm};

use super::nothing;
use crate::jni::direct_buffer_over;
use crate::table::natives;

static TEXTS: Mutex<Vec<(String, String)>> = Mutex::new(Vec::new());

/// The name and first value of each counter that holds text, such as a JMX address, oldest first.
pub fn text_counters() -> Vec<(String, String)> {
    TEXTS.lock().clone()
}

natives! {
    "jdk/internal/perf/Perf" {
        "registerNatives" | "detach" => nothing,
        "createLong" => |cx: &mut Thread, _: Handle, _: Handle, _: i32, _: i32, value: i64| {
            direct_buffer_over(cx, Box::leak(Box::new([value])))
        },
        "createByteArray" => |cx: &mut Thread, _: Handle, name: String, _: i32, _: i32, value: Handle, length: i32| {
            let mut bytes = cx.get(value).elements::<u8>().to_vec();
            let text = String::from_utf8_lossy(&bytes).trim_end_matches('\0').to_owned();
            TEXTS.lock().push((name, text));
            bytes.resize(length.max(0) as usize, 0);
            direct_buffer_over(cx, bytes.leak())
        },
        "highResCounter" => |_: &mut Thread| vm().now().as_nanos() as i64,
        "highResFrequency" => |_: &mut Thread| 1_000_000_000i64,
    }
}
