//! `VMManagementImpl`: the counters and switches behind the runtime, compilation and other beans.

use std::sync::atomic::Ordering::Relaxed;

use runtime::{HOOKS, Thread, Throws, class, vm};

use super::thread_bean::{ALLOCATED_MEMORY_ENABLED, CPU_TIME_ENABLED};
use crate::natives::new_texts;
use crate::table::natives;
use crate::threads;

natives! {
    "sun/management/VMManagementImpl" {
        "getVersion0" => |_: &mut Thread| if vm().options.java_version == 17 { "3.0" } else { "4.0" },
        "initOptionalSupportFields" => init_optional_support,
        "isThreadContentionMonitoringEnabled" => |_: &mut Thread| HOOKS.times_contention.load(Relaxed),
        "isThreadCpuTimeEnabled" => |_: &mut Thread| CPU_TIME_ENABLED.load(Relaxed),
        "isThreadAllocatedMemoryEnabled" => |_: &mut Thread| ALLOCATED_MEMORY_ENABLED.load(Relaxed),
        "getTotalClassCount" => |_: &mut Thread| vm().class_space.class_counts().0 as i64,
        "getUnloadedClassCount" => |_: &mut Thread| vm().class_space.class_counts().1 as i64,
        "getVerboseClass" => |_: &mut Thread| vm().heap.log().is_printed("class,load"),
        "getVerboseGC" => |_: &mut Thread| vm().heap.log().is_printed("gc"),
        "getProcessId" => |_: &mut Thread| std::process::id() as i32,
        "getVmArguments0" => |cx: &mut Thread| new_texts(cx, &crate::config().vm_arguments),
        "getStartupTime" => |_: &mut Thread| start_time(),
        "getUptime0" => |_: &mut Thread| vm().now().as_millis() as i64,
        "getTotalCompileTime" => |_: &mut Thread| crate::config().compilation.clock.map_or(0, |spent| spent().as_millis() as i64),
        "getTotalThreadCount" => |_: &mut Thread| threads::census().started as i64,
        "getPeakThreadCount" => |_: &mut Thread| threads::census().peak as i32,
        "getLiveThreadCount" => |_: &mut Thread| threads::census().live as i32,
        "getDaemonThreadCount" => |_: &mut Thread| threads::census().daemons as i32,
    }
    "sun/management/ClassLoadingImpl" {
        "setVerboseClass" => |_: &mut Thread, verbose: bool| set_verbose("class+load", verbose),
    }
}

/// Turns a log on standard output on or off.
pub(super) fn set_verbose(tags: &str, is_on: bool) {
    let selector = if is_on {
        format!("{tags}=info")
    } else {
        format!("{tags}*=off")
    };
    vm().heap.log().select(xlog::Destination::Stdout, &selector);
}

/// Milliseconds since 1970. Worked out once, since the wall clock can be set.
pub fn start_time() -> i64 {
    static START: std::sync::OnceLock<i64> = std::sync::OnceLock::new();
    *START.get_or_init(|| vm().wall_clock().saturating_sub(vm().now()).as_millis() as i64)
}

fn init_optional_support(cx: &mut Thread) -> Throws<()> {
    let class = class!("sun/management/VMManagementImpl").get(cx)?;
    let supported = [
        "compTimeMonitoringSupport",
        "threadContentionMonitoringSupport",
        "currentThreadCpuTimeSupport",
        "otherThreadCpuTimeSupport",
        "objectMonitorUsageSupport",
        "synchronizerUsageSupport",
        "threadAllocatedMemorySupport",
        "gcNotificationSupport",
        "remoteDiagnosticCommandsSupport",
    ];
    for field in supported
        .into_iter()
        .filter_map(|name| class.field_named(name))
    {
        cx.get(class.mirror(cx)).set_field(cx, field, true.into());
    }
    Ok(())
}
