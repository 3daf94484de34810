//! Counts how often each instruction runs and falls through, for `examples/superinstructions.rs`.
//!
//! A build with this feature fuses nothing. At exit it writes the file that `MINIJVM_CENSUS` names,
//! one line per instruction in code order: tier, runs, fall-throughs, name and method.

use std::io::Write;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LazyLock, Once};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::translation::Translation;
use crate::threaded::machine::{Ip, Op};

/// Indexed by address, and so large that two instructions hardly ever share an entry.
const ENTRIES: usize = 1 << 25;
static COUNTS: [[AtomicU64; 2]; ENTRIES] =
    [const { [AtomicU64::new(0), AtomicU64::new(0)] }; ENTRIES];
static OPS: LazyLock<Mutex<FxHashMap<u64, Op>>> = LazyLock::new(Mutex::default);
/// Each with its words as they were encoded, before any handler was replaced.
static CODES: Mutex<Vec<(&'static Translation, Vec<u64>)>> = Mutex::new(Vec::new());

#[inline(always)]
pub fn count(ip: Ip, fell_through: bool) {
    let [runs, through] = &COUNTS[ip.0 / 16 % ENTRIES];
    runs.store(runs.load(Relaxed) + 1, Relaxed);
    through.store(through.load(Relaxed) + u64::from(fell_through), Relaxed);
}

pub fn note_op(op: Op) {
    OPS.lock().insert(op.handler as usize as u64, op);
}

pub fn note_code(code: &'static Translation) {
    static AT_EXIT: Once = Once::new();
    // SAFETY: `report` may run at any time.
    AT_EXIT.call_once(|| _ = unsafe { libc::atexit(report) });
    if code.method.class().arena.is_permanent() {
        let words = code.words.iter().map(|word| word.load(Relaxed)).collect();
        CODES.lock().push((code, words));
    }
}

extern "C" fn report() {
    let path = std::env::var_os("MINIJVM_CENSUS").expect("MINIJVM_CENSUS names a file");
    let mut out = std::io::BufWriter::new(std::fs::File::create(path).expect("a writable file"));
    let ops = OPS.lock().clone();
    for (code, encoded) in CODES.lock().iter() {
        // Only the first word of an instruction is ever the address of a handler.
        for (word, handler) in code.words.iter().zip(encoded) {
            let [runs, through] = &COUNTS[word.as_ptr() as usize / 16 % ENTRIES];
            if let Some(op) = ops.get(handler)
                && runs.load(Relaxed) > 0
            {
                let name = short_name((op.name)());
                writeln!(
                    out,
                    "{:?}\t{runs:?}\t{through:?}\t{name}\t{}",
                    code.tier, code.method
                )
                .expect("room on disk");
            }
        }
    }
}

/// A type's name without its module paths.
fn short_name(name: &str) -> String {
    let parts = name.split_inclusive(['<', '>', ',', ' ']);
    let name: String = parts
        .map(|part| part.rsplit("::").next().unwrap_or(part))
        .collect();
    name.replace("Poll<false>", "LoopHead")
}
