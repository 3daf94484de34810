//! *Redefinition*: giving a loaded class a new class file. A *retransformation* is a redefinition
//! whose file the agents make from the one that they were first given.
//!
//! 1. The agents transform the new file.
//! 2. It is parsed, compared with the old one and verified. Only the methods' bodies may differ.
//! 3. With the world stopped, every changed method of every class gets its new body.
//! 4. The engine drops the code that it made from the old bodies.
//!
//! So either all the classes change or none does. Objects and static fields stay as they are, and
//! frames that are running finish the bytecode that they began.

use std::sync::Arc;

use classfile::Member;
use jdk::tool_interface::{Pointer, Reference};
use runtime::{Class, Method, RuntimeConstantPool, Thread, exception, field, vm};

use super::equivalence::{self, Likeness, Version};
use super::transformation::{Rewritten, Subject, allow_for_change};
use super::versions::{change_history, latest_pool, read_history};
use super::{compatibility, with_bytecode};
use crate::boundary::{Call, class_of, read_array};
use crate::environment;
use crate::error::{Error, Result, require};

pub(super) fn is_modifiable(class: &Class) -> bool {
    // The engine knows the frames of a continuation's methods by heart.
    let is_continuation = class.loader.is_boot() && class.name == "jdk/internal/vm/Continuation";
    class.try_file().is_some() && !class.is_hidden() && !is_continuation
}

/// A `jvmtiClassDefinition`.
#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct ClassDefinition {
    class: Reference,
    length: i32,
    bytes: Pointer<u8>,
}

pub(crate) fn redefine(cx: &mut Call, count: i32, list: Pointer<ClassDefinition>) -> Result {
    let mut files = Vec::new();
    for definition in read_array(count, list)? {
        let class = modifiable_class(cx, definition.class)?;
        require(definition.bytes.address() != 0, Error::NullPointer)?;
        files.push((class, read_array(definition.length, definition.bytes)?));
    }
    change_all(cx, files, Subject::transform)
}

pub(crate) fn retransform(cx: &mut Call, count: i32, list: Pointer<Reference>) -> Result {
    let mut files = Vec::new();
    for class in read_array(count, list)? {
        let class = modifiable_class(cx, class)?;
        let kept = read_history(class, |history| history.untransformed.clone());
        let bytes = kept.as_deref().unwrap_or(latest_pool(class)?.file().bytes);
        files.push((class, bytes.to_vec()));
    }
    change_all(cx, files, Subject::retransform)
}

fn modifiable_class(cx: &Thread, reference: Reference) -> Result<&'static Class> {
    let class = class_of(cx, reference)?;
    require(is_modifiable(class), Error::UnmodifiableClass)?;
    Ok(class)
}

/// A new class file that has passed every check.
struct Checked {
    pool: &'static RuntimeConstantPool,
    /// Whether it differs from the class's latest.
    is_new: bool,
    /// In the order of the class's methods.
    members: Vec<Member<'static>>,
    untransformed: Option<Arc<[u8]>>,
}

fn change_all(
    cx: &mut Thread,
    files: Vec<(&'static Class, Vec<u8>)>,
    transform: fn(&Subject<'static>, &mut Thread, &[u8]) -> Option<Rewritten>,
) -> Result {
    let mut versions = Vec::new();
    for (class, bytes) in files {
        let domain = field!("java/lang/Class", "protectionDomain");
        let subject = Subject {
            redefined: Some(class),
            loader: class.loader,
            name: Some(class.name),
            protection_domain: cx.read(class.mirror(cx), domain),
        };
        let file = transform(&subject, cx, &bytes).unwrap_or(Rewritten {
            bytes,
            untransformed: None,
        });
        versions.push(check(cx, class, file)?);
    }
    let renewed = versions.iter().filter(|version| version.is_new);
    let renewed: Vec<_> = renewed.map(|version| version.pool.class()).collect();
    for class in &renewed {
        allow_for_change(cx, class.loader, class.name);
    }
    crate::debugging::observe_before_redefining(cx, &renewed);
    let replaced: Vec<_> =
        cx.stop_the_world(|_, _| versions.into_iter().flat_map(install).collect());
    if !replaced.is_empty() {
        interpreter::bodies_replaced(cx, &replaced);
    }
    expire_reflection(cx, &renewed);
    Ok(())
}

/// A `Class` object caches its members and annotations, inherited ones too, until this count changes.
fn expire_reflection(cx: &Thread, redefined: &[&'static Class]) {
    if redefined.is_empty() {
        return;
    }
    let count = field!("java/lang/Class", "classRedefinedCount", i32);
    for class in vm().classes(cx) {
        if redefined.iter().any(|other| class.is_subtype_of(other))
            && let Some(mirror) = cx.object_in(class.mirror_root())
        {
            mirror.set(count, mirror.get(count).wrapping_add(1));
        }
    }
}

fn check(cx: &mut Thread, class: &'static Class, file: Rewritten) -> Result<Checked> {
    let failure = |cx: &mut Thread, thrown| {
        let throwable = cx.catch(thrown);
        log::debug!("cannot redefine {class}: {}", cx.describe(throwable));
        match cx.class_of(throwable).name {
            exception::UNSUPPORTED_CLASS_VERSION => Error::UnsupportedVersion,
            exception::CLASS_FORMAT => Error::InvalidClassFormat,
            exception::CLASS_CIRCULARITY => Error::CircularClassDefinition,
            exception::OUT_OF_MEMORY => Error::OutOfMemory,
            _ => Error::FailsVerification,
        }
    };
    // Agents often retransform a class and then leave it as it is. A file that is not new takes no
    // more memory.
    let latest = latest_pool(class)?;
    let is_new = latest.file().bytes != file.bytes;
    let pool = if is_new {
        RuntimeConstantPool::of_new_version(cx, class, file.bytes.into())
            .map_err(|thrown| failure(cx, thrown))?
    } else {
        latest
    };
    let members = compatibility::check(class.file(), pool.file())?;
    class.link(cx).map_err(|thrown| failure(cx, thrown))?;
    if is_new && class.verifies_changes() {
        class
            .verify(cx, pool.file())
            .map_err(|thrown| failure(cx, thrown))?;
    }
    Ok(Checked {
        pool,
        is_new,
        members,
        untransformed: file.untransformed,
    })
}

/// Returns the methods whose bodies it has replaced. The world is stopped.
fn install(version: Checked) -> Vec<&'static Method> {
    let (pool, class) = (version.pool, version.pool.class());
    let (mut replaced, mut changed) = (Vec::new(), Vec::new());
    for (method, member) in class.methods().iter().zip(&version.members) {
        let method = with_bytecode(method);
        let Some((body, code)) = method.body().zip(member.code(pool)) else {
            continue;
        };
        let (old, file) = (body.pool.file(), pool.file());
        let old = Version {
            file: old,
            code: body.code,
        };
        let likeness = equivalence::compare(old, Version { file, code });
        if likeness == Likeness::Same || std::ptr::eq(body.pool, pool) {
            continue;
        }
        // SAFETY: `check` has matched the member and verified it, no other thread is running, and
        // `change_all` tells the engine.
        unsafe { method.replace_body(pool, *member) };
        replaced.push(method);
        if likeness == Likeness::Different {
            changed.push((method.index, body.version + 1));
        }
    }
    change_history(class, |history| {
        history.latest = pool;
        history.annotations.update(pool, &version.members);
        history.members = version.members;
        history.untransformed = version.untransformed;
        history.oldest_current.extend(changed);
    });
    for environment in environment::all() {
        environment.points.write().clear_breakpoints_in(class);
    }
    replaced
}
