//! The `minijvm` command: from a command line to a running VM.
//!
//! [`command_line`] reads the arguments into [`options::Options`], [`java_home`] finds the JDK,
//! [`launch`] works out what to start, and [`run`] wires the other crates together and starts it.
//! `embedding` does the same for a program that loads the `libjvm.so` of a [made home](make_home).

pub mod bench;
mod call;
pub mod command_line;
mod dump_code;
#[expect(unsafe_code)]
mod embedding;
mod engine;
pub mod java_home;
pub mod launch;
pub mod make_home;
pub mod options;
pub mod output;
mod preloading;
pub mod run;
