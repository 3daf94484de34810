//! Linking (JVMS 5.4): what happens to a loaded class before it may be initialised.
//!
//! The specification has three parts.
//!
//! - *Verification* (5.4.1) proves that the bytecode uses every value by its type, so that the engine
//!   need not check. The proof is the `classfile` crate's, which asks this module about other classes.
//! - *Preparation* (5.4.2) zeroes the static fields, which happened when their mirror was allocated,
//!   and imposes the loader constraints of overriding methods.
//! - *Resolution* (5.4.3) may wait until an instruction needs it, and here it does.

use classfile::{Access, ClassFile, Hierarchy, LoadFailed, VerifyError};

use crate::{Class, ClassState, Thread, Throws, Verify, exception, vm};

impl Class {
    /// Threads that race to link a class each do the work, which does no harm.
    pub fn link(&'static self, cx: &mut Thread) -> Throws<()> {
        if self.state() != ClassState::Loaded {
            return Ok(());
        }
        cx.check_native_stack()?;
        for supertype in self.superclass.iter().chain(&self.interfaces) {
            supertype.link(cx)?;
        }
        if self.needs_verification() && !self.confirm_verification(cx)? {
            self.verify(cx, self.file())?;
        }
        self.constrain_overriders(cx)?;
        if self.initialization.mark_linked() {
            crate::notify(|listener| listener.class_linked(cx, self));
        }
        Ok(())
    }

    /// The JDK's own classes are trusted, whichever built-in loader defines them.
    pub(super) fn needs_verification(&self) -> bool {
        if self.is_transformed {
            return self.verifies_changes();
        }
        let location = self.module.location.get();
        let is_from_image = location.is_some_and(|location| location.starts_with("jrt:"));
        match vm().options.verify {
            Verify::None => false,
            Verify::Remote => !(self.trusted || is_from_image && self.arena.is_permanent()),
            Verify::All => !self.is_unchecked(),
        }
    }

    /// Whether bytecode that a tool has put in the class is verified, as it is even in the JDK's.
    pub fn verifies_changes(&self) -> bool {
        vm().options.verify != Verify::None && !self.is_unchecked()
    }

    /// Verifies `file`, which is this class's or a new version of it.
    pub fn verify(&'static self, cx: &mut Thread, file: &ClassFile) -> Throws<()> {
        if !self.is_hidden() {
            return self.verify_as_named(cx, file);
        }
        // The verifier knows types by name. In a descriptor, the name in a hidden class's file means
        // the loader's class of that name, so the verifier must know the hidden class by another.
        let suffix = &self.name[self.name.rfind('+').expect("a hidden class's name")..];
        let Some(bytes) = file.with_name_suffix(suffix) else {
            let message = format_args!(
                "No room for a hidden class's name in class file {}",
                file.name()
            );
            return Err(cx.throw(exception::CLASS_FORMAT, message));
        };
        let renamed = ClassFile::parse(&bytes).expect("only the name has changed");
        self.verify_as_named(cx, &renamed)
    }

    fn verify_as_named(&'static self, cx: &mut Thread, file: &ClassFile) -> Throws<()> {
        let mut load = |name: &str| cx.scope(|cx| self.load_named(cx, name)).ok();
        match self.run_verifier(file, &mut load) {
            Ok(()) => Ok(()),
            Err(VerifyError::Rejected(message)) => Err(cx.throw(exception::VERIFY, message)),
            Err(VerifyError::Malformed(message)) => Err(cx.throw(exception::CLASS_FORMAT, message)),
            Err(VerifyError::Loading) => cx.check_exception(),
        }
    }

    pub(super) fn run_verifier(
        &'static self,
        file: &ClassFile,
        load: Load,
    ) -> Result<(), VerifyError> {
        let mut hierarchy = Verifying {
            load,
            class: self,
            name: file.name(),
        };
        classfile::verify(file, &mut hierarchy)
    }
}

/// Gives the class that a name means to the one being verified.
type Load<'a> = &'a mut dyn FnMut(&str) -> Option<&'static Class>;

/// Answers the verifier's questions, by loading classes.
struct Verifying<'a> {
    load: Load<'a>,
    class: &'static Class,
    /// What the verifier calls `class`.
    name: &'a str,
}

impl Verifying<'_> {
    fn load(&mut self, name: &str) -> Result<&'static Class, LoadFailed> {
        if name == self.name {
            return Ok(self.class);
        }
        (self.load)(name).ok_or(LoadFailed)
    }
}

impl Hierarchy for Verifying<'_> {
    fn is_interface(&mut self, class: &str) -> Result<bool, LoadFailed> {
        Ok(self.load(class)?.is_interface())
    }

    fn is_subclass(&mut self, class: &str, ancestor: &str) -> Result<bool, LoadFailed> {
        let ancestor = self.load(ancestor)?;
        Ok(self.load(class)?.is_subtype_of(ancestor))
    }

    fn super_name(&mut self, class: &str) -> Result<Option<String>, LoadFailed> {
        Ok(self
            .load(class)?
            .superclass
            .map(|superclass| superclass.name.to_owned()))
    }

    fn is_protected_elsewhere(
        &mut self,
        class: &str,
        name: &str,
        descriptor: &str,
    ) -> Result<bool, LoadFailed> {
        let class = self.load(class)?;
        let member = match descriptor.starts_with('(') {
            true => class
                .find_method(name, descriptor)
                .map(|method| (method.member.access, method.class())),
            false => class
                .find_field(name, descriptor)
                .map(|field| (field.access, field.class())),
        };
        Ok(member.is_some_and(|(access, owner)| {
            access.contains(Access::PROTECTED) && !owner.shares_package(self.class)
        }))
    }

    fn is_superclass_of_current(&mut self, class: &str) -> bool {
        self.class
            .ancestry()
            .skip(1)
            .any(|ancestor| ancestor.name == class)
    }
}
