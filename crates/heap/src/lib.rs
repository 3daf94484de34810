//! The generational heap of minijvm: spaces, TLABs and collectors.
//!
//! ```text
//! low addresses                                                       below 32 GiB
//! | old generation             | Eden                | survivor | survivor |
//! ```
//!
//! The heap sees the rest of the VM only through [`Roots`] and each class's [`Shape`].
//!
//! | modules | job |
//! |---|---|
//! | `object`, `cards` | what an object looks like; the write barrier |
//! | `region`, `old`, `spaces` | where objects lie |
//! | `heap`, `tlab` | allocation |
//! | `collect`, `config`, `sizing` | which collection to run, and how large the spaces are |
//! | `young` | the copying collector |
//! | `marking`, `compact`, `bitmap` | the full collector |
//! | `references` | soft, weak, final and phantom references |
//! | `statistics`, `log`, `verify` | looking at the heap |
//! | `os` | all that is specific to Linux or x86-64 |

mod bitmap;
mod cards;
mod collect;
mod compact;
mod config;
mod heap;
mod log;
mod marking;
mod object;
mod old;
mod os;
mod references;
mod region;
mod roots;
mod sizing;
mod spaces;
mod statistics;
mod tlab;
mod verify;
mod young;

pub use cards::{write_barrier, write_barrier_range};
pub use collect::Cause;
pub use config::{Config, GcLog, HeapError, LARGEST_HEAP, OldGeneration};
pub use heap::Heap;
pub use object::{
    CLASS_OFFSET, ELEMENTS_OFFSET, HEADER_SIZE, LENGTH_OFFSET, MARK_OFFSET, MIRROR_REFERENCES_OFFSET,
    MIRROR_SIZE_OFFSET, Ref, Shape, ShapeKind, Slot, Strength, array_size, for_each_reference, mark, size_of,
};
pub use os::{Reservation, machine_memory};
pub use references::ReferenceLayout;
pub use roots::{Collection, Roots};
pub use spaces::Space;
pub use statistics::{CollectorStatistics, Pause, PoolStatistics, Statistics, Usage};
pub use tlab::Tlab;

const KB: usize = 1 << 10;
const MB: usize = 1 << 20;
const GB: usize = 1 << 30;
