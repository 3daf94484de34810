//! `GcInfo`: the account of one collection.

use heap::Pause;
use runtime::{Handle, Thread, Throws, Value, class, method};

use super::memory::{CONTENTS, Manager, Pool, new_usage};
use crate::table::natives;

natives! {
    "com/sun/management/internal/GcInfoBuilder" {
        "getNumGcExtAttributes" => |_: &mut Thread| 1,
        "fillGcAttributeInfo" => describe_thread_count,
        "getLastGcInfo0" => |cx: &mut Thread, builder: Handle, collector: Handle| {
            let record = Manager::of(cx, collector).record();
            record.last.map(|pause| new_gc_info(cx, builder, record.count, &pause))
        },
    }
}

/// The one attribute that a `GcInfo` has beyond the standard ones.
fn describe_thread_count(
    cx: &mut Thread,
    _builder: Handle,
    _collector: Handle,
    _count: i32,
    names: Handle,
    types: Handle,
    descriptions: Handle,
) -> Throws<()> {
    cx.get(types)
        .set_element_value(cx, 0, Value::Int(b'I'.into()));
    for (array, text) in [
        (names, "GcThreadCount"),
        (descriptions, "Number of GC threads"),
    ] {
        let text = cx.new_string(text)?;
        cx.get(array).set_element(0, Some(cx.get(text)));
    }
    Ok(())
}

/// The `GcInfo` of a collector's `number`th collection.
pub(super) fn new_gc_info(
    cx: &mut Thread,
    builder: Handle,
    number: u64,
    pause: &Pause,
) -> Throws<Handle> {
    let (usage, object) = (
        class!("java/lang/management/MemoryUsage").get(cx)?,
        class!("java/lang/Object").get(cx)?,
    );
    let mut arguments = vec![builder.into(), Value::Long(number as i64)];
    arguments.extend(
        [pause.start, pause.start + pause.duration]
            .map(|time| Value::Long(time.as_millis() as i64)),
    );
    for [eden, survivor, old] in [pause.before, pause.after] {
        let [metadata, code] = CONTENTS.map(|content| Pool::MethodArea(content).usage());
        arguments.push(
            cx.new_reference_array(usage, [eden, survivor, old, metadata, code], new_usage)?
                .into(),
        );
    }
    let thread_count = method!("java/lang/Integer", "valueOf", "(I)Ljava/lang/Integer;")
        .call(cx, &[Value::Int(1)])?;
    arguments.push(
        cx.new_reference_array_of(object, &[thread_count.reference()])?
            .into(),
    );
    method!(
        "com/sun/management/GcInfo",
        "<init>",
        "(Lcom/sun/management/internal/GcInfoBuilder;JJJ[Ljava/lang/management/MemoryUsage;\
         [Ljava/lang/management/MemoryUsage;[Ljava/lang/Object;)V"
    )
    .construct(cx, &arguments)
}
