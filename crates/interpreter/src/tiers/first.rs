//! A method's first translation. Making it resolves nothing, so any thread may do so at any time.

use parking_lot::Mutex;
use runtime::{Method, MethodBody, Thread, Throws};

use super::policy;
use crate::ir::Listing;
use crate::link::invoke;
use crate::threaded::{self, Style, Tier, Translation};
use crate::{Mode, hooks, lower, optimize, settings};

/// Held while a method's current translation changes.
pub(super) static INSTALLING: Mutex<()> = Mutex::new(());

/// The method's code, for which its class is linked if need be.
#[inline]
pub fn prepare(cx: &mut Thread, method: &'static Method) -> Throws<&'static Translation> {
    if let Some(current) = Translation::current(method) {
        return Ok(current);
    }
    method.class().link(cx)?;
    Ok(translation_of(method))
}

/// The same for a method whose class has been linked, and so verified.
pub fn translation_of(method: &'static Method) -> &'static Translation {
    if let Some(current) = Translation::current(method) {
        return current;
    }
    let translation = translate(method);
    let _installing = INSTALLING.lock();
    Translation::current(method).unwrap_or_else(|| {
        let kept = translation.keep();
        kept.publish();
        kept
    })
}

pub(super) fn first_tier(method: &'static Method) -> Tier {
    if hooks::observes(method) {
        Tier::Observed
    } else if settings().mode == Mode::Plain || method.body().is_none() {
        Tier::Plain
    } else {
        Tier::Baseline
    }
}

pub(super) fn translate(method: &'static Method) -> Translation {
    let (body, tier) = (method.body(), first_tier(method));
    let listing = listing_of(method, body, tier, invoke::intrinsic_of(method));
    threaded::encode(method, body, &listing, style_of(tier))
}

pub(super) fn listing_of(
    method: &'static Method,
    body: Option<&'static MethodBody>,
    tier: Tier,
    leaf: Option<runtime::Leaf>,
) -> Listing {
    // Frames can move between translations only if each has every value in its slot.
    let is_debuggable = hooks::may_observe_more();
    let has_hooks = tier == Tier::Observed || hooks::watches_accesses();
    let marks = is_debuggable || has_hooks;
    let mut listing = lower::lower(method, body, lower::Options { leaf, marks });
    if has_hooks {
        let observers = if tier == Tier::Observed {
            hooks::observers_of(method)
        } else {
            0
        };
        hooks::insert(&mut listing, body, observers);
    }
    if !is_debuggable && marks {
        let statements = &mut listing.statements;
        statements.retain(|one| !matches!(one.instruction, crate::ir::Instruction::Mark));
    }
    if tier == Tier::Baseline && !is_debuggable {
        optimize::fold_operands(&mut listing);
    }
    listing
}

pub(super) fn style_of(tier: Tier) -> Style {
    Style {
        tier,
        masks: policy::masks_of(tier),
        is_debuggable: hooks::may_observe_more(),
    }
}
