//! A class hierarchy over class files in memory, and our verdict on a class in the words of `Judge`.

use minijvm_classfile::{
    Access, ClassFile, FormatError, Hierarchy, LoadFailed, VerifyError, check_version, verify,
};

use crate::exercise;
use crate::jdk::{Classes, Jdk};

pub struct Lookup<'a> {
    current: &'a ClassFile<'a>,
    sources: [&'a Classes; 2],
    /// The classes that the verifier asked for, in order.
    pub loaded: Vec<String>,
}

impl<'a> Lookup<'a> {
    pub fn new(current: &'a ClassFile<'a>, jdk: &'a Jdk, others: &'a Classes) -> Self {
        Self {
            current,
            sources: [&jdk.classes, others],
            loaded: Vec::new(),
        }
    }

    fn find(&self, name: &str) -> Result<ClassFile<'a>, LoadFailed> {
        let stored = || {
            self.sources
                .iter()
                .find_map(|classes| classes.get(name))
                .map(Vec::as_slice)
        };
        let bytes = if name == self.current.name() {
            Some(self.current.bytes)
        } else {
            stored()
        };
        ClassFile::parse(bytes.ok_or(LoadFailed)?).map_err(|_| LoadFailed)
    }

    fn load(&mut self, name: &str) -> Result<ClassFile<'a>, LoadFailed> {
        self.loaded.push(name.to_owned());
        self.find(name)
    }

    /// A class and its superclasses. A mutant may extend itself, so their number is bounded.
    fn lineage(&self, name: &str) -> impl Iterator<Item = ClassFile<'a>> {
        std::iter::successors(self.find(name).ok(), |class| {
            self.find(class.super_name()?).ok()
        })
        .take(100)
    }
}

impl Hierarchy for Lookup<'_> {
    fn is_interface(&mut self, class: &str) -> Result<bool, LoadFailed> {
        Ok(self.load(class)?.access.contains(Access::INTERFACE))
    }

    fn is_subclass(&mut self, class: &str, ancestor: &str) -> Result<bool, LoadFailed> {
        self.load(class)?;
        if self
            .lineage(class)
            .all(|class| class.super_name().is_some())
        {
            return Err(LoadFailed);
        }
        Ok(self
            .lineage(class)
            .any(|class| class.super_name() == Some(ancestor)))
    }

    fn super_name(&mut self, class: &str) -> Result<Option<String>, LoadFailed> {
        Ok(self.load(class)?.super_name().map(str::to_owned))
    }

    fn is_protected_elsewhere(
        &mut self,
        class: &str,
        name: &str,
        descriptor: &str,
    ) -> Result<bool, LoadFailed> {
        let package = |class: &ClassFile| {
            class
                .name()
                .rsplit_once('/')
                .unwrap_or_default()
                .0
                .to_owned()
        };
        let verdict = self.lineage(class).find_map(|class| {
            let mut members = class.fields().chain(class.methods());
            let member = members.find(|member| {
                (
                    class.pool.utf8(member.name),
                    class.pool.utf8(member.descriptor),
                ) == (name, descriptor)
            })?;
            Some(
                member.access.contains(Access::PROTECTED)
                    && package(&class) != package(self.current),
            )
        });
        Ok(verdict == Some(true))
    }

    fn is_superclass_of_current(&mut self, class: &str) -> bool {
        self.lineage(self.current.name())
            .any(|ancestor| ancestor.super_name() == Some(class))
    }
}

/// `accepted`, or the error. An accepted class must also make sense to the flow analysis.
pub fn verdict(bytes: &[u8], jdk: &Jdk, others: &Classes) -> String {
    let checked = check_version(bytes, "Subject", jdk.major, false)
        .and(ClassFile::parse(bytes))
        .and_then(|class| class.check_format(jdk.major, false).map(|()| class));
    let class = match checked {
        Ok(class) => class,
        Err(FormatError::Malformed(problem)) => {
            return format!("java.lang.ClassFormatError: {problem}");
        }
        Err(problem) => return format!("java.lang.UnsupportedClassVersionError: {problem}"),
    };
    match verify(&class, &mut Lookup::new(&class, jdk, others)) {
        Ok(()) => {
            exercise::analyze_everything(&class, 24);
            "accepted".into()
        }
        Err(VerifyError::Rejected(problem)) => format!("java.lang.VerifyError: {problem}"),
        Err(VerifyError::Malformed(problem)) => format!("java.lang.ClassFormatError: {problem}"),
        Err(VerifyError::Loading) => "java.lang.NoClassDefFoundError".into(),
    }
}

pub fn error_class(verdict: &str) -> &str {
    verdict
        .split(':')
        .next()
        .unwrap()
        .trim_start_matches("java.lang.")
}
