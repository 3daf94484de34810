//! A set of small numbers, such as those of a graph's values.

use smallvec::SmallVec;

#[derive(Default, Debug)]
pub struct ValueSet(SmallVec<[u64; 4]>);

/// The derived one would copy word by word.
impl Clone for ValueSet {
    fn clone(&self) -> ValueSet {
        ValueSet(SmallVec::from_slice(&self.0))
    }
}

impl ValueSet {
    /// Returns whether it is new.
    pub fn insert(&mut self, number: usize) -> bool {
        if self.0.len() <= number / 64 {
            self.0.resize(number / 64 + 1, 0);
        }
        let is_new = !self.contains(number);
        self.0[number / 64] |= 1 << (number % 64);
        is_new
    }

    pub fn remove(&mut self, number: usize) {
        if let Some(word) = self.0.get_mut(number / 64) {
            *word &= !(1 << (number % 64));
        }
    }

    pub fn contains(&self, number: usize) -> bool {
        let word = self.0.get(number / 64).copied().unwrap_or(0);
        word >> (number % 64) & 1 != 0
    }

    /// Returns whether any was new.
    pub fn insert_all(&mut self, other: &ValueSet) -> bool {
        if self.0.len() < other.0.len() {
            self.0.resize(other.0.len(), 0);
        }
        let mut added = 0;
        for (own, other) in self.0.iter_mut().zip(&other.0) {
            added |= other & !*own;
            *own |= other;
        }
        added != 0
    }

    pub fn remove_all(&mut self, other: &ValueSet) {
        for (own, other) in self.0.iter_mut().zip(&other.0) {
            *own &= !other;
        }
    }

    /// In ascending order.
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.0.iter().enumerate().flat_map(|(index, &word)| {
            let without_lowest = |rest: &u64| Some(rest & rest.wrapping_sub(1));
            std::iter::successors(Some(word), without_lowest)
                .take_while(|rest| *rest != 0)
                .map(move |rest| 64 * index + rest.trailing_zeros() as usize)
        })
    }
}
