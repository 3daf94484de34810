//! Objects as agents see them.
//!
//! | module | job |
//! |---|---|
//! | `tags` | numbers that an agent attaches to objects, and the event when such an object dies |
//! | `graph` | the references that an object or the roots hold, as Java would describe them |
//! | `walk` | shows an agent every object, or every reachable one |

#[expect(unsafe_code)]
mod graph;
pub(crate) mod tags;
#[expect(unsafe_code)]
pub(crate) mod walk;

use runtime::Handle;
pub(crate) use tags::{Tags, is_service, move_tags, report_freed};

use crate::boundary::{Call, Out};
use crate::error::Result;

pub(crate) fn collect(cx: &mut Call) -> Result {
    cx.collect(heap::Cause::Explicit);
    Ok(())
}

pub(crate) fn object_size(cx: &mut Call, object: Handle, result: Out<i64>) -> Result {
    result.set(cx.get(object).size() as i64)
}

pub(crate) fn hash_code(cx: &mut Call, object: Handle, result: Out<i32>) -> Result {
    result.set(cx.get(object).identity_hash(cx))
}
