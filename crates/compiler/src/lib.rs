//! The compiler: turns the interpreter's optimized graphs into machine code, with Cranelift.
//!
//! Everything that takes knowledge of Java has been done by then, in `interpreter::optimize`. What is
//! left is to say each instruction in Cranelift's terms (`emit`), and to find room for the result
//! (`code_cache`). The rules that the code must keep are in [`interpreter::native`].
//!
//! Nothing else knows this crate but the launcher. Without it, minijvm only interprets.

#[expect(unsafe_code)]
mod code_cache;
mod emit;

use std::sync::OnceLock;

use cranelift_codegen::Context;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use interpreter::ir::{Graph, Instruction, Statement};
use interpreter::native::{Compiler, MachineCode, Unit};
use parking_lot::Mutex;

use self::code_cache::CodeCache;

/// The default of `-XX:ReservedCodeCacheSize`.
pub const DEFAULT_CAPACITY: usize = 240 << 20;

pub struct Cranelift {
    capacity: usize,
    /// Made for the first method, so that a short run pays nothing. `None` if the system refuses
    /// executable memory, or Cranelift does not know the processor.
    parts: OnceLock<Option<Parts>>,
}

struct Parts {
    /// The processor, without Cranelift's own optimizer and with it.
    quick: OwnedTargetIsa,
    thorough: OwnedTargetIsa,
    /// Keeps its buffers from one method to the next.
    context: Mutex<Context>,
    cache: &'static CodeCache,
}

impl Cranelift {
    /// `capacity` limits the bytes of machine code.
    pub fn new(capacity: Option<usize>) -> Cranelift {
        Cranelift {
            capacity: capacity.unwrap_or(DEFAULT_CAPACITY),
            parts: OnceLock::new(),
        }
    }

    fn parts(&self) -> Option<&Parts> {
        let make = || {
            let cache = CodeCache::new(self.capacity)
                .inspect_err(|error| log::debug!("no code cache: {error}"));
            Some(Parts {
                quick: host("none")?,
                thorough: host("speed")?,
                context: Mutex::new(Context::new()),
                cache: Box::leak(Box::new(cache.ok()?)),
            })
        };
        self.parts.get_or_init(make).as_ref()
    }
}

fn host(opt_level: &str) -> Option<OwnedTargetIsa> {
    let verifies = if cfg!(debug_assertions) {
        "true"
    } else {
        "false"
    };
    let mut flags = settings::builder();
    for (name, value) in [
        ("opt_level", opt_level),
        ("enable_verifier", verifies),
        ("unwind_info", "false"),
    ] {
        flags.set(name, value).expect("a setting of Cranelift's");
    }
    cranelift_native::builder()
        .ok()?
        .finish(settings::Flags::new(flags))
        .ok()
}

/// Cranelift's optimizer adds much to the time of compiling. After ours, it gains only in loops, and
/// where it can turn a division into a multiplication.
fn is_arithmetical(graph: &Graph) -> bool {
    let mut statements = graph.blocks.iter().flat_map(|block| &block.statements);
    let divides = |statement: &Statement| match statement.instruction {
        Instruction::Compute { operator, .. } => operator.is_division(),
        _ => false,
    };
    statements.any(divides) || graph.order().has_loops()
}

// SAFETY: `emit` says each statement as the twin's handler does, and keeps the frame complete
// wherever the code calls or exits.
#[expect(unsafe_code)]
unsafe impl Compiler for Cranelift {
    fn compile(&self, unit: &Unit) -> Option<Box<dyn MachineCode>> {
        let Parts {
            quick,
            thorough,
            context,
            cache,
        } = self.parts()?;
        let isa = if is_arithmetical(unit.graph) {
            thorough
        } else {
            quick
        };
        let mut context = context.lock();
        context.clear();
        context.set_disasm(unit.wants_listing);
        emit::function(unit, &mut context.func);
        let compiled = match context.compile(&**isa, &mut ControlPlane::default()) {
            Ok(compiled) => compiled,
            Err(error) => {
                debug_assert!(false, "{}: {error:?}", unit.name);
                log::debug!("cannot compile {}: {}", unit.name, error.inner);
                return None;
            }
        };
        // On an old processor, Cranelift would call a library for some operators.
        if !compiled.buffer.relocs().is_empty() {
            return None;
        }
        let code = cache.add(compiled.code_buffer(), compiled.vcode.clone())?;
        log::debug!("{:x} {:x} {}", code.entry(), code.size(), unit.name);
        Some(Box::new(code))
    }

    fn has_room(&self) -> bool {
        self.parts().is_some_and(|parts| parts.cache.has_room())
    }

    fn end_of_instruction(&self, address: usize) -> Option<usize> {
        let parts = self.parts.get()?.as_ref()?;
        parts.cache.end_of_instruction(address)
    }
}
