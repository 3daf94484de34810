//! Shortcuts for methods that have bytecode.

use runtime::{Leaf, Method};

pub(crate) fn find(_: &Method) -> Option<Leaf> {
    None
}
