//! Format checking (JVMS 4.8): everything about a class file that needs neither other classes nor
//! the meaning of its bytecode. Where the specification leaves room, HotSpot's choices are followed.

mod attributes;
mod constants;
mod flags;
mod names;
mod version;

use rustc_hash::FxHashSet;

use crate::pool::tag;
use crate::{Access, ClassFile, ConstantPool, FormatError, Member};
pub use version::check_version;

type Check<T = ()> = Result<T, FormatError>;

/// Fails with a formatted message, to which the class's name is added, unless the condition holds.
macro_rules! ensure {
    ($checker:expr, $condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($checker.malformed(format_args!($($message)+)));
        }
    };
}
use ensure;

struct Checker<'a> {
    class: &'a ClassFile<'a>,
    pool: &'a ConstantPool<'a>,
    major: u16,
    /// For each `Utf8` constant, the roles in which it has been found legal.
    legal: Vec<u8>,
}

impl ClassFile<'_> {
    /// Checks a class for a JDK that reads versions up to `max_major`. Afterwards no accessor panics.
    pub fn check_format(&self, max_major: u16, preview: bool) -> Result<(), FormatError> {
        check_version(self.bytes, self.name(), max_major, preview)?;
        let mut checker = Checker {
            class: self,
            pool: &self.pool,
            major: self.major,
            legal: vec![0; self.pool.len()],
        };
        checker.check_constants()?;
        checker.check_header()?;
        checker.check_members("field", self.fields(), Checker::check_field)?;
        checker.check_members("method", self.methods(), Checker::check_method)?;
        checker.check_class_attributes()
    }

    /// Whether this describes a module. Such a file is not a class: defining it is a `NoClassDefFoundError`.
    pub fn is_module(&self) -> bool {
        self.major >= 53 && self.access.contains(Access::MODULE)
    }
}

impl<'a> Checker<'a> {
    #[cold]
    fn malformed(&self, problem: std::fmt::Arguments) -> FormatError {
        FormatError::Malformed(format!("{problem} in class file {}", self.class.name()))
    }

    /// Checks that the constant which `user` refers to has the given tag.
    #[inline]
    fn constant(&self, index: u16, tag: u8, user: &str) -> Check {
        ensure!(
            self,
            self.pool.tag(index) == tag,
            "Invalid constant pool index {index} for {user}"
        );
        Ok(())
    }

    fn optional_constant(&self, index: u16, tag: u8, user: &str) -> Check {
        if index == 0 {
            Ok(())
        } else {
            self.constant(index, tag, user)
        }
    }

    fn is_interface(&self) -> bool {
        self.class.access.contains(Access::INTERFACE)
    }

    /// The name of a `Class` constant that must not be an array.
    fn plain_class(&self, index: u16, user: &str) -> Check<&'a str> {
        self.constant(index, tag::CLASS, user)?;
        let name = self.pool.class_name(index);
        ensure!(self, !name.starts_with('['), "Bad {user} name {name}");
        Ok(name)
    }

    fn check_header(&self) -> Check {
        let class = self.class;
        self.check_class_flags(class.access)?;
        if self.plain_class(class.this_class, "class")? != "java/lang/Object"
            || class.super_class != 0
        {
            let extends_object =
                self.plain_class(class.super_class, "superclass")? == "java/lang/Object";
            ensure!(
                self,
                extends_object || !self.is_interface(),
                "Interfaces must have java.lang.Object as superclass"
            );
        }
        let is_root = class.name() == "java/lang/Object";
        ensure!(
            self,
            !is_root || class.interfaces().len() == 0,
            "java.lang.Object cannot implement an interface"
        );
        let mut seen = FxHashSet::default();
        for interface in class.interfaces() {
            let name = self.plain_class(interface, "interface")?;
            ensure!(
                self,
                seen.insert(name),
                "Duplicate interface name \"{name}\""
            );
        }
        Ok(())
    }

    fn check_members(
        &mut self,
        what: &str,
        members: impl ExactSizeIterator<Item = Member<'a>>,
        check: fn(&mut Self, Member<'a>) -> Check,
    ) -> Check {
        let mut seen = FxHashSet::with_capacity_and_hasher(members.len(), Default::default());
        for member in members {
            check(self, member)?;
            let (name, descriptor) = (
                self.pool.utf8(member.name),
                self.pool.utf8(member.descriptor),
            );
            ensure!(
                self,
                seen.insert((name, descriptor)),
                "Duplicate {what} name \"{name}\" with signature \"{descriptor}\""
            );
        }
        Ok(())
    }

    fn check_field(&mut self, field: Member<'a>) -> Check {
        self.check_field_flags(field.access)?;
        self.check_field_signature(field.name, field.descriptor)?;
        self.check_field_attributes(field)
    }

    fn check_method(&mut self, method: Member<'a>) -> Check {
        let (name, descriptor) = self.check_method_signature(method.name, method.descriptor)?;
        self.check_method_flags(name, method.access)?;
        let slots =
            crate::descriptor::parameter_slots(descriptor) + usize::from(!method.is_static());
        ensure!(self, slots <= 255, "Too many arguments in method signature");
        self.check_method_attributes(method, slots)
    }
}
