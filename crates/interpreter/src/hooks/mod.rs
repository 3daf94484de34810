//! Every place where a tool can attach to the interpreter. Code that no tool watches pays nothing.
//! For the VM's other events, see [`runtime::HOOKS`].
//!
//! - An [`Observer`] is shown each bytecode of the methods that it chooses.
//! - The [`Watcher`] is shown the operands of the accesses and calls that it chooses.
//!
//! Both work through extra instructions, which [`insert`] puts where lowering left its marks.

mod observer;
mod watcher;

use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;

use runtime::{MethodBody, Registry};

pub use self::observer::{Observer, may_observe_more, observers_of, observes};
pub use self::watcher::{Probe, Probed, Watcher, watches_accesses};
use crate::ir::{Hook, Instruction, Listing, Statement};

/// They see each step in the order in which they were added.
pub static OBSERVERS: Registry<dyn Observer> = Registry::empty();

/// Set before any Java code runs.
pub static WATCHER: OnceLock<&'static dyn Watcher> = OnceLock::new();

/// The watcher's probes are passed over until this is set.
pub static PROBES_ARMED: AtomicBool = AtomicBool::new(false);

/// Adds the instructions of the watcher, and of the `observers` that have a bit.
pub fn insert(listing: &mut Listing, body: Option<&'static MethodBody>, observers: u16) {
    let mut statements = Vec::with_capacity(2 * listing.statements.len());
    let mut after_bytecode = None;
    for statement in std::mem::take(&mut listing.statements) {
        let hook = |hook| Statement {
            instruction: Instruction::Hook(hook),
            ..statement
        };
        match (&statement.instruction, body) {
            (Instruction::Enter, _) if watches_accesses() => {
                statements.extend([statement.clone(), hook(Hook::NoteFrame)]);
            }
            (Instruction::Mark, Some(body)) => {
                statements.push(statement.clone());
                if observers != 0 {
                    statements.push(hook(Hook::Observe { observers }));
                }
                if let Some((before, after)) = watcher::hooks_at(body, listing.layout, &statement) {
                    statements.push(hook(before));
                    after_bytecode = after.map(hook);
                }
            }
            (instruction, _) => {
                let has_result = instruction.result().is_some();
                statements.push(statement);
                if has_result {
                    statements.extend(after_bytecode.take());
                }
            }
        }
    }
    listing.statements = statements;
}
