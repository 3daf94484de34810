//! The seam for a tool that watches memory accesses: the race detector and the simulated schedule.
//!
//! ```text
//! Probe (is shown the operands) | the bytecode's own instruction | ProbeResult (may change the result)
//! ```
//!
//! While there is a watcher nothing is optimized, so every access of the bytecode really happens.

use std::sync::OnceLock;

use classfile::{Bytecode, decode};
use runtime::{Arguments, Field, Location, MethodBody, Thread};

use super::WATCHER;
use crate::frame::Layout;
use crate::ir::{Hook, Statement};

pub trait Watcher: Send + Sync {
    /// Asked for each bytecode that is translated. Probes may be put on field and array accesses,
    /// calls, returns and `goto`. `field` is the one that the bytecode names, if that is known yet.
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

/// If so, no shortcut may stand in for bytecode that touches fields or elements.
pub fn watches_accesses() -> bool {
    WATCHER.get().is_some()
}

/// A probe, and the bytecode that it is on.
pub struct Probed {
    pub probe: Box<dyn Probe>,
    pub site: Location,
    pub bytecode: Bytecode<'static>,
    /// Set once nothing more needs doing before the field is used.
    pub field: OnceLock<&'static Field>,
}

impl Probed {
    /// The constant-pool index of the field that the bytecode names.
    pub fn field_index(&self) -> Option<u16> {
        field_index(self.bytecode)
    }
}

fn field_index(bytecode: Bytecode) -> Option<u16> {
    use Bytecode::{GetField, GetStatic, PutField, PutStatic};
    match bytecode {
        GetField(index) | PutField(index) | GetStatic(index) | PutStatic(index) => Some(index),
        _ => None,
    }
}

/// The hooks to put before and after the bytecode that starts at `mark`.
pub(super) fn hooks_at(
    body: &'static MethodBody,
    layout: Layout,
    mark: &Statement,
) -> Option<(Hook, Option<Hook>)> {
    let watcher = WATCHER.get()?;
    let (site, pool) = (Location::in_body(body, mark.pc.into()), body.pool);
    let (bytecode, _) = decode(body.code.bytecode, site.pc).expect("verified");
    let class = body.method.class();
    let field = field_index(bytecode).and_then(|index| {
        let member = pool.member(index);
        match pool.resolved_field(index) {
            None if pool.class_name(member.class) == class.name => {
                class.find_field(member.name, member.descriptor)
            }
            resolved => resolved,
        }
    });
    let probe = watcher.probe(site, bytecode, field)?;

    let effect = bytecode.effect(pool);
    let operands = layout.stack(usize::from(mark.kept) - effect.popped_slots());
    let wants_result = probe.wants_result() && effect.push.is_some();
    let probed = Probed {
        probe,
        site,
        bytecode,
        field: OnceLock::new(),
    };
    let probe = std::ptr::from_ref(class.arena.own(probed, 0)) as usize;
    let after = wants_result.then_some(Hook::ProbeResult { result: operands });
    Some((Hook::Probe { probe, operands }, after))
}
