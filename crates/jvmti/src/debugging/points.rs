//! The places at which an environment has asked to be told: bytecodes, fields, and the ends of frames.

use runtime::{Class, Field, Method};
use rustc_hash::FxHashMap;

use super::update_observed;
use crate::boundary::Call;
use crate::classes::{MethodId, MethodVersion};
use crate::error::{Error, Result, require};
use crate::threads::ThreadId;

#[derive(Default)]
pub(crate) struct Points {
    /// By method and offset. The class is there so that they can go with it.
    pub breakpoints: FxHashMap<(MethodId, u32), &'static Class>,
    pub watches: Vec<Watch>,
    pub frame_pops: FxHashMap<ThreadId, Vec<FramePop>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Watch {
    pub field: &'static Field,
    pub is_for_writes: bool,
}

/// A frame whose end is to be reported.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct FramePop {
    pub method: &'static Method,
    pub height: usize,
}

impl Points {
    pub fn clear_breakpoints_in(&mut self, class: &Class) {
        self.breakpoints.retain(|_, owner| *owner != class);
    }

    pub fn forget_classes(&mut self, is_gone: impl Fn(&Class) -> bool) {
        self.breakpoints.retain(|_, owner| !is_gone(owner));
        self.watches.retain(|watch| !is_gone(watch.field.class()));
        for frames in self.frame_pops.values_mut() {
            frames.retain(|frame| !is_gone(frame.method.class()));
        }
    }
}

pub(crate) fn change_breakpoint<const SETS: bool>(
    cx: &mut Call,
    version: MethodVersion,
    location: i64,
) -> Result {
    require(!version.is_obsolete, Error::InvalidMethodid)?;
    let code = version.code().ok().flatten();
    let mut offsets = code.iter().flat_map(|code| code.instructions());
    let found = offsets.find(|(pc, _)| i64::from(*pc) == location);
    let (pc, _) = found.ok_or(Error::InvalidLocation)?;

    let place = (MethodId::of(version.method), pc);
    let mut points = cx.environment.points.write();
    if SETS {
        let old = points.breakpoints.insert(place, version.method.class());
        require(old.is_none(), Error::Duplicate)?;
    } else {
        points.breakpoints.remove(&place).ok_or(Error::NotFound)?;
    }
    drop(points);
    update_observed(cx);
    Ok(())
}

pub(crate) fn change_access_watch<const SETS: bool>(
    cx: &mut Call,
    _: &'static Class,
    field: &'static Field,
) -> Result {
    change_watch(cx, field, false, SETS)
}

pub(crate) fn change_modification_watch<const SETS: bool>(
    cx: &mut Call,
    _: &'static Class,
    field: &'static Field,
) -> Result {
    change_watch(cx, field, true, SETS)
}

fn change_watch(cx: &mut Call, field: &'static Field, is_for_writes: bool, sets: bool) -> Result {
    let watch = Watch {
        field,
        is_for_writes,
    };
    let mut points = cx.environment.points.write();
    match (points.watches.contains(&watch), sets) {
        (true, true) => return Err(Error::Duplicate),
        (false, false) => return Err(Error::NotFound),
        (false, true) => points.watches.push(watch),
        (true, false) => points.watches.retain(|other| *other != watch),
    }
    drop(points);
    update_observed(cx);
    Ok(())
}
