//! The probes on bytecodes. Each finds the variables that its bytecode is about to touch, gives the
//! scheduler a chance to switch threads, and hands the rest to [`access`].
//!
//! Invariant: where a switch may happen does not depend on `--races`.

mod access;

use std::sync::OnceLock;

use classfile::{Access, BasicType, Bytecode, InvokeKind, descriptor};
use interpreter::{Probe, Watcher};
use runtime::{Arguments, Class, Field, Location, Object, Thread};

use self::access::{Accessor, UnsafeAccess};
use crate::happens_before::actor::{self, Pending};
use crate::happens_before::counts;
use crate::happens_before::lazy_fields::fills_cache;
use crate::happens_before::policy::{Mode, Origin, is_shared, modes_of_unsafe, share};
use crate::happens_before::variable::Variable;
use crate::schedule::working_memory;
use crate::{program, races, schedule};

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
        is_reference: bool,
    },
    Unsafe(UnsafeAccess),
    Fence {
        acquires: bool,
        releases: bool,
    },
    ArrayCopy,
    Clone,
    /// The program calls what may be the JDK's code, with objects in these slots.
    Call(Vec<usize>),
    /// A call of a native method that may use arrays, with objects in these slots.
    Native(Vec<usize>),
    /// A constructor that sets final references returns.
    Freeze,
    Mount,
    /// A step of a loop, or a look at the clock: time must pass.
    Wait,
}

struct Site {
    location: Location,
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
        let needs_result = |mode| match mode {
            _ if is_write => false,
            Mode::Plain => schedule::is_on() && origin() == Origin::Program,
            _ => matches!(mode, Mode::Ordered | Mode::Volatile),
        };
        let (action, wants_result) = match bytecode {
            Bytecode::GetField(_)
            | Bytecode::GetStatic(_)
            | Bytecode::PutField(_)
            | Bytecode::PutStatic(_) => {
                let mode = match field {
                    Some(field) => origin().mode_of_field(field, is_write)?,
                    None => Mode::Volatile,
                };
                let meaning = OnceLock::new();
                (Action::Field { is_write, meaning }, needs_result(mode))
            }
            Bytecode::ArrayLoad(element) | Bytecode::ArrayStore(element) => {
                let mode = origin().mode_of_element(element)?;
                let action = Action::Element {
                    is_write,
                    mode,
                    is_reference: element == BasicType::Reference,
                };
                (action, needs_result(mode))
            }
            Bytecode::Goto(target)
                if target <= site.pc && schedule::is_on() && origin() == Origin::Program =>
            {
                (Action::Wait, false)
            }
            Bytecode::Return(_)
                if site.method.is_constructor()
                    && origin() == Origin::Program
                    && class.fields().iter().any(is_final_reference) =>
            {
                (Action::Freeze, false)
            }
            Bytecode::Invoke(kind, index)
                if kind != InvokeKind::Dynamic && class.name != UNSAFE =>
            {
                let action = action_of_call(site, kind, index)?;
                let reads = matches!(&action, Action::Unsafe(access) if access.modes[0].is_some());
                (action, reads)
            }
            _ => return None,
        };
        Some(Box::new(Site {
            location: site,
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
                mode,
            }) = actor.pending.take()
            {
                actor.read(&shadow, variable, mode);
                working_memory::note_view(cx, actor, None);
            }
            actor.stale.take().unwrap_or(result)
        })
    }
}

fn is_final_reference(field: &Field) -> bool {
    field.access.contains(Access::FINAL)
        && field.basic_type == BasicType::Reference
        && !field.is_static()
}

fn action_of_call(site: Location, kind: InvokeKind, index: u16) -> Option<Action> {
    let caller: &Class = site.method.class();
    let member = site.pool().member(index);
    let owner = site.pool().class_name(member.class);
    let origin = || Origin::of(caller);
    let is_checked = || matches!(origin(), Origin::Program | Origin::Library);
    match (owner, member.name) {
        ("java/lang/System", "arraycopy") if is_checked() => Some(Action::ArrayCopy),
        ("java/lang/System", "nanoTime" | "currentTimeMillis") if schedule::is_on() => {
            Some(Action::Wait)
        }
        ("java/lang/Thread", "setCurrentThread") if caller.loader.is_boot() => Some(Action::Mount),
        (_, "clone")
            if (owner.starts_with('[')
                || owner == "java/lang/Object" && kind == InvokeKind::Special)
                && is_checked() =>
        {
            Some(Action::Clone)
        }
        (UNSAFE, name) if name.ends_with("Fence") => Some(Action::Fence {
            acquires: !name.starts_with("store"),
            releases: !name.starts_with("load"),
        }),
        (_, name)
            if is_checked() && is_native_on_arrays(caller, owner, name, member.descriptor) =>
        {
            Some(Action::Native(reference_slots(kind, member.descriptor)))
        }
        (UNSAFE, name) if member.descriptor.starts_with("(Ljava/lang/Object;J") => {
            let modes = modes_of_unsafe(name);
            let matters = |mode: &Mode| *mode != Mode::Plain || origin() != Origin::Core;
            if !modes.iter().flatten().any(matters) {
                return None;
            }
            let value = match modes {
                [Some(_), None] => descriptor::return_type(member.descriptor),
                _ => descriptor::parameters(member.descriptor).nth(2)?,
            };
            Some(Action::Unsafe(UnsafeAccess {
                modes,
                value_type: BasicType::of(value),
            }))
        }
        (_, name) if origin() == Origin::Program => {
            let own = caller.declared_method(name, member.descriptor);
            if owner == caller.name && own.is_some() {
                return None;
            }
            let slots = reference_slots(kind, member.descriptor);
            if slots.is_empty() {
                return None;
            }
            Some(Action::Call(slots))
        }
        _ => None,
    }
}

/// Whether the JDK's method reads or writes array elements in native code, where no probe sees it.
fn is_native_on_arrays(
    caller: &'static Class,
    owner: &str,
    name: &str,
    method_descriptor: &str,
) -> bool {
    match owner {
        UNSAFE => matches!(name, "copyMemory" | "copySwapMemory" | "setMemory"),
        "java/lang/reflect/Array" => !matches!(name, "newInstance" | "getLength"),
        // The JDK's natives are private, so the caller declares them.
        _ if owner == caller.name && !program::is_own(caller) => {
            let method = caller.declared_method(name, method_descriptor);
            method.is_some_and(|it| it.is_native()) && method_descriptor.contains('[')
        }
        _ => false,
    }
}

/// The slots of a call's receiver and arguments that hold references.
fn reference_slots(kind: InvokeKind, method_descriptor: &str) -> Vec<usize> {
    let mut next = usize::from(kind.has_receiver());
    let mut slots: Vec<_> = (0..next).collect();
    for parameter in descriptor::parameters(method_descriptor).map(BasicType::of) {
        if parameter == BasicType::Reference {
            slots.push(next);
        }
        next += parameter.slots();
    }
    slots
}

impl Probe for Site {
    fn wants_result(&self) -> bool {
        self.wants_result
    }

    fn before(&self, cx: &mut Thread, operands: Arguments<'_>, field: Option<&'static Field>) {
        match (&self.action, field) {
            (Action::Field { is_write, meaning }, Some(field)) => {
                let find = || self.meaning(field, *is_write);
                if let Some((mode, index)) = *meaning.get_or_init(find) {
                    self.before_field(cx, operands, (field, index), mode, *is_write);
                }
            }
            (Action::Mount, _) => {
                if let Some(thread) = operands.object(cx, 1) {
                    actor::switch_to(cx, thread);
                }
            }
            (Action::Call(slots), _) => {
                if counts(cx) {
                    let objects = slots.iter().filter_map(|slot| operands.object(cx, *slot));
                    objects.for_each(share);
                }
            }
            (Action::Native(slots), _) => self.with_accessor(cx, |accessor| {
                for object in slots.iter().filter_map(|slot| operands.object(cx, *slot)) {
                    if object.class().is_array() && !self.is_internal(Some(object)) {
                        races::note_native_use(accessor.actor, object);
                    }
                }
            }),
            (Action::Freeze, _) => {
                let class = self.location.method.class();
                self.with_accessor(cx, |accessor| accessor.freeze(class));
            }
            _ => {
                if self.concerns_program(cx, operands) {
                    schedule::step(cx, self.origin);
                    self.with_accessor(cx, |accessor| _ = self.act(accessor, operands));
                }
            }
        }
    }
}

impl Site {
    fn meaning(&self, field: &Field, is_write: bool) -> Option<(Mode, usize)> {
        let mode = self.origin.mode_of_field(field, is_write)?;
        if mode == Mode::Plain && self.origin == Origin::Library && fills_cache(self.location) {
            return None;
        }
        Some((mode, Variable::index_of(field)))
    }

    /// Whether this is the JDK's code at work on an object of its own.
    #[inline]
    fn is_internal(&self, holder: Option<Object<'_>>) -> bool {
        self.origin == Origin::Library && !holder.is_some_and(is_shared)
    }

    fn concerns_program(&self, cx: &Thread, operands: Arguments<'_>) -> bool {
        let concerns = |slot| !self.is_internal(operands.object(cx, slot));
        match &self.action {
            Action::Element { .. } | Action::Clone => concerns(0),
            Action::ArrayCopy => concerns(0) || concerns(2),
            Action::Unsafe(access) if access.modes.contains(&Some(Mode::Plain)) => {
                concerns(1) || operands.object(cx, 1).is_none()
            }
            _ => true,
        }
    }

    #[inline]
    fn with_accessor(&self, cx: &Thread, body: impl FnOnce(&mut Accessor<'_>)) {
        if counts(cx) {
            actor::with(|actor| {
                let origin = self.origin;
                body(&mut Accessor { cx, actor, origin });
                working_memory::note_view(cx, actor, None);
            });
        }
    }

    fn before_field(
        &self,
        cx: &mut Thread,
        operands: Arguments<'_>,
        (field, index): (&'static Field, usize),
        mode: Mode,
        is_write: bool,
    ) {
        let needs_sharing = mode == Mode::Plain || mode == Mode::Final && !is_write;
        if needs_sharing && !field.is_static() && self.is_internal(operands.object(cx, 0)) {
            return;
        }
        if matches!(mode, Mode::Plain | Mode::Ordered | Mode::Volatile) {
            schedule::step(cx, self.origin);
        }
        let holder = if field.is_static() {
            cx.object_in(field.class().mirror_root())
        } else {
            operands.object(cx, 0)
        };
        let Some(holder) = holder else { return };
        let mut stored = None;
        if is_write && field.basic_type == BasicType::Reference {
            stored = operands.object(cx, usize::from(!field.is_static()));
        }
        if mode == Mode::Owner {
            return races::note_owner(cx, holder, stored.is_some());
        }
        let variable = Variable {
            holder,
            field: Some(field),
            index,
        };
        self.with_accessor(cx, |accessor| {
            if is_write {
                accessor.write(variable, mode, stored);
            } else {
                accessor.read(variable, mode);
            }
        });
    }

    /// Gives up on a bytecode that is going to throw.
    fn act(&self, accessor: &mut Accessor<'_>, operands: Arguments<'_>) -> Option<()> {
        let cx = accessor.cx;
        let number = |slot| usize::try_from(operands.get::<i32>(slot)).ok();
        let elements =
            |slot, count| Variable::elements(operands.object(cx, slot)?, number(slot + 1)?, count);
        match self.action {
            Action::Element {
                is_write: false,
                mode,
                ..
            } => accessor.read(elements(0, 1)?, mode),
            Action::Element {
                mode, is_reference, ..
            } => {
                let mut stored = None;
                if is_reference {
                    stored = operands.object(cx, 2);
                }
                accessor.write(elements(0, 1)?, mode, stored);
            }
            Action::ArrayCopy => {
                let count = number(4)?;
                let (source, target) = (elements(0, count)?, elements(2, count)?);
                for (first, is_write) in [(source, false), (target, true)] {
                    if !self.is_internal(Some(first.holder)) {
                        accessor.in_bulk(first, count, is_write);
                    }
                }
            }
            Action::Clone => accessor.read_all(operands.object(cx, 0)?),
            Action::Unsafe(access) => {
                let offset = operands.get::<i64>(2) as usize;
                accessor.through_unsafe(access, operands.object(cx, 1), offset);
            }
            Action::Fence { acquires, releases } => accessor.fence(acquires, releases),
            _ => {}
        }
        Some(())
    }
}
