//! What the collectors ask of the VM.

use crate::layout::{Ref, ReferenceCell};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Collection {
    Young,
    Full,
}

/// The VM's references into the heap. Objects are in flux during these calls, so the VM must not read them.
pub trait Roots {
    /// Visits each root slot exactly once; it may hold null. A full collection calls this to mark, and
    /// again after [`retain`](Self::retain) to update; that second call also covers the roots that
    /// [`dependent`](Self::dependent) revealed. The verifier calls it between collections too.
    fn strong(&mut self, collection: Collection, visit: &mut dyn FnMut(&ReferenceCell));

    /// Adds to `found` the roots of the class loaders whose holders are among `marked`: the objects that
    /// [may be holders](crate::Shape::may_be_holder) and have been marked since the last call. Only full
    /// collections call this, after each marking step, until it finds nothing.
    fn dependent(&mut self, marked: &[Ref], found: &mut Vec<Ref>);

    /// Maps each entry of the VM's weak tables through `forward`, which gives `None` for a dead object.
    /// Called once per collection, when liveness is final and new addresses are known.
    fn retain(&mut self, collection: Collection, forward: &dyn Fn(Ref) -> Option<Ref>);

    /// The last call of a collection. After a full one, the shapes of dead objects may be freed.
    fn finished(&mut self, collection: Collection);

    /// For the log: the bytes in the method area, and how many of those are class records.
    fn method_area(&self) -> (usize, usize);
}
