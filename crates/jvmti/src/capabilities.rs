//! *Capabilities*: the optional parts of JVMTI. An agent asks for those that it needs, and the VM
//! refuses those that it lacks.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;

use jdk::tool_interface::Pointer;

use crate::boundary::Out;
use crate::environment::Environment;
use crate::error::{Error, Result, require};
use crate::phase::Phase;

// The bits of `jvmtiCapabilities`, whose names there begin with `can_`.
pub(crate) const NONE: u64 = 0;
pub(crate) const TAG_OBJECTS: u64 = 1 << 0;
pub(crate) const FIELD_MODIFICATION_EVENTS: u64 = 1 << 1;
pub(crate) const FIELD_ACCESS_EVENTS: u64 = 1 << 2;
pub(crate) const BYTECODES: u64 = 1 << 3;
pub(crate) const SYNTHETIC_ATTRIBUTE: u64 = 1 << 4;
pub(crate) const OWNED_MONITOR_INFO: u64 = 1 << 5;
pub(crate) const CURRENT_CONTENDED_MONITOR: u64 = 1 << 6;
pub(crate) const MONITOR_INFO: u64 = 1 << 7;
pub(crate) const POP_FRAME: u64 = 1 << 8;
pub(crate) const REDEFINE_CLASSES: u64 = 1 << 9;
pub(crate) const SIGNAL_THREAD: u64 = 1 << 10;
pub(crate) const SOURCE_FILE_NAME: u64 = 1 << 11;
pub(crate) const LINE_NUMBERS: u64 = 1 << 12;
pub(crate) const SOURCE_DEBUG_EXTENSION: u64 = 1 << 13;
pub(crate) const LOCAL_VARIABLES: u64 = 1 << 14;
const ORIGINAL_METHOD_ORDER: u64 = 1 << 15;
pub(crate) const SINGLE_STEP_EVENTS: u64 = 1 << 16;
pub(crate) const EXCEPTION_EVENTS: u64 = 1 << 17;
pub(crate) const FRAME_POP_EVENTS: u64 = 1 << 18;
pub(crate) const BREAKPOINT_EVENTS: u64 = 1 << 19;
pub(crate) const SUSPEND: u64 = 1 << 20;
const REDEFINE_ANY_CLASS: u64 = 1 << 21;
pub(crate) const CURRENT_THREAD_CPU_TIME: u64 = 1 << 22;
pub(crate) const THREAD_CPU_TIME: u64 = 1 << 23;
pub(crate) const METHOD_ENTRY_EVENTS: u64 = 1 << 24;
pub(crate) const METHOD_EXIT_EVENTS: u64 = 1 << 25;
const ALL_CLASS_HOOK_EVENTS: u64 = 1 << 26;
pub(crate) const COMPILED_METHOD_LOAD_EVENTS: u64 = 1 << 27;
pub(crate) const MONITOR_EVENTS: u64 = 1 << 28;
pub(crate) const VM_OBJECT_ALLOC_EVENTS: u64 = 1 << 29;
pub(crate) const NATIVE_METHOD_BIND_EVENTS: u64 = 1 << 30;
pub(crate) const GARBAGE_COLLECTION_EVENTS: u64 = 1 << 31;
pub(crate) const OBJECT_FREE_EVENTS: u64 = 1 << 32;
pub(crate) const FORCE_EARLY_RETURN: u64 = 1 << 33;
pub(crate) const OWNED_MONITOR_STACK_DEPTH_INFO: u64 = 1 << 34;
pub(crate) const CONSTANT_POOL: u64 = 1 << 35;
pub(crate) const NATIVE_METHOD_PREFIX: u64 = 1 << 36;
pub(crate) const RETRANSFORM_CLASSES: u64 = 1 << 37;
const RETRANSFORM_ANY_CLASS: u64 = 1 << 38;
pub(crate) const SAMPLED_OBJECT_ALLOC_EVENTS: u64 = 1 << 43;
pub(crate) const VIRTUAL_THREADS: u64 = 1 << 44;

/// Those that cost nothing until they are used.
const AT_ANY_TIME: u64 = TAG_OBJECTS
    | BYTECODES
    | SYNTHETIC_ATTRIBUTE
    | OWNED_MONITOR_INFO
    | CURRENT_CONTENDED_MONITOR
    | MONITOR_INFO
    | REDEFINE_CLASSES
    | SIGNAL_THREAD
    | SOURCE_FILE_NAME
    | LINE_NUMBERS
    | SOURCE_DEBUG_EXTENSION
    | ORIGINAL_METHOD_ORDER
    | SUSPEND
    | REDEFINE_ANY_CLASS
    | CURRENT_THREAD_CPU_TIME
    | THREAD_CPU_TIME
    | ALL_CLASS_HOOK_EVENTS
    | MONITOR_EVENTS
    | GARBAGE_COLLECTION_EVENTS
    | OBJECT_FREE_EVENTS
    | OWNED_MONITOR_STACK_DEPTH_INFO
    | CONSTANT_POOL
    | NATIVE_METHOD_PREFIX
    | RETRANSFORM_CLASSES
    | RETRANSFORM_ANY_CLASS;

/// Those that the engine must know of before it translates any code.
const DEBUGGING: u64 = FIELD_MODIFICATION_EVENTS
    | FIELD_ACCESS_EVENTS
    | POP_FRAME
    | LOCAL_VARIABLES
    | SINGLE_STEP_EVENTS
    | EXCEPTION_EVENTS
    | FRAME_POP_EVENTS
    | BREAKPOINT_EVENTS
    | METHOD_ENTRY_EVENTS
    | METHOD_EXIT_EVENTS
    | FORCE_EARLY_RETURN;

/// All that any environment has had.
static EVER_TAKEN: AtomicU64 = AtomicU64::new(0);

pub(crate) fn were_taken(capabilities: u64) -> bool {
    EVER_TAKEN.load(SeqCst) & capabilities != 0
}

/// Whether the VM runs its code so that a debugger can stop it anywhere.
pub(crate) fn is_debugging() -> bool {
    were_taken(DEBUGGING)
}

/// A `jvmtiCapabilities`.
type Bits = [u32; 4];

fn pack(capabilities: u64) -> Bits {
    [capabilities as u32, (capabilities >> 32) as u32, 0, 0]
}

fn unpack(bits: Pointer<Bits>) -> Result<u64> {
    let [low, high, ..] = bits.get().ok_or(Error::NullPointer)?;
    Ok(u64::from(high) << 32 | u64::from(low))
}

fn potential(environment: &Environment) -> u64 {
    let mut potential = AT_ANY_TIME | DEBUGGING | VIRTUAL_THREADS;
    if Phase::current() != Phase::OnLoad {
        potential &= AT_ANY_TIME | EVER_TAKEN.load(SeqCst);
    }
    if runtime::vm().options.java_version < 21 {
        potential &= !VIRTUAL_THREADS;
    }
    if crate::environment::all().any(|other| other.has(SUSPEND)) {
        potential &= !SUSPEND;
    }
    // An environment's place among the transformers is settled when it first becomes one.
    if environment.is_retransformer.get() == Some(&false) {
        potential &= !RETRANSFORM_CLASSES;
    }
    potential | environment.capabilities.load(SeqCst)
}

pub(crate) fn get_potential(environment: &Environment, result: Out<Bits>) -> Result {
    result.set(pack(potential(environment)))
}

pub(crate) fn get(environment: &Environment, result: Out<Bits>) -> Result {
    result.set(pack(environment.capabilities.load(SeqCst)))
}

pub(crate) fn add(environment: &Environment, wanted: Pointer<Bits>) -> Result {
    let wanted = unpack(wanted)?;
    require(wanted & !potential(environment) == 0, Error::NotAvailable)?;
    environment.capabilities.fetch_or(wanted, SeqCst);
    EVER_TAKEN.fetch_or(wanted, SeqCst);
    Ok(())
}

pub(crate) fn relinquish(environment: &Environment, unwanted: Pointer<Bits>) -> Result {
    let unwanted = unpack(unwanted)?;
    environment.capabilities.fetch_and(!unwanted, SeqCst);
    Ok(())
}
