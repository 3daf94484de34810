//! When methods are translated, and into what.
//!
//! ```text
//!                       hot                 hotter
//! first call -> Baseline ---> Optimized ------------> Compiled
//!                  ^              |                       |
//!                  +--------------+-----------------------+  deoptimization
//! ```
//!
//! The plain engine stops at its first translation, which is all that [`first`] is about. In the
//! other engines, counters in the code report to [`policy`], which queues work for the [`worker`]
//! thread. [`assumptions`] gives code up when the program changes under it.

mod assumptions;
mod first;
mod hierarchy;
mod job;
mod policy;
mod table;
mod worker;

pub use self::assumptions::{bodies_replaced, expect_instances, reconsider_observed, successor_of};
pub use self::first::{prepare, translation_of};
pub use self::job::describe_compiled;
pub use self::policy::{Counter, counted, deoptimized};
pub use self::table::classes_unloading;
pub use self::worker::compilation_time;
