//! The seam for a tool that watches memory accesses, in every tier of translation.
//!
//! ```text
//! Before (shows the operands to a probe) | the bytecode's own instruction | After (may change its result)
//! ```
//!
//! Without a [`Watcher`] none of these instructions exists. With one, the same probes run in the
//! same order however the code was translated.

use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use classfile::Bytecode;
use runtime::{Arguments, Field, Location, Thread, Throws};

use crate::frame::Activation;
use crate::linkage::prepare_field;
use crate::machine::{Flow, Instruction, Registers, arguments};

pub trait Watcher: Send + Sync {
    /// Asked for each bytecode that is translated. Probes may be put on field and array accesses,
    /// calls and `goto`. `field` is the one that the bytecode names, if that is known yet.
    fn probe(
        &self,
        site: Location,
        bytecode: Bytecode,
        field: Option<&Field>,
    ) -> Option<Box<dyn Probe>>;

    /// Gets the result of a bytecode whose probe asked for it, and returns the one to go on with.
    fn after(&self, cx: &Thread, result: u64) -> u64;
}

pub trait Probe: Send + Sync {
    /// It may block and collect, and `operands` stay current. The bytecode may still throw. If it
    /// names a `field`, that is ready for use, and no collection comes between this and `after`.
    fn before(&self, cx: &mut Thread, operands: Arguments<'_>, field: Option<&'static Field>);

    fn wants_result(&self) -> bool;
}

/// Set before any Java code runs.
pub static WATCHER: OnceLock<&'static dyn Watcher> = OnceLock::new();

/// Probes are passed over until this is set.
pub static PROBES_ARMED: AtomicBool = AtomicBool::new(false);

/// If so, no shortcut may stand in for bytecode that touches fields or elements.
pub fn watches_accesses() -> bool {
    WATCHER.get().is_some()
}

pub(crate) struct Probed {
    pub probe: Box<dyn Probe>,
    pub site: Location,
    pub bytecode: Bytecode<'static>,
    /// Set once nothing more needs doing before the field is used.
    pub field: OnceLock<&'static Field>,
}

/// The constant-pool index of the field that `bytecode` names.
pub(crate) fn field_index(bytecode: Bytecode) -> Option<u16> {
    use Bytecode::{GetField, GetStatic, PutField, PutStatic};
    match bytecode {
        GetField(index) | PutField(index) | GetStatic(index) | PutStatic(index) => Some(index),
        _ => None,
    }
}

/// Runs the [`Probed`] in `wide` on the operands that start at slot `b`.
pub(crate) struct Before;

impl Instruction for Before {
    const WORDS: usize = 3;

    #[inline(always)]
    fn run(_: &mut Registers) -> Flow {
        if PROBES_ARMED.load(Relaxed) {
            Flow::Slow(run_probe, 0)
        } else {
            Flow::Next
        }
    }
}

fn run_probe(cx: &mut Thread, _: u64) -> Throws<u64> {
    let top = Activation::top(cx);
    let probed: &Probed = top.ip.record();
    let mut field = probed.field.get().copied();
    if field.is_none()
        && let Some(index) = field_index(probed.bytecode)
    {
        let found = prepare_field(cx, probed.site, probed.bytecode, index)?;
        if !found.is_static() || found.class().is_initialized() {
            _ = probed.field.set(found);
        }
        field = Some(found);
    }
    probed
        .probe
        .before(cx, arguments(top.fp, top.ip.b()), field);
    Ok(top.finish(cx, Before::WORDS))
}

/// Passes the result in slot `a` through the watcher.
pub(crate) struct After;

impl Instruction for After {
    #[inline(always)]
    fn run(r: &mut Registers) -> Flow {
        if let Some(watcher) = WATCHER.get().filter(|_| PROBES_ARMED.load(Relaxed)) {
            r.fp.set(r.ip.a(), watcher.after(r.cx, r.fp.get(r.ip.a())));
        }
        Flow::Next
    }
}
