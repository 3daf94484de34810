//! *Transformation*: before the VM reads a class file, each agent may rewrite it.
//!
//! ```text
//! the file ── agents that cannot retransform ──●── agents that can ── what the VM defines
//!                                              └ kept, for a retransformation to start from
//! ```

use std::cell::Cell;
use std::sync::Arc;

use runtime::{Class, Definition, Handle, Loader, Thread, Transformed, package_of};

use super::modules::call_library;
use super::versions::change_history;
use crate::boundary::{Argument, Block, modified_utf8};
use crate::environment::{self, Environment};
use crate::events::{Event, post_to};
use crate::phase::Phase;

/// What the agents are told about a class file.
pub(super) struct Subject<'a> {
    pub redefined: Option<&'static Class>,
    pub loader: &'static Loader,
    pub name: Option<&'a str>,
    pub protection_domain: Option<Handle>,
}

/// A class file that some agent has rewritten.
pub(super) struct Rewritten {
    pub bytes: Vec<u8>,
    /// What the agents that can retransform were given, if they have changed it.
    pub untransformed: Option<Arc<[u8]>>,
}

impl Subject<'_> {
    /// Shows `bytes` to all the agents.
    pub fn transform(&self, cx: &mut Thread, bytes: &[u8]) -> Option<Rewritten> {
        let first = self.show_to_group(cx, false, bytes);
        self.retransform(cx, first.as_deref().unwrap_or(bytes))
            .or(first.map(|bytes| Rewritten {
                bytes,
                untransformed: None,
            }))
    }

    /// Shows `bytes` to the agents that can retransform.
    pub fn retransform(&self, cx: &mut Thread, bytes: &[u8]) -> Option<Rewritten> {
        Some(Rewritten {
            bytes: self.show_to_group(cx, true, bytes)?,
            untransformed: Some(bytes.into()),
        })
    }

    fn show_to_group(
        &self,
        cx: &mut Thread,
        retransformers: bool,
        bytes: &[u8],
    ) -> Option<Vec<u8>> {
        let mut changed: Option<Vec<u8>> = None;
        for environment in environment::all() {
            if environment.is_retransformer.get() == Some(&retransformers) {
                let input = changed.as_deref().unwrap_or(bytes);
                changed = cx.scope(|cx| self.show(cx, environment, input)).or(changed);
            }
        }
        changed.filter(|changed| changed != bytes)
    }

    #[expect(unsafe_code)]
    fn show(&self, cx: &mut Thread, environment: &Environment, bytes: &[u8]) -> Option<Vec<u8>> {
        let name = self
            .name
            .map(|name| [modified_utf8(name), vec![0]].concat());
        let (new_length, new_bytes) = (Cell::new(0i32), Cell::new(Block::<u8>::NULL));
        let arguments = [
            self.redefined.map(|class| class.mirror(cx)).into(),
            self.loader.handle(cx).into(),
            Argument::pointer(name.as_ref().map_or(std::ptr::null(), Vec::as_ptr)),
            self.protection_domain.into(),
            (bytes.len() as i64).into(),
            Argument::pointer(bytes.as_ptr()),
            Argument::pointer(new_length.as_ptr()),
            Argument::pointer(new_bytes.as_ptr()),
        ];
        post_to(cx, environment, Event::ClassFileLoadHook, &arguments);
        // SAFETY: an agent that sets the pointer has allocated as many bytes as it says.
        unsafe {
            new_bytes
                .into_inner()
                .take(new_length.get().max(0) as usize)
        }
    }
}

/// The [`runtime::Transformer`].
pub(crate) fn transform_at_load(
    cx: &mut Thread,
    loader: &'static Loader,
    how: &Definition,
    bytes: &[u8],
) -> Option<Transformed> {
    if !Event::ClassFileLoadHook.is_wanted() {
        return None;
    }
    let subject = Subject {
        redefined: None,
        loader,
        name: how.name,
        protection_domain: how.protection_domain,
    };
    let Rewritten {
        bytes,
        untransformed,
    } = subject.transform(cx, bytes)?;
    if let Some(name) = how.name {
        allow_for_change(cx, loader, name);
    }
    let when_defined = Box::new(|class| {
        if untransformed.is_some() {
            change_history(class, |history| history.untransformed = untransformed);
        }
    });
    Some(Transformed {
        bytes,
        when_defined,
    })
}

/// Prepares the VM for the code that an agent has put in the class with this name.
pub(super) fn allow_for_change(cx: &mut Thread, loader: &'static Loader, name: &str) {
    if loader.is_boot() {
        jdk::tool_interface::library_class_changed(name);
    }
    // That code calls the agent's own classes, so a named module has to read the unnamed ones.
    if Phase::current() == Phase::Live
        && let Some(module) = loader.module_of(package_of(name))
        && !module.reads(&runtime::vm().boot_loader.unnamed_module)
        && let Some(object) = module.object(cx, loader)
    {
        // Recorded first, since the library's method may load more classes of this module.
        module.add_reads(Some(&runtime::vm().boot_loader.unnamed_module));
        let object = cx.handle(object);
        if call_library(cx, "transformedByAgent", &[object.into()]).is_err() {
            cx.clear_exception();
        }
    }
}
