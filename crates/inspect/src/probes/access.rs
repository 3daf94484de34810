//! What a read, a write or a fence means to the order of actions, the race detector and working memory.
//!
//! | mode | a write passes on | a read takes that in |
//! |---|---|---|
//! | plain, opaque | the clock at the thread's last release fence | at the thread's next acquire fence |
//! | release, acquire, volatile | the thread's clock | at once |
//!
//! Full fences and volatile writes also lie in one order, in which each fence sees all that came
//! before it. What travels by that order or by plain accesses is visible, but does not *happen before*.

use std::sync::{Arc, LazyLock};

use classfile::{Access, BasicType};
use parking_lot::Mutex;
use runtime::{Class, Field, Object, Thread};

use crate::happens_before::actor::{Actor, Pending};
use crate::happens_before::clock::Clock;
use crate::happens_before::policy::{Mode, Origin, is_shared, share};
use crate::happens_before::shadow::{self, INITIALIZATION, START};
use crate::happens_before::variable::Variable;
use crate::schedule::memory;
use crate::{datum, races, schedule};

/// Constructors that throw never freeze their objects, which must not pile up.
const MOST_UNFINISHED: usize = 256;

/// All that has been done before a full fence or a volatile write.
static TOTAL_ORDER: LazyLock<Mutex<Clock>> = LazyLock::new(Mutex::default);

#[derive(Clone, Copy)]
pub struct UnsafeAccess {
    /// Of its read and of its write.
    pub modes: [Option<Mode>; 2],
    pub value_type: BasicType,
}

/// A thread, running code of some origin.
pub struct Accessor<'a> {
    pub cx: &'a Thread,
    pub actor: &'a mut Actor,
    pub origin: Origin,
}

impl Accessor<'_> {
    #[inline]
    pub fn read(&mut self, variable: Variable<'_>, mode: Mode) {
        self.come_after_initializer(variable);
        if mode == Mode::Plain {
            races::check(self.cx, self.actor, self.origin, variable, 1, false);
        }
        let mut stale = None;
        if mode != Mode::Final {
            if matches!(self.origin, Origin::Program | Origin::Accessor) {
                stale = memory::read(self.cx, self.actor, variable, mode);
            }
            match stale {
                Some(value) => self.actor.stale = Some(value.to_slot(self.cx)),
                None => self.take_in(Some(variable.holder), variable.offset(), mode),
            }
        }
        if matches!(mode, Mode::Plain | Mode::Final)
            && variable.basic_type() == BasicType::Reference
            && let Some(target) = stale.unwrap_or_else(|| variable.value(self.cx)).reference()
        {
            let target = self.cx.get(target);
            self.follow_finals(variable.holder, target, mode == Mode::Final);
            if self.origin == Origin::Library {
                share(target);
            }
        }
    }

    /// `stored` is the value, if that is an object.
    #[inline]
    pub fn write(&mut self, variable: Variable<'_>, mode: Mode, stored: Option<Object<'_>>) {
        self.come_after_initializer(variable);
        match mode {
            Mode::Final => return self.set_final(variable),
            Mode::Start => return self.actor.release(shadow::of(variable.holder), START),
            Mode::Plain => races::check(self.cx, self.actor, self.origin, variable, 1, true),
            _ => {}
        }
        if matches!(self.origin, Origin::Program | Origin::Accessor) {
            memory::write(self.cx, self.actor, variable, stored);
        } else {
            memory::forget(variable, 1);
        }
        self.pass_on(Some(variable.holder), variable.offset(), mode);
        if (self.origin, mode) == (Origin::Library, Mode::Plain)
            && let Some(stored) = stored
        {
            share(stored);
        }
    }

    /// A plain access to `count` variables that is never stale.
    pub fn in_bulk(&mut self, first: Variable<'_>, count: usize, is_write: bool) {
        races::check(self.cx, self.actor, self.origin, first, count, is_write);
        if is_write {
            memory::forget(first, count);
        }
    }

    /// `clone` reads every variable of the original.
    pub fn read_all(&mut self, original: Object<'_>) {
        if let Some(first) = Variable::elements(original, 0, 1) {
            return self.in_bulk(first, original.length(), false);
        }
        for field in datum::instance_fields(original.class()) {
            if !field.access.intersects(Access::FINAL | Access::VOLATILE) {
                self.in_bulk(Variable::of_field(original, field), 1, false);
            }
        }
    }

    /// Without a holder, `offset` is an address outside the heap.
    pub fn through_unsafe(&mut self, access: UnsafeAccess, holder: Option<Object>, offset: usize) {
        let [read, write] = access.modes;
        let is_plain = access.modes.contains(&Some(Mode::Plain));
        if holder.is_none() && is_plain {
            return races::note_outside_heap(self.cx, self.actor);
        }
        let variable = holder
            .filter(|holder| is_shared(*holder))
            .and_then(|holder| Variable::at(holder, offset));
        let is_whole = |variable: &Variable| {
            variable.basic_type() == access.value_type && variable.offset() == offset
        };
        if self.origin != Origin::Concurrent
            && let Some(variable) = variable.filter(is_whole)
        {
            match (read, write) {
                (Some(mode), None) => self.read(variable, mode),
                // An atomic update reads the latest value.
                (Some(mode), Some(_)) => self.take_in(holder, offset, mode),
                (None, _) => {}
            }
            if let Some(mode) = write {
                self.write(variable, mode, None);
            }
            return;
        }
        if let Some(first) = variable {
            let count = access.value_type.size().div_ceil(first.basic_type().size());
            let count = match first.field {
                Some(_) => 1,
                None => count.min(first.holder.length() - first.index),
            };
            if is_plain && self.origin != Origin::Concurrent {
                self.in_bulk(first, count, write.is_some());
            } else if write.is_some() {
                memory::forget(first, count);
            }
        }
        // The JDK hands objects from thread to thread by weak accesses and fences of its own.
        let strengthened = |mode| match mode {
            Mode::Plain | Mode::Opaque if access.value_type == BasicType::Reference => {
                Mode::Ordered
            }
            _ => mode,
        };
        if let Some(mode) = read {
            self.take_in(holder, offset, strengthened(mode));
        }
        if let Some(mode) = write {
            self.pass_on(holder, offset, strengthened(mode));
        }
    }

    pub fn fence(&mut self, acquires: bool, releases: bool) {
        if acquires {
            self.actor.acquire_fence();
        }
        if acquires && releases && schedule::is_on() {
            let order = &mut *TOTAL_ORDER.lock();
            self.actor.view.clock.observe(order);
            order.observe(&self.actor.view.clock);
        }
        if releases {
            self.actor.release_fence();
        }
    }

    /// A constructor of `class` returns, which freezes the final fields that it has set (JLS 17.5.1).
    pub fn freeze(&mut self, class: &Class) {
        let is_own = |(_, word): &mut (_, u32)| *word == class.word();
        if let Some((shadow, _)) = self.actor.unfinished.pop_if(is_own) {
            let epoch = self.actor.epoch().unwrap_or_default();
            let clock = Arc::new(self.actor.view.clock.clone());
            shadow.constructed.set(epoch, Some(clock));
            self.actor.close_epoch();
        }
    }

    fn set_final(&mut self, variable: Variable<'_>) {
        let Some(field) = variable.field.filter(|field| !field.is_static()) else {
            return;
        };
        // A thread that has made no checked access has nothing to freeze, and need not take a lane.
        if self.origin != Origin::Program && self.actor.view.first_epoch.is_none() {
            return;
        }
        let shadow = shadow::shared(variable.holder);
        let epoch = self.actor.epoch().unwrap_or_default();
        shadow.constructed.set(epoch, None);
        if self.origin != Origin::Program {
            return;
        }
        let (unfinished, word) = (&mut self.actor.unfinished, field.class().word());
        unfinished.pop_if(|(last, last_word)| Arc::ptr_eq(last, &shadow) && *last_word == word);
        if unfinished.len() == MOST_UNFINISHED {
            unfinished.remove(0);
        }
        unfinished.push((shadow, word));
    }

    /// JLS 17.5: what is reached through a final field is as up to date as that field, even after a race.
    #[inline]
    fn follow_finals(&self, holder: Object<'_>, target: Object<'_>, is_final: bool) {
        let Some(holder) = shadow::find(holder) else {
            return;
        };
        let clock = &self.actor.view.clock;
        if is_final && !clock.knows(holder.constructed.epoch()) {
            shadow::of(target).frozen.copy_from(&holder.constructed);
        } else if !clock.knows(holder.frozen.epoch()) {
            shadow::of(target).frozen.copy_from(&holder.frozen);
        }
    }

    /// Using a static field comes after the initialisation of its class (JLS 12.4.2).
    #[inline]
    fn come_after_initializer(&mut self, variable: Variable<'_>) {
        if matches!(self.origin, Origin::Program | Origin::Accessor)
            && variable.field.is_some_and(Field::is_static)
            && let Some(mirror) = shadow::find(variable.holder)
            && !self.actor.view.clock.knows(mirror.frozen.epoch())
        {
            self.actor.acquire(mirror, INITIALIZATION);
        }
    }

    /// The reading half of the table above.
    #[inline]
    fn take_in(&mut self, holder: Option<Object<'_>>, offset: usize, mode: Mode) {
        if mode != Mode::Plain {
            self.actor.pending = Some(Pending {
                shadow: holder.map_or_else(|| Arc::clone(&shadow::OUTSIDE), shadow::shared),
                variable: offset,
                mode,
            });
        } else if schedule::is_on()
            && let Some(shadow) = holder.and_then(shadow::find)
        {
            self.actor.read(shadow, offset, mode);
        }
    }

    /// The writing half.
    #[inline]
    fn pass_on(&mut self, holder: Option<Object<'_>>, offset: usize, mode: Mode) {
        let shadow = || holder.map_or(&**shadow::OUTSIDE, shadow::of);
        match (mode, &self.actor.at_release_fence) {
            (Mode::Plain, Some(fence)) if schedule::is_on() => {
                let clocks = &mut shadow().notes.lock().clocks;
                clocks.entry(offset).or_default().observe(fence);
            }
            (Mode::Opaque, Some(fence)) => shadow().release(offset, fence),
            (Mode::Plain | Mode::Opaque, _) => {}
            _ => self.actor.release(shadow(), offset),
        }
        if mode == Mode::Volatile && schedule::is_on() {
            TOTAL_ORDER.lock().observe(&self.actor.view.clock);
        }
    }
}
