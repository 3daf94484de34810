//! Work on a class that a spare thread does before the program asks for it, and that no program can see.
//!
//! Deriving a class depends only on its bytes and its supertypes, and verifying it only on the classes
//! that the verifier asks about. So another thread can *guess* those, without asking a loader, and do
//! the work. A class that is derived from guesses is a *draft*: it has no mirror, and nothing lists it.
//!
//! Invariant: the program's own thread still loads all that it would have, in the same order. It keeps
//! the early work only if that gives the very bytes and classes that were guessed.

use std::sync::OnceLock;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::definition::Supertypes;
use super::parsing::OwnedClassFile;
use crate::method_area::class::package_of;
use crate::method_area::mirror;
use crate::{Class, ClassBytes, ClassState, Definition, Loader, Method, Thread, Throws, vm};

/// Says what a loader will probably do, without asking it.
pub trait Guess {
    /// The class, or the draft, that a name will turn out to mean.
    fn class(&mut self, name: &str) -> Option<&'static Class>;

    /// The class file from which `loader` will define a name.
    fn bytes(&mut self, loader: &Loader, name: &str) -> Option<ClassBytes>;
}

/// A draft is never unloaded, so what it refers to must last too.
fn lasting_guess(guess: &mut dyn Guess, name: &str) -> Option<&'static Class> {
    let class = guess.class(name)?;
    (class.name == name && class.try_file().is_some() && class.arena.is_permanent())
        .then_some(class)
}

pub(crate) struct Draft {
    class: &'static Class,
    mirror_size: u32,
    static_references: u32,
}

/// A loader's drafts by name, with `None` once the definition of that name has begun. Unset until
/// the first draft is asked for, so that other loaders keep no names.
pub(crate) type Drafts = OnceLock<Mutex<FxHashMap<Box<str>, Option<Draft>>>>;

impl Loader {
    /// The class or the draft of this name, which is made if there is neither. `None` if anything is
    /// amiss: that is left for the definition to meet.
    pub fn draft(&'static self, name: &str, guess: &mut dyn Guess) -> Option<&'static Class> {
        if self.is_boot() || !self.arena.is_permanent() || !vm().class_space.has_room(0) {
            return None;
        }
        if let Some(class) = self.find(name) {
            return Some(class);
        }
        let drafts = self.drafts.get_or_init(Mutex::default);
        if let Some(known) = drafts.lock().get(name) {
            return known.as_ref().map(|draft| draft.class);
        }

        let file = OwnedClassFile::try_parse(guess.bytes(self, name)?, Some(name), false).ok()?;
        if file.name() != name || file.is_module() {
            return None;
        }
        let mut guess = |name: &str| lasting_guess(guess, name);
        let names = file.interfaces().map(|index| file.pool.class_name(index));
        let supertypes = Supertypes {
            interfaces: names.map(&mut guess).collect::<Option<_>>()?,
            superclass: Some(guess(file.super_name()?)?),
        };
        let layout = self.lay_out(&file, &supertypes);
        let draft = Draft {
            mirror_size: layout.mirror_size,
            static_references: layout.static_references,
            class: self.derive(file, supertypes, layout, self.arena, Definition::default()),
        };
        let mut drafts = drafts.lock();
        let kept = drafts.entry(name.into()).or_insert(Some(draft));
        kept.as_ref().map(|draft| draft.class)
    }

    /// The class file from which a draft has been made.
    pub fn drafted_bytes(&self, name: &str) -> Option<&'static [u8]> {
        let drafts = self.drafts.get()?.lock();
        Some(drafts.get(name)?.as_ref()?.class.file().bytes)
    }

    /// Creates the class from its draft, if there is one and its guesses hold.
    pub(super) fn create_from_draft(
        &'static self,
        cx: &mut Thread,
        bytes: &[u8],
        how: Definition,
    ) -> Throws<Option<&'static Class>> {
        let (Some(drafts), Some(name)) = (self.drafts.get(), how.name) else {
            return Ok(None);
        };
        if how.trusted || how.hidden.is_some() {
            return Ok(None);
        }
        let Some(Some(draft)) = drafts.lock().insert(name.into(), None) else {
            return Ok(None);
        };
        let (class, file) = (draft.class, draft.class.file());
        if file.bytes != bytes {
            return Ok(None);
        }
        let supertypes = self.admit(cx, file, how)?;
        if supertypes.superclass != class.superclass
            || supertypes.interfaces != class.interfaces
            || !std::ptr::eq(self.module_for(package_of(name)), class.module)
        {
            return Ok(None);
        }
        let mirror = mirror::allocate(cx, draft.mirror_size, draft.static_references)?;
        class.complete(cx, mirror, how);
        log::debug!("using the draft of {class}");
        Ok(Some(class))
    }
}

impl Class {
    fn is_verified(&self) -> bool {
        self.state() != ClassState::Loaded
            || !self.needs_verification()
            || self.verified_against.get().is_some()
    }

    /// Verifies the class against guesses, and says whether its methods may now be prepared.
    pub fn verify_early(&'static self, guess: &mut dyn Guess) -> bool {
        if self.is_verified() {
            return true;
        }
        if self.is_hidden() {
            return false;
        }
        let mut guessed = Vec::new();
        let verdict = self.run_verifier(self.file(), &mut |name| {
            let class = lasting_guess(guess, name)?;
            if !guessed.contains(&class) {
                guessed.push(class);
            }
            Some(class)
        });
        if verdict.is_ok() {
            self.verified_against.get_or_init(|| guessed.into());
        }
        verdict.is_ok()
    }

    /// Loads what the verifier would, and says whether an early verdict holds.
    pub(super) fn confirm_verification(&'static self, cx: &mut Thread) -> Throws<bool> {
        let Some(guessed) = self.verified_against.get() else {
            return Ok(false);
        };
        for &class in guessed {
            if cx.scope(|cx| self.load_named(cx, class.name))? != class {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl Method {
    /// See [`Engine::prepare`](crate::Engine::prepare). Does nothing until the class is verified.
    pub fn prepare(&'static self, cx: &Thread) -> bool {
        // SAFETY: the bytecode has passed the verifier, or is trusted.
        self.class().is_verified() && unsafe { vm().engine.prepare(cx, self) }
    }
}
