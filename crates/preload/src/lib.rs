//! Does on an idle processor what a short run is about to need.
//!
//! Much of such a run goes on classes: reading and verifying them, and translating their methods. A second
//! thread [replays](replay) two [lists](list) of that work while the program runs, so that the program
//! finds most of it done. The first list is built in, and covers the VM's own start-up. The second has
//! what else the same command needed before, and is [stored](store) between runs.
//!
//! A list holds only names. It decides what is done early, and never what the outcome is. The JVM
//! specification lets a VM load and link at any time (JVMS 5.3, 5.4), and nothing here initialises.

mod list;
#[expect(unsafe_code)]
mod placement;
mod replay;
#[expect(unsafe_code)]
mod store;

use std::hash::Hash;
use std::path::Path;
use std::sync::{Once, OnceLock};

use jdk::class_finder::BuiltInLoaders;
use jdk::{EXTENSIONS, Extension};
use parking_lot::Mutex;
use runtime::{Class, HOOKS, Listener, Method, Thread, Throws, VmStack};
use rustc_hash::FxHashSet;

use self::list::Step;
use self::placement::Processors;
use self::replay::Replay;
use self::store::{FULL_LIST, Slot};

/// What JDK 25 needs to print one line, most of which fits the other versions too. `docs/start-up.md`
/// says how to record it again.
const START_UP: &str = include_str!("start_up.txt");

const NATIVE_STACK_SIZE: usize = 1 << 20;

/// A list is not worth writing for fewer new methods than this, and a sixteenth of those that it has.
const LEAST_NEWS: usize = 50;

/// A command with fewer bytes of list than this needs little more than the VM's own start-up.
const SHORT_LIST: u64 = 20_000;

struct Preloader {
    slot: Option<Slot>,
    stored: OnceLock<Stored>,
    /// Completes when classes can be loaded.
    vm_started: Once,
    /// Set when the class library has booted.
    loaders: OnceLock<BuiltInLoaders>,
    /// What this run has needed, whether on a list or not.
    needed: Mutex<Vec<Step<'static>>>,
}

struct Stored {
    /// Empty if there is none.
    list: String,
    /// How many methods both lists have.
    methods: usize,
}

/// Starts the second thread. Call it before the VM boots.
///
/// The command's own list is kept in `cache`, if given. `key` must tell commands, JDKs and builds apart.
pub fn install(cache: Option<&Path>, key: impl Hash) {
    let preloader: &Preloader = Box::leak(Box::new(Preloader {
        slot: cache.map(|folder| Slot::new(folder, key)),
        stored: OnceLock::new(),
        vm_started: Once::new(),
        loaders: OnceLock::new(),
        needed: Mutex::default(),
    }));
    if preloader.slot.as_ref().and_then(Slot::size).unwrap_or(0) < SHORT_LIST {
        jdk::expect_a_small_run();
    }
    HOOKS.listeners.add(preloader);
    EXTENSIONS.add(preloader);
    let thread = std::thread::Builder::new().stack_size(NATIVE_STACK_SIZE);
    let processors = Processors::of_this_thread();
    let thread = thread
        .name("Preloader".into())
        .spawn(move || preloader.run(processors));
    // Without the thread, the program does the work itself.
    if let Ok(thread) = thread {
        processors.keep_apart(&thread);
    }
}

fn count_methods<'a>(steps: impl Iterator<Item = Step<'a>>) -> usize {
    steps.filter(|step| step.method.is_some()).count()
}

impl Preloader {
    fn run(&self, processors: Processors) {
        let Ok(stack) = VmStack::new(0) else {
            return;
        };
        self.vm_started.wait();
        jdk::prepare_thread_malloc();
        Thread::while_attached(stack, NATIVE_STACK_SIZE / 2, |cx| {
            Replay::new(cx, None).run(START_UP);
            processors.allow();
            let stored = cx.in_safe_region(|| self.stored());
            Replay::new(cx, Some(&self.loaders)).run(&stored.list);
        });
    }

    fn stored(&self) -> &Stored {
        self.stored.get_or_init(|| {
            let list = self.slot.as_ref().and_then(Slot::read).unwrap_or_default();
            let methods = count_methods(list::steps(START_UP).chain(list::steps(&list)));
            Stored { list, methods }
        })
    }

    fn note(&self, class: &'static Class, method: Option<&'static Method>) {
        if self.slot.is_some() && class.arena.is_permanent() && !class.is_hidden() {
            self.needed.lock().push(Step {
                class: class.name,
                method: method.map(|method| (method.name, method.descriptor)),
            });
        }
    }

    /// Adds to the stored list what neither list had.
    fn save(&self, slot: &Slot) -> std::io::Result<()> {
        let needed = std::mem::take(&mut *self.needed.lock());
        let Stored { list, methods } = self.stored();
        let is_worth_it =
            count_methods(needed.iter().copied()) > methods + methods / 16 + LEAST_NEWS;
        if !is_worth_it || list.len() > FULL_LIST {
            return Ok(());
        }
        let known: FxHashSet<_> = list::steps(START_UP).chain(list::steps(list)).collect();
        let news = needed.into_iter().filter(|step| !known.contains(step));
        let mut list = list.clone();
        list::extend(&mut list, news, FULL_LIST);
        slot.write(&list)
    }
}

impl Extension for Preloader {
    fn booted(&self, cx: &mut Thread) -> Throws<()> {
        let loaders = BuiltInLoaders::get(cx)?;
        self.loaders.get_or_init(|| loaders);
        Ok(())
    }
}

impl Listener for Preloader {
    fn bootstrapped(&self) {
        self.vm_started.call_once(|| ());
    }

    fn class_loaded(&self, _: &Thread, class: &'static Class) {
        self.note(class, None);
    }

    fn body_needed(&self, method: &'static Method) {
        self.note(method.class(), Some(method));
    }

    fn exiting(&self, status: i32) -> i32 {
        if let Some(Err(error)) = self.slot.as_ref().map(|slot| self.save(slot)) {
            log::debug!("cannot keep the list: {error}");
        }
        status
    }
}
