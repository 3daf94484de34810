//! Wires the VM's crates together and runs the program.

use std::process::ExitCode;

use anyhow::{Result, bail};

use crate::java_home::Jdk;
use crate::options::Options;

/// Boots a VM on `jdk` and does what `options.action` asks of it.
pub fn run(options: Options, jdk: Jdk) -> Result<ExitCode> {
    bail!("cannot run {} on JDK {}: no engine is linked", options.main.display(), jdk.version)
}
