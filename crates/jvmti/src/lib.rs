//! The JVM Tool Interface (JVMTI): the C functions and events through which *agents* watch and
//! change a running program.
//!
//! The JDK brings the two agents that matter most. `libinstrument` runs a `-javaagent`, and `libjdwp`
//! talks to debuggers. So this one interface gives coverage, mocks, hot swap, `jdb` and `jshell`.
//!
//! ```text
//! IDE ── socket ── libjdwp ──────┐  functions: `table`      ┌── runtime::Listener
//!                                ├────── this crate ────────┼── interpreter::Observer
//! Java agent ── libinstrument ───┘  callbacks: `events`     └── jdk::Extension
//! ```
//!
//! | module | job |
//! |---|---|
//! | `agents` | loads agents, and takes them through the VM's life |
//! | `environment`, `capabilities`, `phase`, `error` | an agent's connection, and what it may do when |
//! | `table`, `boundary` | the function table, and the way between C and Rust |
//! | `events`, `listener` | which events are on, and where they come from |
//! | `classes` | describing, transforming and redefining classes |
//! | `threads` | describing and suspending threads, their stacks and their monitors |
//! | `debugging` | breakpoints, steps, watchpoints, exceptions and variables |
//! | `heap` | tags, and walks of the heap |
//! | `raw_monitor`, `system` | locks for agents; properties, search paths and clocks |
//!
//! The core does not know this crate. Until an agent asks for an environment, nothing here listens.

#[expect(unsafe_code)]
mod agents;
#[expect(unsafe_code)]
mod boundary;
mod capabilities;
mod classes;
mod debugging;
mod environment;
mod error;
mod events;
mod heap;
mod listener;
mod phase;
#[expect(unsafe_code)]
mod raw_monitor;
mod system;
mod table;
mod threads;

pub use agents::{Agent, install, load_into_running_vm};
