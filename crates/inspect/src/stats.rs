//! Counting bytecodes. Every method is observed, the JDK's too, so the program runs much slower.

use std::cell::{Cell, RefCell};
use std::fmt::Write;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use classfile::Bytecode;
use classfile::dump::escaped;
use indicatif::HumanCount;
use interpreter::{OBSERVERS, Observer, Step};
use parking_lot::Mutex;
use runtime::{Class, Listener, Method, Thread, Throws, World, vm};
use rustc_hash::FxHashMap;

use crate::output::report;
use crate::style::bytes;
use crate::tables::{self, LastNote};
use crate::{listing, program};

const ROWS: usize = 15;

/// One method's counts. They outlive its class.
struct Counts {
    name: String,
    is_own: bool,
    bytecode: Box<[u8]>,
    /// The offsets of the instructions that allocate, with the type that each makes.
    allocations: Vec<(u32, String)>,
    by_pc: Box<[AtomicU64]>,
}

#[derive(Default)]
pub struct Stats {
    methods: Mutex<Vec<Arc<Counts>>>,
    allocated: AtomicU64,
    /// Those of the JDK, and the program's own.
    classes: [AtomicU64; 2],
    /// The young and the full collections before the program started, with their time.
    earlier: Mutex<[(u64, Duration); 2]>,
}

thread_local! {
    static LAST_COUNTS: RefCell<LastNote<Counts>> = const { RefCell::new(LastNote::NONE) };
    /// The bytes that the thread had allocated at its last step.
    static ALLOCATED: Cell<Option<u64>> = const { Cell::new(None) };
}

fn collections() -> [(u64, Duration); 2] {
    let statistics = vm().heap.statistics();
    [statistics.young, statistics.full].map(|collector| (collector.count, collector.time))
}

impl Stats {
    fn counts(&self, method: &'static Method) -> Arc<Counts> {
        tables::note_on(method, || {
            let (code, pool) = (method.code().expect("bytecode"), method.class().pool());
            let made = |(pc, instruction)| match instruction {
                Bytecode::New(class) | Bytecode::NewMultiArray(class, _) => {
                    Some((pc, listing::constant(pool, class)))
                }
                Bytecode::NewReferenceArray(class) => {
                    Some((pc, listing::constant(pool, class) + "[]"))
                }
                Bytecode::NewArray(element) => Some((pc, format!("{}[]", element.name()))),
                _ => None,
            };
            let counts = Arc::new(Counts {
                name: escaped(&method.to_string()),
                is_own: program::is_own(method.class()),
                bytecode: code.bytecode.into(),
                allocations: code.instructions().filter_map(made).collect(),
                by_pc: code.bytecode.iter().map(|_| AtomicU64::new(0)).collect(),
            });
            self.methods.lock().push(counts.clone());
            counts
        })
    }

    fn summary(&self) -> String {
        let [mut opcodes, mut own, mut library, mut types] =
            [(); 4].map(|()| FxHashMap::<&str, u64>::default());
        let methods = self.methods.lock();
        for counts in methods.iter() {
            let by_method = if counts.is_own {
                &mut own
            } else {
                &mut library
            };
            let executed = counts
                .by_pc
                .iter()
                .map(|count| count.load(Relaxed))
                .zip(0..);
            for (count, pc) in executed.filter(|(count, _)| *count > 0) {
                *opcodes
                    .entry(classfile::mnemonic(&counts.bytecode, pc))
                    .or_default() += count;
                *by_method.entry(&counts.name).or_default() += count;
            }
            for (pc, made) in &counts.allocations {
                *types.entry(made).or_default() += counts.by_pc[*pc as usize].load(Relaxed);
            }
        }
        let [total, in_own, objects] =
            [&opcodes, &own, &types].map(|table| table.values().sum::<u64>());
        let mut out = String::new();
        table(&mut out, "Bytecodes by opcode", opcodes, total);
        table(&mut out, "Bytecodes by method, in the program", own, total);
        table(&mut out, "Bytecodes by method, in the JDK", library, total);
        table(&mut out, "Objects made by bytecodes", types, objects);
        let (now, earlier) = (collections(), *self.earlier.lock());
        let [young, full] = [0, 1].map(|kind| {
            format!(
                "{} in {} ms",
                now[kind].0 - earlier[kind].0,
                (now[kind].1 - earlier[kind].1).as_millis()
            )
        });
        let [library, own] = self
            .classes
            .each_ref()
            .map(|count| HumanCount(count.load(Relaxed)));
        let [total, in_own] = [total, in_own].map(HumanCount);
        _ = writeln!(
            out,
            "\nBytecodes:       {total}, of which {in_own} in the program"
        );
        _ = writeln!(
            out,
            "Allocated:       {}",
            bytes(self.allocated.load(Relaxed) as usize)
        );
        _ = writeln!(out, "Collections:     young {young}, full {full}");
        _ = write!(
            out,
            "Classes loaded:  {own} of the program, {library} of the JDK"
        );
        out
    }
}

fn table(out: &mut String, title: &str, counts: FxHashMap<&str, u64>, total: u64) {
    let used = counts.into_iter().filter(|(_, count)| *count > 0);
    let mut rows: Vec<_> = used.map(|(name, count)| (name.to_owned(), count)).collect();
    rows.sort_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
    if rows.len() > ROWS + 1 {
        let rest = rows.split_off(ROWS);
        rows.push((
            format!("({} others)", rest.len()),
            rest.iter().map(|(_, count)| count).sum(),
        ));
    }
    if !rows.is_empty() {
        _ = writeln!(out, "\n{title}");
    }
    for (name, count) in rows {
        let share = 100.0 * count as f64 / total as f64;
        _ = writeln!(
            out,
            "{:>15} {share:>5.1}%  {name}",
            HumanCount(count).to_string()
        );
    }
}

impl Observer for Stats {
    fn observes(&self, _: &'static Method) -> bool {
        true
    }

    fn step(&self, cx: &mut Thread, step: Step) -> Throws<()> {
        if program::has_started() {
            LAST_COUNTS.with_borrow_mut(|last| {
                let counts = last.get(step.frame, || self.counts(step.frame.method));
                counts.by_pc[step.frame.pc as usize].fetch_add(1, Relaxed);
            });
            let now = cx.tlab_usage().allocated;
            if let Some(before) = ALLOCATED.replace(Some(now)).filter(|before| *before < now) {
                self.allocated.fetch_add(now - before, Relaxed);
            }
        }
        Ok(())
    }
}

impl Listener for Stats {
    fn class_loaded(&self, _: &Thread, class: &'static Class) {
        self.classes[usize::from(program::is_own(class))].fetch_add(1, Relaxed);
    }

    fn collected(&self, _: &Thread, _: &World) {
        if !program::has_started() {
            *self.earlier.lock() = collections();
        }
    }

    fn exiting(&self, status: i32) -> i32 {
        if program::has_started() {
            report(self.summary());
        }
        status
    }
}

pub struct BytecodeCount {
    pub bytecodes: u64,
    /// The calls of methods that the VM has native code for. Their bytecodes are not counted.
    pub intrinsic_calls: u64,
}

/// What all threads run during `call`. From then on, every method runs slowly.
///
/// A method that is being counted runs its bytecode, even if an intrinsic normally stands in for it.
/// `uses_intrinsics` says whether the engine has those that only serve speed.
pub fn count_bytecodes(
    cx: &mut Thread,
    uses_intrinsics: bool,
    call: impl FnOnce(&mut Thread) -> Throws<()>,
) -> Throws<BytecodeCount> {
    #[derive(Default)]
    struct Counter {
        uses_intrinsics: bool,
        bytecodes: AtomicU64,
        intrinsic_calls: AtomicU64,
    }

    struct HasIntrinsic(bool);

    thread_local! {
        /// The address of the frame of such a method, while the thread is in one.
        static INSIDE: Cell<usize> = const { Cell::new(usize::MAX) };
    }

    impl Observer for Counter {
        fn observes(&self, _: &'static Method) -> bool {
            true
        }

        fn step(&self, _: &mut Thread, step: Step) -> Throws<()> {
            if step.address() >= INSIDE.get() {
                return Ok(());
            }
            let method = step.frame.method;
            let find = || {
                let leaf = vm().library.intrinsic(method, self.uses_intrinsics);
                Arc::new(HasIntrinsic(leaf.is_some()))
            };
            if step.frame.pc == 0
                && method.class().loader.is_boot()
                && tables::note_on(method, find).0
            {
                INSIDE.set(step.address());
                self.intrinsic_calls.fetch_add(1, Relaxed);
            } else {
                INSIDE.set(usize::MAX);
                self.bytecodes.fetch_add(1, Relaxed);
            }
            Ok(())
        }
    }

    let counter = Box::leak(Box::new(Counter {
        uses_intrinsics,
        ..Counter::default()
    }));
    OBSERVERS.add(counter);
    interpreter::reconsider_observed(cx);
    call(cx)?;
    Ok(BytecodeCount {
        bytecodes: counter.bytecodes.load(Relaxed),
        intrinsic_calls: counter.intrinsic_calls.load(Relaxed),
    })
}
