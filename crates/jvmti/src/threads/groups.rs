//! Thread groups. Their fields are read directly, since a suspended thread may hold their locks.

use jdk::tool_interface::{self, Reference};
use runtime::{Handle, Object, Thread, class, field, vm};

use super::{group_of, platform_threads};
use crate::boundary::{Block, Call, FromC, Out, OwnedText, set_array};
use crate::error::{Error, Result, require};

const GROUP: &str = "java/lang/ThreadGroup";

/// A `java.lang.ThreadGroup`.
pub(crate) struct Group(Handle);

impl FromC for Group {
    type C = Reference;

    fn from_c(cx: &Thread, reference: Reference) -> Result<Group> {
        let object = reference.handle(cx).ok_or(Error::InvalidThreadGroup)?;
        let is_group = class!(GROUP).includes(cx.class_of(object));
        require(is_group, Error::InvalidThreadGroup)?;
        Ok(Group(object))
    }
}

type List = Out<Block<Reference>>;

pub(crate) fn top(cx: &mut Call, count: Out<i32>, list: List) -> Result {
    let system = tool_interface::system_group(cx);
    set_array(count, list, cx.give_all(system))
}

/// A `jvmtiThreadGroupInfo`.
#[repr(C)]
pub(crate) struct GroupInfo {
    parent: Reference,
    name: OwnedText,
    max_priority: i32,
    is_daemon: bool,
}

pub(crate) fn info(cx: &mut Call, Group(group): Group, result: Out<GroupInfo>) -> Result {
    let parent = cx.read(group, field!(GROUP, "parent"));
    let parent = cx.give(parent);
    let group = cx.get(group);
    let name = group.reference(field!(GROUP, "name")).map(Object::to_name);
    result.set(GroupInfo {
        parent,
        name: Block::text_or_null(name.as_deref())?,
        max_priority: group.get(field!(GROUP, "maxPriority", i32)),
        is_daemon: group.get(field!(GROUP, "daemon", bool)),
    })
}

fn subgroups(group: Object<'_>) -> Vec<Object<'_>> {
    let elements = |field| {
        let array = group.reference(field).into_iter();
        array.flat_map(|array| (0..array.length()).filter_map(move |index| array.element(index)))
    };
    let mut subgroups: Vec<_> = elements(field!(GROUP, "groups")).collect();
    if vm().options.java_version > 17 {
        let referent = field!("java/lang/ref/Reference", "referent");
        let weak = elements(field!(GROUP, "weaks"));
        subgroups.extend(weak.filter_map(|reference| reference.reference(referent)));
    }
    subgroups
}

pub(crate) fn children(
    cx: &mut Call,
    Group(group): Group,
    thread_count: Out<i32>,
    thread_list: List,
    group_count: Out<i32>,
    group_list: List,
) -> Result {
    let mut threads = platform_threads(cx);
    threads.retain(|&thread| {
        let thread = cx.get(thread);
        group_of(thread) == Some(cx.get(group)) && !tool_interface::is_agent_thread(thread)
    });
    let groups = subgroups(cx.get(group)).into_iter();
    let groups: Vec<_> = groups.map(|group| cx.handle(group)).collect();
    set_array(thread_count, thread_list, cx.give_all(threads))?;
    set_array(group_count, group_list, cx.give_all(groups))
}
