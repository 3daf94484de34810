//! Threads: their own memory areas, and how they stop, block and lock.

pub mod blocking;
pub mod monitor;
pub mod safepoint;
pub mod scheduler;
pub mod stack;
pub mod status;
pub mod thread;
pub mod virtual_thread;
