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
//! | `layout`, `object`, `cards` | what an object looks like; its memory; the write barrier |
//! | `region`, `old`, `spaces` | where objects lie |
//! | `heap`, `tlab`, `pretouch` | allocation |
//! | `world` | how a collection begins, and reaches objects |
//! | `collect`, `config`, `sizing` | which collection to run, and how large the spaces are |
//! | `young` | the copying collector |
//! | `marking`, `compact`, `bitmap` | the full collector |
//! | `references` | soft, weak, final and phantom references |
//! | `statistics`, `log`, `verify` | looking at the heap |
//! | `machine`, `os` | all that is specific to Linux or x86-64 |
//!
//! Only the modules that own raw memory are `unsafe`. The collectors go through their types.

mod bitmap;
#[expect(unsafe_code)]
mod cards;
mod collect;
mod compact;
mod config;
mod heap;
mod layout;
mod log;
mod machine;
mod marking;
#[expect(unsafe_code)]
mod object;
mod old;
#[expect(unsafe_code)]
mod os;
mod pretouch;
mod references;
#[expect(unsafe_code)]
mod region;
mod roots;
mod sizing;
mod spaces;
mod statistics;
mod tlab;
mod verify;
#[expect(unsafe_code)]
mod world;
mod young;

pub use cards::{write_barrier, write_barrier_range, write_barrier_recipe};
pub use collect::Cause;
pub use config::{Config, HeapError, LARGEST_HEAP, OldGeneration};
pub use heap::Heap;
pub use layout::{
    CLASS_OFFSET, ELEMENTS_OFFSET, HEADER_SIZE, LENGTH_OFFSET, MARK_OFFSET,
    MIRROR_REFERENCES_OFFSET, MIRROR_SIZE_OFFSET, Ref, ReferenceCell, Shape, ShapeKind, Strength,
    array_size, mark,
};
pub use machine::{machine_memory, machine_processors};
pub use object::{for_each_reference, size_of};
pub use os::{Reservation, address_space_limit, physical_memory, processors};
pub use references::ReferenceLayout;
pub use roots::{Collection, Roots};
pub use spaces::Space;
pub use statistics::{CollectorStatistics, Pause, PoolStatistics, Statistics, Usage};
pub use tlab::Tlab;

const KB: usize = 1 << 10;
const MB: usize = 1 << 20;
const GB: usize = 1 << 30;
