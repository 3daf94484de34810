//! The probes on bytecodes: each turns one into acquires, releases and plain accesses.

use std::sync::{Arc, OnceLock};

use classfile::{BasicType, Instruction as Bytecode, InvokeKind};
use interpreter::{Probe, Watcher};
use runtime::{Arguments, Class, Field, Location, Object, Thread};

use crate::happens_before::actor::{self, Actor, Pending};
use crate::happens_before::counts;
use crate::happens_before::policy::{Mode, Origin, modes_of_unsafe};
use crate::happens_before::shadow::{self, INITIALIZATION, START};
use crate::happens_before::variable::Variable;
use crate::{races, schedule};

const UNSAFE: &str = "jdk/internal/misc/Unsafe";

pub struct Probes;

enum Action {
    /// `meaning` is the mode and the variable's index.
    Field {
        is_write: bool,
        meaning: OnceLock<Option<(Mode, usize)>>,
    },
    Element {
        is_write: bool,
        mode: Mode,
    },
    /// With the modes of its read and of its write.
    Unsafe {
        modes: [Option<Mode>; 2],
        is_reference: bool,
    },
    Fence {
        acquires: bool,
        releases: bool,
    },
    ArrayCopy,
    Mount,
    /// A step of a loop, or a look at the clock: time must pass.
    Wait,
}

struct Site {
    origin: Origin,
    action: Action,
    wants_result: bool,
}

impl Watcher for Probes {
    fn probe(
        &self,
        site: Location,
        bytecode: Bytecode,
        field: Option<&Field>,
    ) -> Option<Box<dyn Probe>> {
        let class = site.method.class();
        let origin = || Origin::of(class);
        let is_write = matches!(
            bytecode,
            Bytecode::PutField(_) | Bytecode::PutStatic(_) | Bytecode::ArrayStore(_)
        );
        let may_change = |mode| mode == Mode::Volatile || mode == Mode::Plain && schedule::is_on();
        let (action, wants_result) = match bytecode {
            Bytecode::GetField(_)
            | Bytecode::GetStatic(_)
            | Bytecode::PutField(_)
            | Bytecode::PutStatic(_) => {
                let mode = field.map_or(Some(Mode::Volatile), |field| {
                    origin().mode_of_field(field, is_write)
                })?;
                (
                    Action::Field {
                        is_write,
                        meaning: OnceLock::new(),
                    },
                    !is_write && may_change(mode),
                )
            }
            Bytecode::ArrayLoad(element) | Bytecode::ArrayStore(element) => {
                let mode = origin().mode_of_element(element)?;
                (
                    Action::Element { is_write, mode },
                    !is_write && may_change(mode),
                )
            }
            Bytecode::Goto(target)
                if target <= site.pc && schedule::is_on() && origin() == Origin::Program =>
            {
                (Action::Wait, false)
            }
            Bytecode::Invoke(InvokeKind::Virtual | InvokeKind::Static, index)
                if class.name != UNSAFE =>
            {
                let action = action_of_call(class, index)?;
                let reads = matches!(
                    action,
                    Action::Unsafe {
                        modes: [Some(_), _],
                        ..
                    }
                );
                (action, reads)
            }
            _ => return None,
        };
        Some(Box::new(Site {
            origin: origin(),
            action,
            wants_result,
        }))
    }

    fn after(&self, cx: &Thread, result: u64) -> u64 {
        if !counts(cx) {
            return result;
        }
        actor::with(|actor| {
            if let Some(Pending {
                shadow,
                variable,
                is_opaque,
            }) = actor.pending.take()
            {
                let clock = if is_opaque {
                    &mut actor.until_acquire_fence
                } else {
                    &mut actor.clock
                };
                shadow.add_clock_to(variable, clock);
            }
            actor.stale.take().unwrap_or(result)
        })
    }
}

fn action_of_call(caller: &Class, index: u16) -> Option<Action> {
    let member = caller.pool().member(index);
    Some(
        match (caller.pool().class_name(member.class), member.name) {
            ("java/lang/System", "arraycopy") => Origin::of(caller)
                .mode_of_element(BasicType::Int)
                .and(Some(Action::ArrayCopy))?,
            ("java/lang/System", "nanoTime" | "currentTimeMillis") if schedule::is_on() => {
                Action::Wait
            }
            ("java/lang/Thread", "setCurrentThread") if caller.loader.is_boot() => Action::Mount,
            (UNSAFE, name) if name.ends_with("Fence") => Action::Fence {
                acquires: !name.starts_with("store"),
                releases: !name.starts_with("load"),
            },
            (UNSAFE, name) if member.descriptor.starts_with("(Ljava/lang/Object;J") => {
                let modes = modes_of_unsafe(name);
                let is_for_others = matches!(
                    Origin::of(caller),
                    Origin::Accessor | Origin::Concurrent | Origin::Program
                );
                let matters = modes
                    .iter()
                    .flatten()
                    .any(|mode| is_for_others || *mode != Mode::Plain);
                matters.then_some(Action::Unsafe {
                    modes,
                    is_reference: name.contains("Reference"),
                })?
            }
            _ => return None,
        },
    )
}

impl Probe for Site {
    fn wants_result(&self) -> bool {
        self.wants_result
    }

    fn before(&self, cx: &mut Thread, operands: Arguments<'_>, field: Option<&'static Field>) {
        if let (Action::Field { is_write, meaning }, Some(field)) = (&self.action, field) {
            let find = || {
                Some((
                    self.origin.mode_of_field(field, *is_write)?,
                    Variable::index_of(field),
                ))
            };
            let Some((mode, index)) = *meaning.get_or_init(find) else {
                return;
            };
            if matches!(mode, Mode::Plain | Mode::Volatile) {
                schedule::step(cx, self.origin);
            }
            let holder = if field.is_static() {
                cx.object_in(field.class().mirror_root())
            } else {
                operands.object(cx, 0)
            };
            let Some(holder) = holder else { return };
            if mode == Mode::Owner {
                races::note_owner(cx, holder, operands.object(cx, 1).is_some());
            } else if counts(cx) {
                let variable = Variable {
                    holder,
                    field: Some(field),
                    index,
                };
                actor::with(|actor| self.access(cx, actor, variable, mode, *is_write));
            }
        } else if let Action::Mount = self.action {
            if let Some(thread) = operands.object(cx, 1) {
                actor::switch_to(cx, thread);
            }
        } else {
            schedule::step(cx, self.origin);
            if counts(cx) {
                actor::with(|actor| self.act(cx, actor, operands));
            }
        }
    }
}

impl Site {
    /// Gives up on a bytecode that is going to throw.
    fn act(&self, cx: &Thread, actor: &mut Actor, operands: Arguments<'_>) -> Option<()> {
        let number = |slot| usize::try_from(operands.get::<i32>(slot)).ok();
        let elements = |slot, count: usize| {
            let (holder, index) = (operands.object(cx, slot)?, number(slot + 1)?);
            let is_within = holder.class().is_array() && index + count <= holder.length();
            is_within.then_some(Variable {
                holder,
                field: None,
                index,
            })
        };
        match self.action {
            Action::Element { is_write, mode } => {
                self.access(cx, actor, elements(0, 1)?, mode, is_write)
            }
            Action::ArrayCopy => {
                let count = number(4)?;
                let (source, target) = (elements(0, count)?, elements(2, count)?);
                races::check(cx, actor, self.origin, source, count, false);
                races::check(cx, actor, self.origin, target, count, true);
                schedule::forget(target.holder);
            }
            Action::Unsafe {
                modes,
                is_reference,
            } => {
                let (holder, offset) = (operands.object(cx, 1), operands.get::<i64>(2) as usize);
                for (mode, is_write) in modes.into_iter().zip([false, true]) {
                    let Some(mode) = mode else { continue };
                    let variable = holder
                        .filter(|_| mode != Mode::Volatile)
                        .and_then(|holder| Variable::at(holder, offset));
                    match (variable.filter(|_| self.origin != Origin::Concurrent), mode) {
                        (Some(variable), Mode::Plain) => {
                            races::check(cx, actor, Origin::Accessor, variable, 1, is_write)
                        }
                        (None, _) if is_reference => {
                            synchronize(actor, holder, offset, Mode::Volatile, is_write)
                        }
                        (_, Mode::Plain) => {}
                        _ => synchronize(actor, holder, offset, mode, is_write),
                    }
                }
                schedule::forget(holder.filter(|_| modes[1].is_some())?);
            }
            Action::Fence { acquires, releases } => {
                if acquires {
                    actor.clock.join(&actor.until_acquire_fence);
                }
                if releases {
                    actor.at_release_fence = Some(actor.publish().clone());
                }
            }
            Action::Field { .. } | Action::Mount | Action::Wait => {}
        }
        Some(())
    }

    #[inline]
    fn access(
        &self,
        cx: &Thread,
        actor: &mut Actor,
        variable: Variable<'_>,
        mode: Mode,
        is_write: bool,
    ) {
        let holder = variable.holder;
        if self.origin == Origin::Program
            && variable.field.is_some_and(Field::is_static)
            && let Some(mirror) =
                shadow::find(holder).filter(|mirror| !actor.clock.knows(mirror.frozen.get()))
        {
            actor.acquire(mirror, INITIALIZATION);
        }
        match mode {
            Mode::Plain => {
                races::check(cx, actor, self.origin, variable, 1, is_write);
                if !is_write {
                    follow_finals(cx, actor, variable, false);
                }
                schedule::access(cx, actor, self.origin, variable, is_write);
            }
            Mode::Final if is_write => shadow::of(holder)
                .constructed
                .set(actor.epoch().unwrap_or_default()),
            Mode::Final => follow_finals(cx, actor, variable, true),
            Mode::Start => actor.release(shadow::of(holder), START),
            _ => synchronize(actor, Some(holder), variable.offset(), mode, is_write),
        }
    }
}

fn synchronize(
    actor: &mut Actor,
    holder: Option<Object<'_>>,
    variable: usize,
    mode: Mode,
    is_write: bool,
) {
    let shadow = holder.map_or_else(|| Arc::clone(&shadow::OUTSIDE), shadow::shared);
    match (mode, is_write) {
        (_, false) => {
            actor.pending = Some(Pending {
                shadow,
                variable,
                is_opaque: mode == Mode::Opaque,
            })
        }
        (Mode::Opaque, _) => {
            if let Some(clock) = &actor.at_release_fence {
                shadow.release(variable, clock);
            }
        }
        _ => actor.release(&shadow, variable),
    }
}

/// JLS 17.5: what is reached through a final field is as up to date as that field, even after a race.
#[inline]
fn follow_finals(cx: &Thread, actor: &Actor, variable: Variable<'_>, is_final: bool) {
    let Some(holder) = shadow::find(variable.holder) else {
        return;
    };
    let epochs = [
        is_final.then(|| holder.constructed.get()),
        Some(holder.frozen.get()),
    ];
    if let Some(epoch) = epochs
        .into_iter()
        .flatten()
        .find(|epoch| !actor.clock.knows(*epoch))
        && let runtime::Value::Reference(Some(target)) = variable.value(cx)
    {
        shadow::of(cx.get(target)).frozen.set(epoch);
    }
}
