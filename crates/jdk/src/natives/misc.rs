//! The JDK's small internal questions to the VM: `VM`, `CDS`, `Perf` and their like.

use runtime::{Annotation, Handle, Thread, Throws, exception, method, vm};

use super::{nothing, properties};
use crate::boot_classes::boot_classes;
use crate::config;
use crate::table::natives;

natives! {
    "jdk/internal/misc/VM" {
        "initialize" => nothing,
        "getRuntimeArguments" => |cx: &mut Thread| properties::new_texts(cx, &config().vm_arguments),
        "getNanoTimeAdjustment" => |_: &mut Thread, base: i64| {
            let now = vm().wall_clock();
            let seconds = (now.as_secs() as i64).saturating_sub(base);
            if seconds.unsigned_abs() >> 32 == 0 { seconds * 1_000_000_000 + i64::from(now.subsec_nanos()) } else { -1 }
        },
    }
    "jdk/internal/util/SystemProps$Raw" {
        "vmProperties" => properties::vm_properties,
    }
    // There is no class-data archive, so the library builds everything itself.
    "jdk/internal/misc/CDS" {
        "isDumpingArchive0" | "isDumpingClassList0" | "isSharingEnabled0" => |_: &mut Thread| false,
        "getCDSConfigStatus" => |_: &mut Thread| 0,
        "getRandomSeedForDumping" => |_: &mut Thread| 0i64,
        "initializeFromArchive" => nothing,
    }
    "jdk/internal/misc/PreviewFeatures" {
        "isPreviewEnabled" => |_: &mut Thread| vm().options.preview,
    }
    "jdk/internal/misc/ScopedMemoryAccess" {
        "registerNatives" => nothing,
        "closeScope0" => close_scope,
    }
    // Counters live in plain memory, where no other process can attach to them.
    "jdk/internal/perf/Perf" {
        "registerNatives" | "detach" => nothing,
        "createLong" => |cx: &mut Thread, _: Handle, _: Handle, _: i32, _: i32, value: i64| {
            direct_buffer(cx, Box::leak(Box::new([value])))
        },
        "createByteArray" => |cx: &mut Thread, _: Handle, _: Handle, _: i32, _: i32, value: Handle, length: i32| {
            let mut bytes = cx.get(value).elements::<u8>().to_vec();
            bytes.resize(length.max(0) as usize, 0);
            direct_buffer(cx, bytes.leak())
        },
        "attach" | "attach0" => |cx: &mut Thread| -> Throws<()> {
            Err(cx.throw(exception::ILLEGAL_ARGUMENT, "minijvm has no shared performance counters"))
        },
        "highResCounter" => |_: &mut Thread| vm().now().as_nanos() as i64,
        "highResFrequency" => |_: &mut Thread| 1_000_000_000i64,
    }
    "jdk/internal/jimage/NativeImageBuffer" {
        "getNativeMap" => |cx: &mut Thread, path: String| {
            let is_ours = config().java_home.join("lib/modules").as_os_str() == &*path;
            is_ours.then(|| direct_buffer(cx, boot_classes().image())).transpose()
        },
    }
    "jdk/internal/vm/VMSupport" {
        "getVMTemporaryDirectory" => |_: &mut Thread| "/tmp",
    }
    // The vector API then runs its portable Java code.
    "jdk/internal/vm/vector/VectorSupport" {
        "registerNatives" => |_: &mut Thread| 0,
        "getMaxLaneCount" => |_: &mut Thread| -1,
        "getCPUFeatures" => |_: &mut Thread| "",
    }
}

fn direct_buffer<T>(cx: &mut Thread, memory: &'static [T]) -> Throws<Handle> {
    const BUFFER: &str = "java/nio/DirectByteBuffer";
    let (address, size) = (memory.as_ptr() as i64, size_of_val(memory));
    match vm().options.java_version {
        17 => method!(BUFFER, "<init>", "(JI)V").construct(cx, &[address.into(), (size as i32).into()]),
        _ => method!(BUFFER, "<init>", "(JJ)V").construct(cx, &[address.into(), (size as i64).into()]),
    }
}

/// Waits out the accesses that began before a shared arena was marked as closed: each thread must
/// once be seen outside the `@Scoped` methods, which check the mark on entry.
fn close_scope(cx: &mut Thread) -> bool {
    let mut inside: Option<Vec<u64>> = None;
    while inside.as_ref().is_none_or(|threads| !threads.is_empty()) {
        cx.yield_now();
        inside = Some(cx.stop_the_world(|_, world| {
            let suspects = world
                .threads()
                .filter(|thread| inside.as_ref().is_none_or(|ids| ids.contains(&thread.peer.id)));
            let is_inside = |thread: &&Thread| {
                thread.find_frame(|frame| frame.method.has(Annotation::Scoped).then_some(())).is_some()
            };
            suspects.filter(is_inside).map(|thread| thread.peer.id).collect()
        }));
    }
    true
}
