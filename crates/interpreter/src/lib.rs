//! The interpreter: translates each method's bytecode when it is first called, and runs it on frames.
//!
//! The plain engine is these, best read in this order:
//!
//! | module | job |
//! |---|---|
//! | [`frame`] | frames: the local variable table, the operand stack, the return address |
//! | [`ir`] | instructions with named operands |
//! | [`lower`] | from bytecode to those |
//! | [`link`] | dynamic linking: from the runtime constant pool to fields, classes and methods |
//! | `threaded` | lays the instructions out and runs them; exceptions; virtual threads |
//!
//! The fused engine adds [`optimize`], from IR to better IR, and `tiers`, which decides when. A
//! [compiler](native::Compiler) may add machine code. Tools attach through `hooks`.
//!
//! Each module uses only those above it, except that running code calls back into `tiers` and `hooks`.

mod dump;
pub mod frame;
mod hooks;
pub mod ir;
pub mod link;
pub mod lower;
pub mod optimize;
#[expect(unsafe_code)]
mod threaded;
mod tiers;

use std::sync::OnceLock;

pub use dump::{Stage, listing};
pub use hooks::{OBSERVERS, Observer, PROBES_ARMED, Probe, WATCHER, Watcher};
pub use threaded::{
    FrameView, Position, SlotView, Step, can_pop_frame, fold_stack, frame_views, frozen_views,
    native, pop_frame, set_local,
};
pub use tiers::{bodies_replaced, compilation_time, reconsider_observed};

/// How methods run.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Mode {
    /// One instruction per bytecode.
    Plain,
    /// Operands folded, and hot methods translated again with inlining and superinstructions.
    Fused,
    /// The same, and the hottest compiled to machine code.
    #[default]
    Compiled,
}

/// When hot code is optimized.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tiering {
    /// After about so many calls a method is compiled, without being optimized for the interpreter
    /// first. With 1 that is at its first call, and so without a profile.
    pub threshold: Option<u32>,
    /// Whether a thread that makes code hot waits for the better code.
    pub waits: bool,
    /// For tests: optimized code deoptimizes at about one in so many of the places where it could.
    pub forced_exits: Option<u32>,
    /// Whether a line is printed for each optimization and for each that is given up.
    pub prints: bool,
}

#[derive(Default)]
pub struct Settings {
    pub mode: Mode,
    pub tiering: Tiering,
    /// Without one, [`Mode::Compiled`] is the same as [`Mode::Fused`].
    pub compiler: Option<Box<dyn native::Compiler>>,
}

static SETTINGS: OnceLock<Settings> = OnceLock::new();

fn settings() -> &'static Settings {
    SETTINGS.get_or_init(Settings::default)
}

/// The [`runtime::Engine`]. Like the VM, there is one per process.
pub struct Interpreter(());

impl Interpreter {
    pub fn new(settings: Settings) -> Interpreter {
        SETTINGS.get_or_init(|| settings);
        Interpreter(())
    }
}
