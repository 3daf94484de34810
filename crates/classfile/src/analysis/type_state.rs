//! A frame of types instead of values (JVMS 4.10.1.2).
//!
//! Invariants: stack slots above `depth` are `TOP`. A long or double is followed by a `HALF`; in the
//! locals either slot may since have been overwritten, so whoever reads one must look at both.

use super::Budget;
use super::slots::Slots;
use crate::{Kind, Shuffle};

/// What one slot holds: a constant below, or a tag with a payload.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
pub(crate) struct Type(u32);

const UNINITIALIZED: u32 = 1 << 16;
const RETURN_ADDRESS: u32 = 2 << 16;
const OBJECT: u32 = 3 << 16;

impl Type {
    /// Nothing usable.
    pub const TOP: Self = Self(0);
    pub const INT: Self = Self(1);
    pub const LONG: Self = Self(2);
    pub const FLOAT: Self = Self(3);
    pub const DOUBLE: Self = Self(4);
    /// The second slot of a long or double.
    pub const HALF: Self = Self(5);
    pub const NULL: Self = Self(6);
    pub const UNINITIALIZED_THIS: Self = Self(7);
    /// `java.lang.Object`.
    pub const OBJECT: Self = Self::object(0);

    /// The result of the `new` at `pc`, before its constructor has run.
    pub const fn uninitialized(pc: u32) -> Self {
        Self(UNINITIALIZED + pc)
    }

    /// The address pushed by a `jsr` to `subroutine`.
    pub const fn return_address(subroutine: u32) -> Self {
        Self(RETURN_ADDRESS + subroutine)
    }

    /// A class or array type, by its number in the verifier's table of names.
    pub const fn object(number: usize) -> Self {
        Self(OBJECT + number as u32)
    }

    /// The most general type of a kind.
    pub const fn of(kind: Kind) -> Self {
        [
            Self::INT,
            Self::LONG,
            Self::FLOAT,
            Self::DOUBLE,
            Self::OBJECT,
        ][kind as usize]
    }

    pub fn allocated_at(self) -> Option<u32> {
        (UNINITIALIZED..RETURN_ADDRESS)
            .contains(&self.0)
            .then(|| self.0 - UNINITIALIZED)
    }

    pub fn subroutine(self) -> Option<u32> {
        (RETURN_ADDRESS..OBJECT)
            .contains(&self.0)
            .then(|| self.0 - RETURN_ADDRESS)
    }

    pub fn object_number(self) -> Option<usize> {
        self.0.checked_sub(OBJECT).map(|number| number as usize)
    }

    pub fn is_wide(self) -> bool {
        matches!(self, Self::LONG | Self::DOUBLE)
    }

    pub fn kind(self) -> Option<Kind> {
        match self {
            Self::TOP | Self::HALF => None,
            Self(number @ 1..=4) => Some(Kind::ALL[number as usize - 1]),
            _ => self.subroutine().is_none().then_some(Kind::Reference),
        }
    }
}

#[derive(Clone, Default)]
pub(crate) struct TypeState {
    pub locals: Slots<Type>,
    pub stack: Slots<Type>,
    pub depth: usize,
    /// A constructor has yet to call another constructor, on some path to here.
    pub this_uninitialized: bool,
}

impl TypeState {
    #[inline]
    fn push_slot(&mut self, slot: Type) {
        self.stack.set(self.depth, slot);
        self.depth += 1;
    }

    #[inline]
    pub fn push(&mut self, value: Type) {
        self.push_slot(value);
        if value.is_wide() {
            self.push_slot(Type::HALF);
        }
    }

    /// An empty stack yields `TOP`.
    #[inline]
    pub fn pop_slot(&mut self) -> Type {
        self.depth = self.depth.saturating_sub(1);
        let slot = self.stack.get(self.depth);
        self.stack.set(self.depth, Type::TOP);
        slot
    }

    #[inline]
    pub fn discard(&mut self, slots: usize) {
        for _ in 0..slots {
            self.pop_slot();
        }
    }

    /// Returns the index of the next local.
    #[inline]
    pub fn store(&mut self, index: usize, value: Type) -> usize {
        self.locals.set(index, value);
        if value.is_wide() {
            self.locals.set(index + 1, Type::HALF);
        }
        index + 1 + usize::from(value.is_wide())
    }

    /// The value in a local, which is `TOP` if half of it was overwritten.
    #[inline]
    pub fn load(&self, index: usize) -> Type {
        let value = self.locals.get(index);
        if value.is_wide() && self.locals.get(index + 1) != Type::HALF {
            Type::TOP
        } else {
            value
        }
    }

    #[inline]
    pub fn shuffle(&mut self, shuffle: Shuffle) {
        let (count, pushes) = shuffle.effect();
        let mut popped = [Type::TOP; 4];
        popped[..count]
            .iter_mut()
            .rev()
            .for_each(|slot| *slot = self.pop_slot());
        pushes
            .iter()
            .for_each(|&position| self.push_slot(popped[position]));
    }

    /// Passes every slot in use through `f`.
    pub fn rewrite(&mut self, budget: &Budget, f: impl Fn(Type) -> Type) {
        self.locals.update(budget, &f);
        self.stack.update(budget, &f);
    }

    /// The frame that an exception handler starts from, before the exception is pushed.
    pub fn without_stack(&self) -> Self {
        Self {
            locals: self.locals.clone(),
            this_uninitialized: self.this_uninitialized,
            ..Self::default()
        }
    }
}
