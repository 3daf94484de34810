//! What Java code can learn about its own stack.

pub(crate) mod callers;
#[expect(unsafe_code)]
mod trace;
mod walk;

pub(crate) use callers::is_plumbing;
use runtime::{Method, NativeFn};
pub(crate) use trace::{keep_loaded, stack_trace_elements};

pub(crate) fn find(method: &Method) -> Option<NativeFn> {
    [callers::find, trace::find, walk::find]
        .iter()
        .find_map(|find| find(method))
}
