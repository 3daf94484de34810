//! Threads: their own memory areas, and how they stop, block and lock.

pub mod blocking;
#[expect(unsafe_code)]
pub mod monitor;
pub mod orders;
#[expect(unsafe_code)]
pub mod safepoint;
pub mod scheduler;
pub mod spare_processor;
pub mod stack;
pub mod status;
#[expect(unsafe_code)]
pub mod thread;
pub mod virtual_thread;
