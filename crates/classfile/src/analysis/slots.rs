//! An array of 65,536 slots that is cheap to copy and to compare with a near copy.
//!
//! An analysis keeps a frame for each of thousands of blocks, and a frame may have 65,535 locals.
//! So all but the first few slots live in a tree whose unchanged branches are shared between copies.
//! An ordinary method uses only the first few, and never allocates.

use std::convert::Infallible;
use std::sync::Arc;

use super::Budget;

const BITS: u32 = 4;
const WIDTH: usize = 1 << BITS;
const ROOT_SHIFT: u32 = u16::BITS - BITS;

#[derive(Clone, Default)]
pub(crate) struct Slots<T> {
    first: [T; WIDTH],
    rest: Node<T>,
}

#[derive(Clone, Default)]
enum Node<T> {
    /// Every slot below has the default value.
    #[default]
    Blank,
    Leaf(Arc<[T; WIDTH]>),
    Branch(Arc<[Node<T>; WIDTH]>),
}

impl<T: Copy + Eq + Default> Slots<T> {
    #[inline]
    pub fn get(&self, index: usize) -> T {
        if index < WIDTH {
            self.first[index]
        } else {
            self.rest.get(index, ROOT_SHIFT)
        }
    }

    #[inline]
    pub fn set(&mut self, index: usize, value: T) {
        if index < WIDTH {
            self.first[index] = value;
        } else {
            self.set_shared(index, value);
        }
    }

    #[cold]
    fn set_shared(&mut self, index: usize, value: T) {
        if self.get(index) != value {
            self.rest.set(index, ROOT_SHIFT, value);
        }
    }

    /// Replaces each slot that differs from `other`'s with `f(index, mine, theirs)`, in order. Tells
    /// whether any changed.
    #[inline]
    pub fn try_merge<E>(
        &mut self,
        other: &Self,
        budget: &Budget,
        mut f: impl FnMut(usize, T, T) -> Result<T, E>,
    ) -> Result<bool, E> {
        let changed = merge_leaves(&mut self.first, &other.first, 0, budget, &mut f)?;
        if self.rest.is_shared_with(&other.rest) {
            return Ok(changed);
        }
        let merged = self
            .rest
            .merged(&other.rest, (0, ROOT_SHIFT), budget, &mut f)?;
        Ok(merged.map(|rest| self.rest = rest).is_some() || changed)
    }

    pub fn merge(
        &mut self,
        other: &Self,
        budget: &Budget,
        mut f: impl FnMut(usize, T, T) -> T,
    ) -> bool {
        let infallible = |index, mine, theirs| Ok::<_, Infallible>(f(index, mine, theirs));
        let Ok(changed) = self.try_merge(other, budget, infallible);
        changed
    }

    /// Calls `f(index, mine, theirs)` wherever the two differ, in order.
    #[inline]
    pub fn differences<E>(
        &self,
        other: &Self,
        budget: &Budget,
        mut f: impl FnMut(usize, T, T) -> Result<(), E>,
    ) -> Result<(), E> {
        let keep = |index, mine, theirs| f(index, mine, theirs).map(|()| mine);
        self.clone().try_merge(other, budget, keep).map(drop)
    }

    /// Rewrites the slots that do not have the default value.
    pub fn update(&mut self, budget: &Budget, mut f: impl FnMut(T) -> T) {
        self.merge(&Self::default(), budget, |_, value, _| f(value));
    }

    /// Visits the slots that do not have the default value.
    pub fn for_each(&self, mut f: impl FnMut(usize, T)) {
        self.clone()
            .merge(&Self::default(), &Budget::unlimited(), |index, value, _| {
                f(index, value);
                value
            });
    }
}

#[inline]
fn merge_leaves<T: Copy + Eq, E>(
    mine: &mut [T; WIDTH],
    theirs: &[T; WIDTH],
    base: usize,
    budget: &Budget,
    f: &mut impl FnMut(usize, T, T) -> Result<T, E>,
) -> Result<bool, E> {
    // Comparing all the slots first takes a few vector instructions.
    let mut different =
        (0..WIDTH).fold(0u32, |bits, i| bits | u32::from(mine[i] != theirs[i]) << i);
    budget.spend(WIDTH + 2 * different.count_ones() as usize);
    let mut changed = false;
    while different != 0 {
        let i = different.trailing_zeros() as usize % WIDTH;
        let merged = f(base + i, mine[i], theirs[i])?;
        changed |= std::mem::replace(&mut mine[i], merged) != merged;
        different &= different - 1;
    }
    Ok(changed)
}

impl<T: Copy + Eq + Default> Node<T> {
    fn get(&self, index: usize, shift: u32) -> T {
        match self {
            Self::Blank => T::default(),
            Self::Leaf(values) => values[index % WIDTH],
            Self::Branch(children) => children[(index >> shift) % WIDTH].get(index, shift - BITS),
        }
    }

    fn set(&mut self, index: usize, shift: u32, value: T) {
        match self {
            Self::Blank => {
                *self = if shift == 0 {
                    Self::Leaf(Arc::default())
                } else {
                    Self::Branch(Arc::default())
                };
                self.set(index, shift, value);
            }
            Self::Leaf(values) => Arc::make_mut(values)[index % WIDTH] = value,
            Self::Branch(children) => {
                Arc::make_mut(children)[(index >> shift) % WIDTH].set(index, shift - BITS, value);
            }
        }
    }

    fn child(&self, position: usize) -> &Self {
        if let Self::Branch(children) = self {
            &children[position]
        } else {
            self
        }
    }

    fn values(&self) -> [T; WIDTH] {
        if let Self::Leaf(values) = self {
            **values
        } else {
            Default::default()
        }
    }

    #[inline]
    fn is_shared_with(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Blank, Self::Blank) => true,
            (Self::Leaf(a), Self::Leaf(b)) => Arc::ptr_eq(a, b),
            (Self::Branch(a), Self::Branch(b)) => Arc::ptr_eq(a, b),
            _ => false,
        }
    }

    /// The node that [`Slots::try_merge`] leaves in place of this one, whose first slot is `base`, if
    /// it is a different one.
    fn merged<E>(
        &self,
        other: &Self,
        (base, shift): (usize, u32),
        budget: &Budget,
        f: &mut impl FnMut(usize, T, T) -> Result<T, E>,
    ) -> Result<Option<Self>, E> {
        if shift == 0 {
            let (mut values, theirs) = (self.values(), other.values());
            let changed = merge_leaves(&mut values, &theirs, base, budget, f)?;
            let fresh = || Self::Leaf(allocate(values, budget));
            return Ok(changed.then(|| {
                if values == theirs {
                    other.clone()
                } else {
                    fresh()
                }
            }));
        }
        budget.spend(WIDTH);
        let mut children: Option<[Self; WIDTH]> = None;
        for i in (0..WIDTH).filter(|&i| !self.child(i).is_shared_with(other.child(i))) {
            let place = (base + (i << shift), shift - BITS);
            if let Some(child) = self.child(i).merged(other.child(i), place, budget, f)? {
                children.get_or_insert_with(|| std::array::from_fn(|i| self.child(i).clone()))[i] =
                    child;
            }
        }
        Ok(children.map(|children| Self::Branch(allocate(children, budget))))
    }
}

fn allocate<N>(node: N, budget: &Budget) -> Arc<N> {
    budget.allocate(size_of::<N>());
    Arc::new(node)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn copies_behave_as_separate_arrays() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut versions = vec![(Slots::<u8>::default(), BTreeMap::new())];
        for _ in 0..500 {
            let (mut slots, mut model) = versions[random.usize(..versions.len())].clone();
            for _ in 0..5 {
                let (index, value) = (random.usize(..65536) >> random.u32(..14), random.u8(..3));
                slots.set(index, value);
                model.insert(index, value);
            }
            let (other, other_model) = &versions[random.usize(..versions.len())];
            let mut joined = slots.clone();
            let changed = joined.merge(other, &Budget::full(), |_, a, b| a.max(b));
            let mut expected = model.clone();
            for (&index, &value) in other_model {
                expected.insert(index, value.max(slots.get(index)));
            }
            assert_eq!(
                changed,
                expected
                    .iter()
                    .any(|(&index, &value)| slots.get(index) != value)
            );
            expected.retain(|_, value| *value != 0);
            let mut found = Vec::new();
            joined.for_each(|index, value| found.push((index, value)));
            assert_eq!(found, Vec::from_iter(expected));
            versions.push((slots, model));
        }
        for (slots, model) in versions {
            assert!(
                model
                    .iter()
                    .all(|(&index, &value)| slots.get(index) == value)
            );
        }
    }
}
