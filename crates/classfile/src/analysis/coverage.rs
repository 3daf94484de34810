//! Which exception handlers cover an instruction, as a segment tree.
//!
//! The ends of the handlers' ranges cut the code into segments, which are the leaves. A handler is
//! filed under the few *groups*, or nodes, that together span its range. An analysis remembers what
//! each group last saw, and so visits thousands of overlapping handlers only when that changes.

use std::ops::Range;

use smallvec::SmallVec;

use crate::Code;

pub(crate) struct Coverage {
    /// Segment `i` ends at `cuts[i]`.
    cuts: Vec<u32>,
    /// Each handler's offset and catch type, in order. Node `i` has the children `2i` and `2i + 1`.
    pub groups: Vec<SmallVec<[(u16, u16); 4]>>,
}

impl Coverage {
    pub fn new(code: &Code) -> Self {
        let mut cuts: Vec<u32> = code
            .handlers()
            .flat_map(|handler| [handler.start, handler.end])
            .collect();
        cuts.sort_unstable();
        cuts.dedup();
        let mut groups = vec![SmallVec::<[_; 4]>::new(); 2 * cuts.len()];
        let leaf_from = |pc| cuts.len() + cuts.partition_point(|&cut| cut <= pc);
        for handler in code.handlers() {
            let entry = (handler.handler as u16, handler.catch_type);
            let (mut low, mut high) = (leaf_from(handler.start), leaf_from(handler.end));
            while low < high {
                if low % 2 == 1 {
                    groups[low].push(entry);
                }
                if high % 2 == 1 {
                    groups[high - 1].push(entry);
                }
                (low, high) = (low.div_ceil(2), high / 2);
            }
        }
        groups.iter_mut().for_each(|group| group.sort_unstable());
        Self { cuts, groups }
    }

    /// The groups that cover `pc`, and the code from there on for which the answer is the same.
    #[inline]
    pub fn at(&self, pc: u32) -> (impl Iterator<Item = usize> + use<'_>, Range<u32>) {
        let segment = self.cuts.partition_point(|&cut| cut <= pc);
        let end = self.cuts.get(segment);
        let leaf = end.map(|_| self.cuts.len() + segment);
        let path = std::iter::successors(leaf, |&node| (node > 1).then_some(node / 2));
        (
            path.filter(|&node| !self.groups[node].is_empty()),
            pc..end.copied().unwrap_or(u32::MAX),
        )
    }
}
