//! Which class file a class now has, and which version of a method an ID means.
//!
//! A method's ID is the address of its [`Method`], as in JNI, and always means its latest bytecode.
//! But a frame goes on running the body that it started with. If that differs from the latest, it is
//! *obsolete*, and has an ID of its own: the body's address, plus one.

use std::sync::{Arc, LazyLock};

use classfile::{Code, Member};
use parking_lot::RwLock;
use runtime::{Class, Location, Method, MethodBody, RuntimeConstantPool};
use rustc_hash::FxHashMap;

use super::annotations::Annotations;
use crate::error::{Error, Result};

/// What is kept of a class that an agent has changed.
pub(super) struct History {
    class: &'static Class,
    /// What a retransformation starts from, unless that is the latest class file.
    pub untransformed: Option<Arc<[u8]>>,
    pub latest: &'static RuntimeConstantPool,
    /// The methods in the latest file, in the order of the class's own. Empty until it is redefined.
    pub members: Vec<Member<'static>>,
    pub annotations: Annotations,
    /// By a method's index: the oldest version of its body that is not obsolete, unless that is 0.
    pub oldest_current: FxHashMap<u16, u32>,
}

/// By class word.
static HISTORIES: LazyLock<RwLock<FxHashMap<u32, History>>> = LazyLock::new(RwLock::default);

pub(super) fn read_history<R>(
    class: &Class,
    read: impl FnOnce(&History) -> Option<R>,
) -> Option<R> {
    // Reflection asks about every member, and most programs have no agent.
    LazyLock::get(&HISTORIES)?
        .read()
        .get(&class.word())
        .and_then(read)
}

pub(super) fn change_history(class: &'static Class, change: impl FnOnce(&mut History)) {
    let mut histories = HISTORIES.write();
    change(histories.entry(class.word()).or_insert_with(|| History {
        class,
        untransformed: None,
        latest: class.pool(),
        members: Vec::new(),
        annotations: Annotations::default(),
        oldest_current: FxHashMap::default(),
    }));
}

pub(crate) fn forget_versions(is_gone: impl Fn(&Class) -> bool) {
    let mut histories = HISTORIES.write();
    histories.retain(|_, history| !is_gone(history.class));
}

/// The constant pool of the class's latest file. Arrays and primitive types have none.
pub(super) fn latest_pool(class: &'static Class) -> Result<&'static RuntimeConstantPool> {
    class.try_file().ok_or(Error::AbsentInformation)?;
    Ok(read_history(class, |history| Some(history.latest)).unwrap_or(class.pool()))
}

/// The VM runs a few of the JDK's methods as natives, which fall back on a copy that has the
/// bytecode. Agents see one ordinary method. This gives the one that its class lists.
fn declared(method: &Method) -> &'static Method {
    &method.class().methods()[usize::from(method.index)]
}

/// And this gives the copy.
pub(crate) fn with_bytecode(method: &'static Method) -> &'static Method {
    if method.is_native() && method.member.code(method.class().pool()).is_some() {
        method.original()
    } else {
        method
    }
}

/// A `jmethodID`.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct MethodId(pub usize);

const OBSOLETE: usize = 1;

impl MethodId {
    pub const NULL: MethodId = MethodId(0);

    pub fn of(method: &Method) -> MethodId {
        MethodId(std::ptr::from_ref(declared(method)) as usize)
    }

    /// That of the version which the frame runs.
    pub fn running_in(frame: Location) -> MethodId {
        let Location { method, body, .. } = frame;
        let oldest = |history: &History| history.oldest_current.get(&method.index).copied();
        match (body, read_history(method.class(), oldest)) {
            (Some(body), Some(oldest)) if body.version < oldest => {
                MethodId(std::ptr::from_ref(body) as usize + OBSOLETE)
            }
            _ => MethodId::of(method),
        }
    }

    /// The address of the body, if the ID is that of an obsolete one.
    pub fn obsolete_body(self) -> Option<usize> {
        (self.0 & OBSOLETE != 0).then(|| self.0 - OBSOLETE)
    }
}

/// What an ID means: a method, and its entry in one of its class's files.
#[derive(Clone, Copy)]
pub(crate) struct MethodVersion {
    pub method: &'static Method,
    pub pool: &'static RuntimeConstantPool,
    pub member: Member<'static>,
    pub is_obsolete: bool,
}

impl MethodVersion {
    pub fn latest(method: &'static Method) -> MethodVersion {
        let method = with_bytecode(method);
        let redefined = read_history(method.class(), |history| {
            let member = history.members.get(usize::from(method.index))?;
            Some((history.latest, *member))
        });
        let (pool, member) = redefined.unwrap_or((method.class().pool(), method.member));
        MethodVersion {
            method,
            pool,
            member,
            is_obsolete: false,
        }
    }

    pub fn obsolete(body: &'static MethodBody) -> MethodVersion {
        MethodVersion {
            method: body.method,
            pool: body.pool,
            member: body.member,
            is_obsolete: true,
        }
    }

    /// `None` for an abstract method.
    pub fn code(self) -> Result<Option<Code<'static>>> {
        if self.method.is_native() {
            return Err(Error::NativeMethod);
        }
        Ok(self.member.code(self.pool))
    }
}
