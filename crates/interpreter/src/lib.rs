//! The interpreter of minijvm: frames, translation and handlers.

/// How methods are translated.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Mode {
    /// One instruction per bytecode.
    Plain,
    /// Operands folded, and hot methods translated again with inlining and superinstructions.
    #[default]
    Fused,
}
