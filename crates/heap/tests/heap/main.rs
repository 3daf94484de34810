//! Tests of the heap through its public interface, driven by a mock VM.

#![expect(unsafe_code)]

mod collectors;
mod model;
mod sizes;
mod vm;

const KB: usize = 1 << 10;
const MB: usize = 1 << 20;
