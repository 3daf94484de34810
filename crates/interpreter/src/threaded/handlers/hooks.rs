//! The instructions through which [tools](crate::hooks) watch.

use std::sync::atomic::Ordering::Relaxed;

use runtime::{Thread, Throws};

use crate::hooks::{OBSERVERS, PROBES_ARMED, Probed, WATCHER};
use crate::link;
use crate::threaded::activation::Activation;
use crate::threaded::machine::{Control, Handler, Registers, arguments};
use crate::threaded::{Step, debugging};

/// Shows the bytecode at offset `c` to the observers that have a bit in `a`.
pub struct Observe;

impl Handler for Observe {
    #[inline(always)]
    fn run(_: &mut Registers) -> Control {
        Control::Slow(observe, 0)
    }
}

fn observe(cx: &mut Thread, _: u64) -> Throws<u64> {
    let top = Activation::top(cx);
    let step = Step::new(top, top.ip.c() as u16);
    for (bit, observer) in OBSERVERS.iter().enumerate() {
        if top.ip.a() >> bit & 1 == 0 {
            continue;
        }
        let stepped = observer.step(cx, step);
        let exit = debugging::take_early_exit();
        stepped?;
        if let Some(exit) = exit {
            return exit.perform(cx);
        }
    }
    Ok(top.finish(cx, Observe::WORDS))
}

/// Runs the [`Probed`] in `wide` on the operands that start at slot `b`.
pub struct RunProbe;

impl Handler for RunProbe {
    const WORDS: usize = 3;

    #[inline(always)]
    fn run(_: &mut Registers) -> Control {
        if PROBES_ARMED.load(Relaxed) {
            Control::Slow(run_probe, 0)
        } else {
            Control::Next
        }
    }
}

fn run_probe(cx: &mut Thread, _: u64) -> Throws<u64> {
    let top = Activation::top(cx);
    let probed: &Probed = top.ip.record();
    let mut field = probed.field.get().copied();
    if field.is_none()
        && let Some(index) = probed.field_index()
    {
        let found = link::resolve_field(cx, probed.site, probed.bytecode, index)?;
        if !found.is_static() || found.class().is_initialized() {
            _ = probed.field.set(found);
        }
        field = Some(found);
    }
    let operands = arguments(top.fp, top.ip.b());
    probed.probe.before(cx, operands, field);
    Ok(top.finish(cx, RunProbe::WORDS))
}

/// Passes the result in slot `a` through the watcher.
pub struct ProbeResult;

impl Handler for ProbeResult {
    #[inline(always)]
    fn run(r: &mut Registers) -> Control {
        if let Some(watcher) = WATCHER.get()
            && PROBES_ARMED.load(Relaxed)
        {
            r.fp.set(r.ip.a(), watcher.after(r.cx, r.fp.get(r.ip.a())));
        }
        Control::Next
    }
}
