//! The threaded back end: turns a [`Listing`](crate::ir::Listing) into instructions, and runs them.
//!
//! - [`encode`] lays the instructions out as a [`Translation`].
//! - [`machine`] runs them, and [`handlers`] has what each one does.
//! - [`activation`] is a frame in memory, and [`frame_map`] finds the references in one.
//! - [`unwind`] throws exceptions, and [`entry`] is the way in from Rust.
//! - [`continuation`] moves frames to the heap and back, for virtual threads.
//! - [`deoptimize`], [`replace`] and [`native`] matter only once code is optimized.
//!
//! This is the unsafe part of the interpreter. Its invariant is that every listing comes from
//! verified bytecode, through this crate's own passes. So operands name slots of the current frame,
//! slots hold what the instruction expects, and references are null or current. Whatever
//! dereferences an address on the strength of that is private to this module.

mod activation;
#[cfg(feature = "census")]
mod census;
mod continuation;
mod debugging;
mod deoptimize;
mod encode;
mod engine;
mod entry;
mod frame_map;
mod handlers;
mod machine;
pub mod native;
mod replace;
mod stack_fold;
mod translation;
mod unwind;
mod views;

pub use self::debugging::{can_pop_frame, pop_frame, set_local};
pub use self::encode::{Masks, Optimization, Style, encode, encode_optimized, read_profile};
pub use self::stack_fold::{Position, fold_stack};
pub use self::translation::{Tier, Translation};
pub use self::views::{FrameView, SlotView, Step, frame_views, frozen_views};
