//! What a debugger needs: to stop a thread at a bytecode, and to look at and change its frames.
//!
//! | module | job |
//! |---|---|
//! | `points` | breakpoints and watchpoints |
//! | `observed` | which methods the engine must show us, bytecode by bytecode |
//! | `step` | the events before one of those bytecodes |
//! | `exceptions` | the events of a throw |
//! | `frames` | the end of a frame: reporting it, dropping a frame, forcing a return |
//! | `variables`, `values` | reading and writing local variables |

pub(crate) mod exceptions;
pub(crate) mod frames;
mod observed;
pub(crate) mod points;
mod step;
mod values;
pub(crate) mod variables;

pub(crate) use observed::{observe_before_redefining, observe_less_soon, update_observed};
pub(crate) use points::Points;
pub(crate) use step::{Debugger, with_entry_and_exit_events};
