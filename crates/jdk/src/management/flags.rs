//! The options that `HotSpotDiagnosticMXBean.getVMOption` knows, all read-only. Libraries ask for
//! them to learn the size of an object or of the heap.

use runtime::{Handle, Thread, Throws, class, method, vm};

use crate::config;
use crate::natives::nothing;
use crate::table::natives;

const FLAG: &str = "com/sun/management/internal/Flag";

natives! {
    "com/sun/management/internal/Flag" {
        "initialize" => nothing,
        "getInternalFlagCount" => |_: &mut Thread| flags().len() as i32,
        "getFlags" => get_flags,
    }
}

fn flags() -> Vec<(&'static str, String)> {
    let (statistics, options) = (vm().heap.statistics(), &vm().options);
    // The pools leave out the survivor space that is empty.
    let (heap, survivor) = (
        statistics.total(),
        statistics.pool(heap::Space::Survivor).usage,
    );
    let direct = config()
        .property("sun.nio.MaxDirectMemorySize")
        .and_then(|size| size.to_str()?.parse().ok());
    let switches = [
        ("UseCompressedOops", true),
        ("UseCompressedClassPointers", true),
        ("CompactStrings", true),
        ("UseSerialGC", true),
        ("UseParallelGC", false),
        ("UseG1GC", false),
        ("UseZGC", false),
        ("UseShenandoahGC", false),
        ("DisableExplicitGC", config().disable_explicit_gc),
        (
            "HeapDumpOnOutOfMemoryError",
            config().heap_dump_on_out_of_memory,
        ),
    ];
    let sizes = [
        ("ObjectAlignmentInBytes", 8),
        ("InitialHeapSize", heap.initial + survivor.initial),
        ("MaxHeapSize", heap.max + survivor.max),
        ("MaxDirectMemorySize", direct.unwrap_or(0)),
        (
            "MaxMetaspaceSize",
            options.max_metaspace.unwrap_or(usize::MAX),
        ),
        ("ThreadStackSize", options.stack_size >> 10),
    ];
    let path = config().heap_dump_path.clone().unwrap_or_default();
    (switches
        .into_iter()
        .map(|(name, on)| (name, on.to_string())))
    .chain(sizes.map(|(name, size)| (name, size.to_string())))
    .chain([("HeapDumpPath", path.display().to_string())])
    .collect()
}

/// Whether the command line sets the flag.
fn is_given(name: &str) -> bool {
    const SHORT: [(&str, &str); 3] = [
        ("-Xmx", "MaxHeapSize"),
        ("-Xms", "InitialHeapSize"),
        ("-Xss", "ThreadStackSize"),
    ];
    config()
        .vm_arguments
        .iter()
        .filter_map(|argument| argument.to_str())
        .any(|argument| match argument.strip_prefix("-XX:") {
            Some(flag) => flag.trim_start_matches(['+', '-']).split('=').next() == Some(name),
            None => SHORT
                .iter()
                .any(|(prefix, flag)| *flag == name && argument.starts_with(prefix)),
        })
}

/// Fills `found` with the flag that `names` holds, or with all if it is null.
fn get_flags(cx: &mut Thread, names: Option<Handle>, found: Handle) -> Throws<i32> {
    let wanted = names
        .and_then(|names| cx.get(names).element(0))
        .map(|name| name.to_name());
    let mut flags = flags();
    flags.retain(|(name, _)| wanted.as_ref().is_none_or(|wanted| wanted == name));
    let origins = class!("com/sun/management/VMOption$Origin").get(cx)?;
    origins.initialize(cx)?;
    for (index, (name, value)) in flags.iter().enumerate() {
        let origin = origins
            .field_named(if is_given(name) {
                "VM_CREATION"
            } else {
                "DEFAULT"
            })
            .expect("an origin");
        let origin = cx.get(origins.mirror(cx)).field(cx, origin);
        let arguments = [
            cx.new_string(name)?.into(),
            cx.new_string(value)?.into(),
            false.into(),
            true.into(),
            origin,
        ];
        let flag = method!(
            FLAG,
            "<init>",
            "(Ljava/lang/String;Ljava/lang/Object;ZZLcom/sun/management/VMOption$Origin;)V"
        )
        .construct(cx, &arguments)?;
        cx.get(found).set_element(index, Some(cx.get(flag)));
    }
    Ok(flags.len() as i32)
}
