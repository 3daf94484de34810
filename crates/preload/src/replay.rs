//! Goes through a list, ahead of the program.
//!
//! Invariant: no Java code runs here. The VM alone loads and links the bootstrap loader's classes.

use runtime::{Class, Thread, Throws, vm};

use crate::list;

/// How many steps are left to the program once it has caught up. Working on its very next steps would
/// only repeat its work.
const LEAP: usize = 150;

/// `find` gives the class of a name, if there is one.
pub(crate) fn replay(
    cx: &mut Thread,
    list: &str,
    find: impl Fn(&mut Thread, &str) -> Throws<Option<&'static Class>>,
) -> Throws<()> {
    let mut steps = list::steps(list);
    let mut class = None;
    while let Some(step) = steps.next() {
        cx.poll()?;
        if class.is_none_or(|class: &Class| class.name != step.class) {
            class = find(cx, step.class)?;
        }
        if let (Some(class), Some((name, descriptor))) = (class, step.method)
            && let Some(method) = class.declared_method(name, descriptor)
            && !vm().engine.prepare(cx, method)?
        {
            steps.nth(LEAP);
        }
    }
    Ok(())
}
