//! One run of `--bench`: a VM of its own that times one method, and leaves its figures in a file.

use std::fs;
use std::time::Instant;

use anyhow::{Context, Result};
use classfile::writer::ClassWriter;
use classfile::{Access, descriptor};
use runtime::{Definition, Hidden, Method, Thread, Throws, Value, vm};
use serde_json::json;

use super::Assignment;
use super::timing::{Subject, Timing};

/// A static method with the parameters of `model`, which returns at once.
fn empty_method(cx: &mut Thread, model: &Method) -> Throws<&'static Method> {
    const NAME: &str = "java/lang/EmptyMethod";
    let parameters: String = descriptor::parameters(model.descriptor).collect();
    let signature = format!("({parameters})V");
    let mut writer = ClassWriter::new(52, Access::SUPER, NAME, "java/lang/Object");
    writer.method(Access::STATIC, "run", &signature, |code| {
        code.return_value("V");
    });
    let how = Definition {
        name: Some(NAME),
        hidden: Some(Hidden {
            strong: true,
            ..Hidden::default()
        }),
        ..Definition::default()
    };
    let bytes = writer.finish().expect("a small class");
    let class = vm().boot_loader.define_class(cx, bytes.into(), how)?;
    class.initialize(cx)?;
    Ok(&class.methods()[0])
}

/// `result` is what a first call has returned, as text. The inner error is the user's.
pub fn measure(
    cx: &mut Thread,
    assignment: &Assignment,
    method: &'static Method,
    arguments: &[Value],
    result: Option<String>,
) -> Throws<Result<()>> {
    let empty = empty_method(cx, method)?;
    let mut allocations = Vec::new();
    let timing = Timing::measure(|subject, calls| {
        let callee = match subject {
            Subject::Method => method,
            Subject::Empty => empty,
        };
        let (before, start) = (cx.tlab_usage().allocated, Instant::now());
        for _ in 0..calls {
            cx.scope(|cx| cx.invoke(callee, arguments).map(drop))?;
        }
        let seconds = start.elapsed().as_secs_f64();
        if let Subject::Method = subject {
            allocations.push(cx.tlab_usage().allocated - before);
        }
        Ok(seconds)
    })?;
    let calls = timing.batch * timing.samples.len() as u64;
    let allocated: u64 = allocations.iter().rev().take(timing.samples.len()).sum();
    let mut record = json!({
        "result": result,
        "samples": timing.samples,
        "calls": calls,
        "harness": timing.harness,
        "warmUp": timing.warm_up,
        "isSteady": timing.is_steady,
        "bytes": allocated as f64 / calls as f64,
    });
    if assignment.counts_bytecodes {
        let uses_intrinsics = assignment.engine != interpreter::Mode::Plain;
        let call = |cx: &mut Thread| cx.invoke(method, arguments).map(drop);
        let count = inspect::count_bytecodes(cx, uses_intrinsics, call)?;
        record["bytecodes"] = count.bytecodes.into();
        record["intrinsicCalls"] = count.intrinsic_calls.into();
    }
    let written = fs::write(&assignment.record, record.to_string());
    Ok(written.with_context(|| format!("cannot write {}", assignment.record.display())))
}
