//! The `minijvm` command.

fn main() {}
