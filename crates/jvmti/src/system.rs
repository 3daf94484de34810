//! What an agent can ask of the VM as a whole: memory, properties, search paths and clocks.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use jdk::files::Jar;
use jdk::tool_interface::{self, Env, Text};
use parking_lot::Mutex;
use runtime::{Peer, method, vm};

use crate::boundary::{Block, Call, Out, OwnedText, set_array};
use crate::environment::Environment;
use crate::error::{self, Error, Result, require};
use crate::phase::Phase;
use crate::threads::Target;

pub(crate) fn allocate(_: &Environment, size: i64, result: Out<Block<u8>>) -> Result {
    match size {
        ..0 => Err(Error::IllegalArgument),
        0 => result.set(Block::NULL),
        _ => result.set(Block::with_room(size as usize)?),
    }
}

pub(crate) fn deallocate(_: &Environment, block: Block<u8>) -> Result {
    block.free();
    Ok(())
}

pub(crate) fn version(_: &Environment, result: Out<i32>) -> Result {
    result.set(crate::environment::version())
}

pub(crate) fn phase(_: &Environment, result: Out<i32>) -> Result {
    result.set(Phase::current().code())
}

pub(crate) fn error_name(_: &Environment, code: i32, result: Out<OwnedText>) -> Result {
    let name = error::name_of(code).ok_or(Error::IllegalArgument)?;
    result.set(Block::text(&name)?)
}

/// A `jlocation` is an offset in a method's bytecode.
pub(crate) fn location_format(_: &Environment, result: Out<i32>) -> Result {
    const JVMBCI: i32 = 1;
    result.set(JVMBCI)
}

pub(crate) fn processors(_: &Environment, result: Out<i32>) -> Result {
    result.set(tool_interface::available_processors() as i32)
}

/// The list of extension functions, and that of extension events. Both are empty.
pub(crate) fn extensions(_: &Environment, count: Out<i32>, list: Out<Block<()>>) -> Result {
    set_array(count, list, Vec::new())
}

pub(crate) fn set_verbose(_: &Environment, flag: i32, is_on: bool) -> Result {
    let tags = match flag {
        1 => "gc",
        2 => "class+load",
        // JNI and "other" have nothing to say.
        0 | 4 => return Ok(()),
        _ => return Err(Error::IllegalArgument),
    };
    let selector = format!("{tags}={}", if is_on { "info" } else { "off" });
    vm().heap.log().select(xlog::Destination::Stdout, &selector);
    Ok(())
}

/// Keys and values, of which the later win.
static SET_BY_AGENTS: Mutex<Vec<(OsString, OsString)>> = Mutex::new(Vec::new());

pub(crate) fn properties_set_by_agents() -> Vec<(OsString, OsString)> {
    SET_BY_AGENTS.lock().clone()
}

fn os_text(text: &Text) -> Result<&OsStr> {
    let bytes = text.bytes().ok_or(Error::NullPointer)?;
    Ok(OsStr::from_bytes(bytes))
}

/// A property as the VM gave it to the class library, whatever Java code has done to it since.
fn property(key: &OsStr) -> Option<OsString> {
    let mut properties = tool_interface::vm_properties().into_iter();
    properties
        .rfind(|(it, _)| it == key)
        .map(|(_, value)| value)
}

pub(crate) fn get_properties(
    _: &Environment,
    count: Out<i32>,
    list: Out<Block<OwnedText>>,
) -> Result {
    let properties = tool_interface::vm_properties().into_iter();
    let keys: std::collections::BTreeSet<_> = properties.map(|(key, _)| key).collect();
    let keys = keys.iter().map(|key| Block::terminated(key.as_bytes()));
    set_array(count, list, keys.collect::<Result<_>>()?)
}

pub(crate) fn get_property(_: &Environment, key: Text, result: Out<OwnedText>) -> Result {
    let value = property(os_text(&key)?).ok_or(Error::NotAvailable)?;
    result.set(Block::terminated(value.as_bytes())?)
}

/// A null `value` only asks whether the property could be set.
pub(crate) fn set_property(_: &Environment, key: Text, value: Text) -> Result {
    let key = os_text(&key)?;
    let is_writable = property(key).is_some() && !tool_interface::is_fixed_property(key);
    require(is_writable, Error::NotAvailable)?;
    if let Ok(value) = os_text(&value) {
        SET_BY_AGENTS.lock().push((key.into(), value.into()));
    }
    Ok(())
}

/// Once the VM runs, only a jar can be added to a search path.
fn check_jar(path: &OsStr) -> Result {
    let jar = std::fs::File::open(path).and_then(|file| Jar::open(file, |_| false));
    require(jar.is_ok(), Error::IllegalArgument)
}

pub(crate) fn add_to_boot_search(_: &Environment, path: Text) -> Result {
    let path = os_text(&path)?;
    if Phase::current() == Phase::Live {
        check_jar(path)?;
    }
    tool_interface::append_to_boot_class_path(path.into());
    Ok(())
}

pub(crate) fn add_to_system_search(cx: &mut Call, path: Text) -> Result {
    let path = os_text(&path)?;
    if Phase::current() == Phase::OnLoad {
        let key = OsStr::new("java.class.path");
        let old = property(key).filter(|old| !old.is_empty());
        let entries = Vec::from_iter(old.into_iter().chain([path.into()]));
        let joined = entries.join(":".as_ref());
        SET_BY_AGENTS.lock().push((key.into(), joined));
        return Ok(());
    }
    check_jar(path)?;
    let loader = method!(
        "java/lang/ClassLoader",
        "getSystemClassLoader",
        "()Ljava/lang/ClassLoader;"
    );
    let loader = loader.call(cx, &[])?;
    let class = cx.class_of(loader.reference().ok_or(Error::Internal)?);
    let append = class
        .find_method(
            "appendToClassPathForInstrumentation",
            "(Ljava/lang/String;)V",
        )
        .ok_or(Error::ClassLoaderUnsupported)?;
    let path = jdk::launcher::platform_string(cx, path)?;
    cx.call(append, &[loader, path.into()])?;
    Ok(())
}

/// A `jvmtiTimerInfo`.
#[repr(C)]
pub(crate) struct TimerInfo {
    max_value: i64,
    may_skip_forward: bool,
    may_skip_backward: bool,
    kind: i32,
    reserved: [i64; 2],
}

pub(crate) const TOTAL_CPU: i32 = 31;
pub(crate) const ELAPSED: i32 = 32;

pub(crate) fn timer_info<const KIND: i32>(_: &Environment, result: Out<TimerInfo>) -> Result {
    result.set(TimerInfo {
        // It is read as unsigned: the timer uses all 64 bits.
        max_value: -1,
        may_skip_forward: false,
        may_skip_backward: false,
        kind: KIND,
        reserved: [0; 2],
    })
}

pub(crate) fn time(_: &Environment, result: Out<i64>) -> Result {
    result.set(vm().now().as_nanos() as i64)
}

fn cpu_time(peer: &Peer) -> Result<i64> {
    let os_id = peer.os_id.load(std::sync::atomic::Ordering::Relaxed);
    let time = tool_interface::thread_cpu_time(os_id, false).unwrap_or_default();
    Ok(time.as_nanos() as i64)
}

pub(crate) fn current_thread_cpu_time(_: &Environment, result: Out<i64>) -> Result {
    let env = Env::current().ok_or(Error::UnattachedThread)?;
    result.set(cpu_time(&env.peer())?)
}

pub(crate) fn thread_cpu_time(cx: &mut Call, thread: Target, result: Out<i64>) -> Result {
    require(!thread.is_virtual, Error::UnsupportedOperation)?;
    let peer = thread.peer(cx).ok_or(Error::ThreadNotAlive)?;
    result.set(cpu_time(&peer)?)
}
