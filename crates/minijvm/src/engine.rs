//! Chooses the engine. This is the one place that knows whether the compiler was built in.

use interpreter::{Mode, Settings};

use crate::options::Options;

impl Options {
    /// The engine that really runs.
    pub fn mode(&self) -> Mode {
        match self.engine {
            Mode::Compiled if self.only_interprets || !cfg!(feature = "compiler") => Mode::Fused,
            chosen => chosen,
        }
    }

    pub fn engine_settings(&self) -> Settings {
        Settings {
            mode: self.mode(),
            tiering: self.tiering,
            #[cfg(feature = "compiler")]
            compiler: Some(Box::new(compiler::Cranelift::new(self.code_cache))),
            #[cfg(not(feature = "compiler"))]
            compiler: None,
        }
    }
}
