//! Chooses the engine. This is the one place that knows whether the compiler was built in.

use interpreter::{Mode, Settings, Tiering};
use jdk::{Compilation, ExecutionMode};

use crate::options::Options;

#[cfg(feature = "compiler")]
const DEFAULT_CODE_CACHE: usize = compiler::DEFAULT_CAPACITY;
#[cfg(not(feature = "compiler"))]
const DEFAULT_CODE_CACHE: usize = 0;

/// The engine that this executable has for one that is asked for.
pub fn available(engine: Mode) -> Mode {
    if engine == Mode::Compiled && !cfg!(feature = "compiler") {
        Mode::Fused
    } else {
        engine
    }
}

impl Options {
    /// Later flags win, so asking for the compiler by name undoes `-Xint`.
    pub fn choose_engine(&mut self, engine: Mode) {
        self.engine = engine;
        if engine == Mode::Compiled && self.execution == ExecutionMode::Interpreted {
            self.execution = ExecutionMode::Mixed;
        }
    }

    /// The engine that really runs.
    pub fn mode(&self) -> Mode {
        match (self.engine, self.execution) {
            (Mode::Compiled, ExecutionMode::Interpreted) => Mode::Fused,
            (engine, _) => available(engine),
        }
    }

    /// The same in HotSpot's terms.
    pub fn execution_mode(&self) -> ExecutionMode {
        if self.mode() == Mode::Compiled {
            self.execution
        } else {
            ExecutionMode::Interpreted
        }
    }

    fn effective_tiering(&self) -> Tiering {
        let mut tiering = self.tiering;
        if self.execution == ExecutionMode::Compiled {
            tiering.threshold.get_or_insert(1);
            tiering.waits = true;
        }
        tiering
    }

    pub fn engine_settings(&self) -> Settings {
        Settings {
            mode: self.mode(),
            tiering: self.effective_tiering(),
            #[cfg(feature = "compiler")]
            compiler: Some(Box::new(compiler::Cranelift::new(self.code_cache))),
            #[cfg(not(feature = "compiler"))]
            compiler: None,
        }
    }

    /// What the class library is to report of those settings.
    pub fn compilation(&self) -> Compilation {
        let tiering = self.effective_tiering();
        Compilation {
            mode: self.execution_mode(),
            is_waited_for: tiering.waits,
            is_printed: tiering.prints,
            capacity: self.code_cache.unwrap_or(DEFAULT_CODE_CACHE),
            clock: Some(interpreter::compilation_time),
        }
    }
}
