//! Encodes calls, returns, and the start of a method.

use classfile::Kind;
use runtime::Leaf;

use super::{Encoded, Encoder, near};
use crate::frame::Slot;
use crate::ir::{Callee, Hook, Operand};
use crate::threaded::handlers::call::{
    Call, CallLeaf, CallNative, CallVirtual, CannotRun, CheckStack, Return, ReturnVoid, TryLeaf,
};
use crate::threaded::handlers::counting::CountCall;
use crate::threaded::handlers::hooks::{Observe, ProbeResult, RunProbe};
use crate::threaded::handlers::method_handle::{self, CallLinked, HandleOffsets};
use crate::threaded::handlers::source::{Acc, B, Imm, Input, Nop};
use crate::threaded::machine::op;
use crate::threaded::native::Resume;
use crate::threaded::stack_fold::NoteFrame;
use crate::threaded::{Tier, continuation};
use crate::tiers;

/// A frame of more slots might not fit into [`runtime::VmStack::SLACK`] together with its callers'.
const LARGE_FRAME: usize = 768;

/// Chooses between two instances of a handler.
macro_rules! either {
    ($handler:ident, $choice:expr) => {
        if $choice {
            op::<$handler<true>>()
        } else {
            op::<$handler<false>>()
        }
    };
}

impl Encoder<'_> {
    pub(super) fn enter(&mut self) {
        if self.is_twin() {
            return self.emit_safepoint(Encoded::new(op::<CheckStack>()));
        }
        if let Some(masks) = self.style.masks {
            self.emit_safepoint(Encoded {
                b: masks.calls as i16,
                ..Encoded::new(op::<CountCall>())
            });
        } else if self.style.tier == Tier::Observed || self.style.is_debuggable {
            // The first instruction may be replaced, and so may that of each bytecode.
            self.emit(Encoded::new(op::<Nop>()));
        }
        if self.listing.extent > LARGE_FRAME {
            self.emit_safepoint(Encoded {
                c: self.listing.extent as i32,
                ..Encoded::new(op::<CheckStack>())
            });
        }
    }

    /// Appends a safepoint that machine code may leave to its twin.
    pub(super) fn emit_delegable(&mut self, encoded: Encoded) {
        self.emit_safepoint(encoded);
        self.accumulators.forget();
        if self.is_twin() {
            self.emit(Encoded::new(op::<Resume>()));
        }
    }

    pub(super) fn call(
        &mut self,
        result: Option<Slot>,
        callee: Callee,
        arguments: Slot,
        slots: u16,
    ) {
        let end = arguments.plus(slots.into()).0;
        let (op, c, wide) = match callee {
            Callee::Direct(method) => {
                let start = tiers::translation_of(method).start();
                (either!(Call, !method.is_static()), 0, [start.bits(), 0])
            }
            Callee::Leaf(method, leaf) => {
                // Its own code is what says, if it is ever observed, that such calls may exist.
                if method.class().state() != runtime::ClassState::Loaded {
                    tiers::translation_of(method);
                }
                let wide = [leaf as usize as u64, std::ptr::from_ref(method) as u64];
                (either!(CallLeaf, !method.is_static()), 0, wide)
            }
            Callee::Virtual {
                referenced,
                resolved,
            } => {
                let selector = resolved.selector(referenced).0 as i32;
                (either!(CallVirtual, self.keeps_profile()), selector, [0; 2])
            }
            Callee::Linked {
                linkage,
                has_receiver,
            } => {
                let appendix = linkage
                    .appendix
                    .map_or(std::ptr::null(), std::ptr::from_ref);
                let wide = [std::ptr::from_ref(linkage.method) as u64, appendix as u64];
                (either!(CallLinked, has_receiver), end, wide)
            }
            Callee::Member(call) => {
                let wide = [HandleOffsets::packed(), 0];
                (method_handle::member_call(call), end - 1, wide)
            }
        };
        self.emit_delegable(Encoded {
            op,
            // Without a result, one may still be written where the arguments were.
            a: near(result.unwrap_or(arguments)),
            b: near(arguments),
            c,
            wide,
        });
        if let Some(result) = result
            && !self.style.is_debuggable
        {
            // A return does not know the type of its value.
            self.accumulators.produced(Kind::Long, result);
        }
    }

    fn first_local(&self) -> i16 {
        near(self.listing.layout.local(0))
    }

    pub(super) fn call_native(&mut self, result: Slot) {
        for op in continuation::prologue_of(self.method.expect("a whole method")) {
            self.emit(Encoded {
                a: near(result),
                b: near(result),
                ..Encoded::new(op)
            });
        }
        self.emit(Encoded {
            a: near(result),
            b: self.first_local(),
            ..Encoded::new(op::<CallNative>())
        });
    }

    pub(super) fn try_leaf(&mut self, leaf: Leaf) {
        self.tries_leaf = true;
        self.emit(Encoded {
            b: self.first_local(),
            wide: [leaf as usize as u64, 0],
            ..Encoded::new(op::<TryLeaf>())
        });
    }

    pub(super) fn cannot_run(&mut self) {
        self.emit(Encoded::new(op::<CannotRun>()));
    }

    pub(super) fn return_(&mut self, value: Option<Operand>) {
        let Some(value) = value else {
            return self.emit(Encoded::new(op::<ReturnVoid>()));
        };
        let value = self.in_slot_unless(value.fits::<i32>(), value);
        let input = self.input(Kind::Long, value);
        let op = match input {
            Input::Acc(_) => op::<Return<Acc>>(),
            Input::Constant(_) => op::<Return<Imm>>(),
            _ => op::<Return<B>>(),
        };
        self.emit(Encoded {
            b: input.field() as i16,
            c: input.field(),
            ..Encoded::new(op)
        });
    }

    pub(super) fn hook(&mut self, hook: Hook, pc: u16) {
        if let Hook::Observe { observers } = hook {
            self.observers = observers;
        }
        self.emit(match hook {
            Hook::Observe { observers } => Encoded {
                a: observers as i16,
                c: pc.into(),
                ..Encoded::new(op::<Observe>())
            },
            Hook::Probe { probe, operands } => Encoded {
                b: near(operands),
                wide: [probe as u64, 0],
                ..Encoded::new(op::<RunProbe>())
            },
            Hook::ProbeResult { result } => Encoded {
                a: near(result),
                ..Encoded::new(op::<ProbeResult>())
            },
            Hook::NoteFrame => Encoded::new(op::<NoteFrame>()),
        });
    }
}
