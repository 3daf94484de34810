//! *Tags*: numbers that an environment attaches to objects. A debugger's object IDs are tags.
//!
//! The table is keyed by address, and so is rebuilt by each collection. It keeps no object alive.
//! The tags of those that have died are reported afterwards by a thread of the VM's own, where
//! the agent's callback is free to use JNI.

use std::sync::OnceLock;

use heap::Ref;
use jdk::tool_interface::{self, Pointer, Reference};
use runtime::{Handle, Object, Peer, Thread};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::boundary::{Block, Call, Out, read_array};
use crate::environment;
use crate::error::{Error, Result, require};
use crate::events::{self, Event};
use crate::threads::IS_SERVICE;

#[derive(Default)]
pub(crate) struct Tags {
    /// By the bits of a current reference. No tag is 0, which means "none".
    live: FxHashMap<u32, i64>,
    /// Those of dead objects, until they are reported.
    freed: Vec<i64>,
}

impl Tags {
    pub fn get(&self, object: Object<'_>) -> i64 {
        self.live.get(&object.to_ref().bits()).copied().unwrap_or(0)
    }

    pub fn set(&mut self, object: Object<'_>, tag: i64) {
        match tag {
            0 => self.live.remove(&object.to_ref().bits()),
            _ => self.live.insert(object.to_ref().bits(), tag),
        };
    }
}

pub(crate) fn get(cx: &mut Call, object: Handle, result: Out<i64>) -> Result {
    result.set(cx.environment.tags.lock().get(cx.get(object)))
}

pub(crate) fn set(cx: &mut Call, object: Handle, tag: i64) -> Result {
    cx.environment.tags.lock().set(cx.get(object), tag);
    Ok(())
}

/// `GetObjectsWithTags`.
#[expect(unsafe_code)]
pub(crate) fn find(
    cx: &mut Call,
    wanted_count: i32,
    wanted: Pointer<i64>,
    count: Out<i32>,
    object_list: Option<Out<Block<Reference>>>,
    tag_list: Option<Out<Block<i64>>>,
) -> Result {
    let wanted = FxHashSet::from_iter(read_array(wanted_count, wanted)?);
    require(!wanted.contains(&0), Error::IllegalArgument)?;
    let (mut objects, mut tags) = (Vec::new(), Vec::new());
    for (bits, tag) in &cx.environment.tags.lock().live {
        if wanted.contains(tag) {
            // SAFETY: `move_tags` keeps the keys current, and this thread is running.
            let object = unsafe { Object::from_ref(Ref::from_bits(*bits)) };
            objects.extend(object.map(|object| cx.handle(object)));
            tags.push(*tag);
        }
    }
    count.set(tags.len() as i32)?;
    if let Some(list) = object_list {
        list.set(Block::of(cx.give_all(objects))?)?;
    }
    tag_list.map_or(Ok(()), |list| list.set(Block::of(tags)?))
}

/// Called by each collection.
pub(crate) fn move_tags(forward: &dyn Fn(Ref) -> Option<Ref>) {
    for environment in environment::all() {
        let is_reported = environment.callback(Event::ObjectFree, None).is_some();
        let Tags { live, freed } = &mut *environment.tags.lock();
        let place_of = |bits: u32| forward(Ref::from_bits(bits)).map(Ref::bits);
        // All leave before any arrives, since an object may move to where another was.
        let moved: Vec<_> = live
            .extract_if(|bits, _| place_of(*bits) != Some(*bits))
            .collect();
        for (bits, tag) in moved {
            match place_of(bits) {
                Some(place) => _ = live.insert(place, tag),
                None if is_reported => freed.push(tag),
                None => {}
            }
        }
        if !freed.is_empty() {
            wake_service();
        }
    }
}

/// Sends the events for the tagged objects that have died.
pub(crate) fn report_freed(cx: &mut Thread) {
    for environment in environment::all() {
        let freed = std::mem::take(&mut environment.tags.lock().freed);
        for tag in freed {
            let post = |_| events::post_bare(environment, Event::ObjectFree, tag);
            cx.scope(|cx| tool_interface::call_c(cx, post));
        }
    }
}

const SERVICE_NAME: &str = "JVMTI Object Free";

/// `None` if the process could not start one.
static SERVICE: OnceLock<Option<std::thread::Thread>> = OnceLock::new();
/// The id of that thread's peer.
static SERVICE_ID: OnceLock<u64> = OnceLock::new();

pub(crate) fn is_service(peer: &Peer) -> bool {
    SERVICE_ID.get() == Some(&peer.id)
}

fn wake_service() {
    let serve = || {
        IS_SERVICE.set(true);
        jdk::run_as_service(SERVICE_NAME, |cx| {
            _ = SERVICE_ID.set(cx.peer().id);
            loop {
                report_freed(cx);
                let has_work = |it: &environment::Environment| !it.tags.lock().freed.is_empty();
                cx.block_until(None, |_| environment::all().any(has_work));
            }
        })
    };
    let service = SERVICE.get_or_init(|| {
        let spawned = std::thread::Builder::new().spawn(serve);
        spawned.ok().map(|it| it.thread().clone())
    });
    service.iter().for_each(std::thread::Thread::unpark);
}
