//! *Events*: the VM's calls to an agent. An environment gets an event if it has a callback for it,
//! and has enabled it for all threads or for the one on which it happens.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;

use jdk::tool_interface::{Pointer, Reference};
use parking_lot::Mutex;
use runtime::Thread;
use rustc_hash::FxHashMap;

use crate::boundary::{Argument, Call, Callback, read_array};
use crate::capabilities::*;
use crate::environment::{self, Environment};
use crate::error::{Error, Result, natural, require};
use crate::phase::{LIVE, Phase, START_OR_LIVE};
use crate::threads::{self, Target, ThreadId};

/// The number of the first event, which is that of the first callback in `jvmtiEventCallbacks`.
const FIRST: i32 = 50;

/// Whether an event can be enabled for a single thread.
#[derive(PartialEq)]
enum Scope {
    Global,
    PerThread,
}

macro_rules! events {
    ($($number:literal $name:ident: $scope:ident, $capability:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub(crate) enum Event {
            $($name = $number,)*
        }

        /// The event with this number, its scope, and the capability that it needs.
        fn describe(number: i32) -> Option<(Event, Scope, u64)> {
            match number {
                $($number => Some((Event::$name, Scope::$scope, $capability)),)*
                _ => None,
            }
        }
    };
}

events! {
    50 VmInit: Global, NONE;
    51 VmDeath: Global, NONE;
    52 ThreadStart: Global, NONE;
    53 ThreadEnd: PerThread, NONE;
    54 ClassFileLoadHook: PerThread, NONE;
    55 ClassLoad: PerThread, NONE;
    56 ClassPrepare: PerThread, NONE;
    57 VmStart: Global, NONE;
    58 Exception: PerThread, EXCEPTION_EVENTS;
    59 ExceptionCatch: PerThread, EXCEPTION_EVENTS;
    60 SingleStep: PerThread, SINGLE_STEP_EVENTS;
    61 FramePop: PerThread, FRAME_POP_EVENTS;
    62 Breakpoint: PerThread, BREAKPOINT_EVENTS;
    63 FieldAccess: PerThread, FIELD_ACCESS_EVENTS;
    64 FieldModification: PerThread, FIELD_MODIFICATION_EVENTS;
    65 MethodEntry: PerThread, METHOD_ENTRY_EVENTS;
    66 MethodExit: PerThread, METHOD_EXIT_EVENTS;
    73 MonitorWait: PerThread, MONITOR_EVENTS;
    74 MonitorWaited: PerThread, MONITOR_EVENTS;
    75 MonitorContendedEnter: PerThread, MONITOR_EVENTS;
    76 MonitorContendedEntered: PerThread, MONITOR_EVENTS;
    81 GarbageCollectionStart: Global, GARBAGE_COLLECTION_EVENTS;
    82 GarbageCollectionFinish: Global, GARBAGE_COLLECTION_EVENTS;
    83 ObjectFree: Global, OBJECT_FREE_EVENTS;
    87 VirtualThreadStart: Global, VIRTUAL_THREADS;
    88 VirtualThreadEnd: PerThread, VIRTUAL_THREADS;
    // No environment can have the capabilities for these.
    67 NativeMethodBind: PerThread, NATIVE_METHOD_BIND_EVENTS;
    68 CompiledMethodLoad: Global, COMPILED_METHOD_LOAD_EVENTS;
    69 CompiledMethodUnload: Global, COMPILED_METHOD_LOAD_EVENTS;
    84 VmObjectAlloc: PerThread, VM_OBJECT_ALLOC_EVENTS;
    86 SampledObjectAlloc: PerThread, SAMPLED_OBJECT_ALLOC_EVENTS;
    // The specification lets a VM send none of these.
    70 DynamicCodeGenerated: Global, NONE;
    71 DataDumpRequest: Global, NONE;
    80 ResourceExhausted: PerThread, NONE;
}

/// Each event that some environment has enabled, on any thread.
static WANTED: AtomicU64 = AtomicU64::new(0);

impl Event {
    fn index(self) -> usize {
        (self as i32 - FIRST) as usize
    }

    fn bit(self) -> u64 {
        1 << self.index()
    }

    /// A quick test that spares the work of describing an event which nobody would get.
    #[inline]
    pub fn is_wanted(self) -> bool {
        WANTED.load(SeqCst) & self.bit() != 0 && Phase::current().is_among(self.phases())
    }

    fn phases(self) -> u8 {
        use Event::*;
        match self {
            VmStart | ThreadStart | ThreadEnd => START_OR_LIVE,
            ClassFileLoadHook | ClassLoad | ClassPrepare => START_OR_LIVE,
            _ => LIVE,
        }
    }
}

/// An environment's callbacks, and the events that it has enabled, with a bit for each.
#[derive(Default)]
pub(crate) struct Subscriptions {
    callbacks: Vec<Option<Callback>>,
    global: u64,
    by_thread: FxHashMap<ThreadId, u64>,
}

impl Subscriptions {
    /// Returns whether the thread had any events of its own.
    pub fn forget(&mut self, thread: ThreadId) -> bool {
        self.by_thread.remove(&thread).is_some()
    }
}

impl Environment {
    /// What to call, if the environment is to get `event` on `thread`.
    pub fn callback(&self, event: Event, thread: Option<ThreadId>) -> Option<Callback> {
        let subscriptions = self.subscriptions.read();
        let own = thread.and_then(|thread| subscriptions.by_thread.get(&thread));
        let is_enabled = (subscriptions.global | own.unwrap_or(&0)) & event.bit() != 0;
        if !is_enabled || !self.is_valid() || !event.is_wanted() {
            return None;
        }
        *subscriptions.callbacks.get(event.index())?
    }
}

/// Brings [`Event::is_wanted`] up to date.
pub(crate) fn recount() {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();
    let mut wanted = 0;
    for environment in environment::all() {
        let subscriptions = environment.subscriptions.read();
        wanted |= subscriptions.global;
        wanted |= subscriptions
            .by_thread
            .values()
            .fold(0, |all, own| all | own);
    }
    WANTED.store(wanted, SeqCst);
}

pub(crate) fn set_callbacks(
    environment: &Environment,
    callbacks: Pointer<Option<Callback>>,
    size: i32,
) -> Result {
    let count = natural(size)? / size_of::<Callback>();
    environment.subscriptions.write().callbacks = match callbacks.address() {
        0 => Vec::new(),
        _ => read_array(count as i32, callbacks)?,
    };
    Ok(())
}

pub(crate) fn set_notification_mode(
    cx: &mut Call,
    mode: i32,
    number: i32,
    thread: Reference,
) -> Result {
    let environment = cx.environment;
    let (event, scope, capability) = describe(number).ok_or(Error::InvalidEventType)?;
    require(matches!(mode, 0 | 1), Error::IllegalArgument)?;
    let is_on = mode == 1;
    let is_allowed = !is_on || environment.has(capability);
    require(is_allowed, Error::MustPossessCapability)?;
    let switch = |events: u64| events & !event.bit() | if is_on { event.bit() } else { 0 };

    if thread.bits() == 0 {
        let mut subscriptions = environment.subscriptions.write();
        subscriptions.global = switch(subscriptions.global);
    } else {
        let thread = Target::of(cx, thread)?;
        thread.check_alive(cx)?;
        require(scope == Scope::PerThread, Error::IllegalArgument)?;
        let by_thread = &mut environment.subscriptions.write().by_thread;
        let events = switch(by_thread.remove(&thread.id).unwrap_or(0));
        if events != 0 {
            by_thread.insert(thread.id, events);
        }
    }
    if event == Event::ClassFileLoadHook && is_on {
        _ = (environment.is_retransformer).set(environment.has(RETRANSFORM_CLASSES));
    }
    recount();
    crate::debugging::update_observed(cx);
    Ok(())
}

/// `GenerateEvents`, which repeats the events about machine code.
pub(crate) fn generate(_: &Environment, number: i32) -> Result {
    match describe(number) {
        Some((Event::DynamicCodeGenerated, ..)) => Ok(()),
        Some((Event::CompiledMethodLoad, ..)) => Err(Error::MustPossessCapability),
        _ => Err(Error::IllegalArgument),
    }
}

/// Sends an event of the current thread to each environment that wants it.
pub(crate) fn post(cx: &mut Thread, event: Event, arguments: &[Argument]) {
    if event.is_wanted() {
        for environment in environment::all() {
            post_to(cx, environment, event, arguments);
        }
    }
}

/// `arguments` are those that the specification lists after the thread.
#[expect(unsafe_code)]
pub(crate) fn post_to(
    cx: &mut Thread,
    environment: &Environment,
    event: Event,
    arguments: &[Argument],
) {
    use Event::*;
    let Some(callback) = environment.callback(event, threads::current_id(cx)) else {
        return;
    };
    let is_reported = match event {
        VmStart | VmInit | VmDeath | ClassFileLoadHook => true,
        ClassLoad | ClassPrepare | VirtualThreadStart | VirtualThreadEnd => threads::is_visible(cx),
        _ => threads::is_visible(cx) && !threads::is_switching(cx),
    };
    if !is_reported {
        return;
    }
    cx.scope(|cx| {
        let mut all = Vec::new();
        if !matches!(event, VmStart | VmDeath | ClassFileLoadHook) {
            all.push(cx.current_thread().into());
        }
        all.extend(arguments);
        // SAFETY: each caller passes the arguments of its event.
        unsafe { callback.call_with_jni(cx, environment, &all) };
    });
}

/// Sends one of the events that have neither a thread nor a `JNIEnv`, and at most a number.
#[expect(unsafe_code)]
pub(crate) fn post_bare(environment: &Environment, event: Event, number: i64) {
    if let Some(callback) = environment.callback(event, None) {
        // SAFETY: these are the arguments of such an event.
        unsafe { callback.call(&[environment.address() as u64, number as u64]) };
    }
}
