//! A class as the method area holds it (JVMS 2.5.4).
//!
//! The class file is a description; a [`Class`] is what the VM makes of it once it knows the loader
//! and the supertypes. It keeps the file for names and bytecode, and adds what only run time can
//! tell: where each field lies, what the constant pool has resolved to, which methods calls have
//! selected, and how far initialisation has got. Java code sees a class only through its *mirror*,
//! the `java.lang.Class` object. Array and primitive classes are the same, without a file.
//!
//! Invariants: a class never moves, and lies low enough in memory for its address to be the 32-bit
//! class word of its instances. It is freed only with its whole [`Arena`].

use std::fmt;
use std::sync::OnceLock;

use classfile::{Access, BasicType, ClassFile, InnerClass};
use heap::{Shape, ShapeKind};

use super::dispatch::DispatchTable;
use super::lookup::Methods;
use super::subtype::Supertypes;
use crate::loading::initialization::Initialization;
use crate::{Arena, Field, Loader, Module, Root, RuntimeConstantPool};

#[repr(C)]
pub struct Class {
    /// First, because the collector finds it through the class word.
    pub shape: Shape,
    pub(crate) dispatch: DispatchTable,
    pub(crate) supertypes: Supertypes,
    pub(crate) component: Option<&'static Class>,
    pub(crate) element_type: Option<BasicType>,
    /// `Reference`, except for the classes of primitive types.
    pub basic_type: BasicType,
    pub access: Access,
    pub(crate) hidden: bool,
    /// Whether the class is from the JDK or the VM, and so needs no verification.
    pub(crate) trusted: bool,
    /// Whether a tool rewrote its file before it was defined.
    pub is_transformed: bool,
    pub(crate) modifiers: OnceLock<Access>,
    /// In internal form: `java/lang/String`, `[I`, `int`. A hidden class's ends in `+0x…`.
    pub name: &'static str,
    pub superclass: Option<&'static Class>,
    /// The direct superinterfaces.
    pub interfaces: Box<[&'static Class]>,
    pub loader: &'static Loader,
    pub arena: &'static Arena,
    pub module: &'static Module,
    /// The declared fields in class-file order, then any that the VM injects.
    pub(crate) fields: Box<[Field]>,
    pub(crate) field_index: OnceLock<Box<hashbrown::HashTable<u16>>>,
    pub(crate) methods: OnceLock<Methods>,
    /// With the class file. `None` for array and primitive classes.
    pub(crate) pool: Option<RuntimeConstantPool>,
    pub(crate) initialization: Initialization,
    pub(crate) mirror: &'static Root,
    /// The nest host and, if the class is its own host against its will, the reason.
    pub(crate) nest: OnceLock<(&'static Class, Option<Box<str>>)>,
    /// The classes that the verifier asked about, in order, if it ran before the class was linked.
    pub(crate) verified_against: OnceLock<Box<[&'static Class]>>,
    pub(crate) sets_finals_late: OnceLock<bool>,
    pub(crate) array: OnceLock<&'static Class>,
    /// What `name` borrows from.
    pub(crate) _name: Box<str>,
}

/// What every kind of class is made from.
pub(crate) struct Outline {
    pub name: String,
    pub access: Access,
    pub shape: Shape,
    pub superclass: Option<&'static Class>,
    pub interfaces: Box<[&'static Class]>,
    pub loader: &'static Loader,
    pub arena: &'static Arena,
    pub module: &'static Module,
    pub mirror: &'static Root,
}

impl Class {
    /// A class without members, for the caller to complete and then place at `word`.
    pub(crate) fn new(word: u32, outline: Outline) -> Class {
        let Outline {
            name,
            access,
            shape,
            superclass,
            interfaces,
            loader,
            arena,
            module,
            mirror,
        } = outline;
        let name = name.into_boxed_str();
        Class {
            shape,
            dispatch: DispatchTable::default(),
            supertypes: Supertypes::new(word, &name, access, superclass, &interfaces),
            component: None,
            element_type: None,
            basic_type: BasicType::Reference,
            access,
            hidden: false,
            trusted: false,
            is_transformed: false,
            modifiers: OnceLock::new(),
            // SAFETY: `_name` owns the text for as long as the class lives.
            name: unsafe { &*std::ptr::from_ref(&*name) },
            superclass,
            interfaces,
            loader,
            arena,
            module,
            fields: Box::default(),
            field_index: OnceLock::new(),
            methods: OnceLock::new(),
            pool: None,
            initialization: Initialization::default(),
            mirror,
            nest: OnceLock::new(),
            verified_against: OnceLock::new(),
            sets_finals_late: OnceLock::new(),
            array: OnceLock::new(),
            _name: name,
        }
    }

    /// The class word in the headers of this class's instances.
    #[inline(always)]
    pub fn word(&self) -> u32 {
        std::ptr::from_ref(self) as usize as u32
    }

    /// # Safety
    /// `word` is that of a class that is still loaded.
    #[inline(always)]
    pub unsafe fn from_word(word: u32) -> &'static Class {
        // SAFETY: the caller's promise.
        unsafe { &*(word as usize as *const Class) }
    }

    /// The class file; `None` for array and primitive classes.
    #[inline]
    pub fn try_file(&self) -> Option<&ClassFile<'static>> {
        self.pool.as_ref().map(RuntimeConstantPool::file)
    }

    #[inline]
    #[track_caller]
    pub fn file(&self) -> &ClassFile<'static> {
        self.pool().file()
    }

    /// The constant pool that the class was defined with. Bytecode uses that of its
    /// [body](crate::MethodBody), which is this one until the body is replaced.
    #[inline]
    #[track_caller]
    pub fn pool(&self) -> &RuntimeConstantPool {
        self.pool.as_ref().expect("a class that has a class file")
    }

    /// The fields that the class file declares.
    pub fn fields(&self) -> &[Field] {
        &self.fields[..self.try_file().map_or(0, |file| file.fields().len())]
    }

    #[inline]
    pub fn is_interface(&self) -> bool {
        self.access.contains(Access::INTERFACE)
    }

    #[inline]
    pub fn is_array(&self) -> bool {
        self.element_type.is_some()
    }

    #[inline]
    pub fn is_primitive(&self) -> bool {
        self.basic_type != BasicType::Reference
    }

    #[inline]
    pub fn is_hidden(&self) -> bool {
        self.hidden
    }

    /// An array class's component class.
    #[inline(always)]
    pub fn component(&self) -> Option<&'static Class> {
        self.component
    }

    /// How an array class stores its elements.
    #[inline(always)]
    pub fn element_type(&self) -> Option<BasicType> {
        self.element_type
    }

    /// The class of arrays of this class, if it has been created.
    #[inline]
    pub fn existing_array(&self) -> Option<&'static Class> {
        self.array.get().copied()
    }

    /// Log2 of an array class's element size.
    #[inline]
    pub fn element_shift(&self) -> u8 {
        match self.shape.kind {
            ShapeKind::PrimitiveArray { element_shift } => element_shift,
            _ => 2,
        }
    }

    /// The class itself, or an array's innermost component.
    pub fn element_class(&self) -> &Class {
        self.component.map_or(self, Class::element_class)
    }

    /// The class and its superclasses, nearest first.
    pub fn ancestry(&'static self) -> impl Iterator<Item = &'static Class> + Clone {
        std::iter::successors(Some(self), |class| class.superclass)
    }

    /// In internal form; empty for the unnamed package.
    pub fn package(&self) -> &str {
        package_of(self.element_class().name)
    }

    /// `I`, `[I` or `Ljava/lang/String;`.
    pub fn descriptor(&self) -> String {
        match self.basic_type {
            _ if self.is_array() => self.name.to_owned(),
            BasicType::Reference => format!("L{};", self.name),
            primitive => primitive.descriptor().to_owned(),
        }
    }

    /// Whether the `Class` entry at `index` of `file`, its own class file, means this class. No loader knows
    /// a hidden class, so that has only its `this_class` entry.
    pub fn is_named_at(&self, file: &ClassFile, index: u16) -> bool {
        index == file.this_class
            || !self.hidden && file.pool.try_class_name(index) == Some(self.name)
    }

    /// What the `InnerClasses` attribute says of the class itself, if it is nested.
    pub fn inner_class_entry(&self) -> Option<InnerClass> {
        let file = self.try_file()?;
        file.inner_classes()
            .into_iter()
            .find(|entry| self.is_named_at(file, entry.inner))
    }

    /// What `Class.getModifiers` returns: for a nested class, the flags that its source gave it.
    #[inline]
    pub fn modifiers(&self) -> Access {
        *self.modifiers.get_or_init(|| self.read_modifiers())
    }

    fn read_modifiers(&self) -> Access {
        if let Some(component) = self.component {
            let visibility = Access::PUBLIC | Access::PRIVATE | Access::PROTECTED;
            return component.modifiers() & visibility | Access::ABSTRACT | Access::FINAL;
        }
        self.inner_class_entry()
            .map_or(self.access, |inner| inner.access)
            - Access::SUPER
            - Access::MODULE
    }
}

/// The package of the class with this internal name.
pub fn package_of(name: &str) -> &str {
    let end = name.bytes().rposition(|byte| byte == b'/');
    &name[..end.unwrap_or(0)]
}

impl PartialEq for Class {
    #[inline(always)]
    fn eq(&self, other: &Class) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Class {}

impl std::hash::Hash for Class {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        self.word().hash(hasher);
    }
}

/// As `Class.getName` gives it.
impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let name = self.name.replace('/', ".");
        match name.rsplit_once('+') {
            Some((declared, suffix)) if self.element_class().hidden => {
                write!(f, "{declared}/{suffix}")
            }
            _ => f.pad(&name),
        }
    }
}

impl fmt::Debug for Class {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}
