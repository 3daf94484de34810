//! Deriving a class from a class file (JVMS 5.3.5).
//!
//! 1. The file is parsed and its format checked, and it must have the name that was asked for.
//! 2. Its superclass and superinterfaces are loaded, and must be ones that it may extend.
//! 3. Its fields are laid out, and the class and its mirror are made.
//! 4. It is recorded in its loader's namespace, unless it is *hidden*.
//!
//! None of its code is verified or run yet, and the other classes that it mentions stay unloaded.

use classfile::ClassFile;
use heap::Shape;

use super::access::{check_final_methods, check_supertypes};
use super::circularity;
use super::parsing::OwnedClassFile;
use crate::method_area::class::{Outline, package_of};
use crate::method_area::layout::Layout;
use crate::method_area::mirror;
use crate::{
    Arena, Class, ClassBytes, Field, HOOKS, Handle, Loader, RuntimeConstantPool, Thread, Throws,
    Transformed, exception, field, vm,
};

#[derive(Clone, Copy, Default)]
pub struct Definition<'a> {
    /// The name that the class must have. A hidden class is given this name instead of its own.
    pub name: Option<&'a str>,
    /// Where the bytes came from, for `-verbose:class`.
    pub source: &'a str,
    pub protection_domain: Option<Handle>,
    pub hidden: Option<Hidden>,
    /// Made by the VM itself, so needing neither format checks nor verification.
    pub trusted: bool,
    /// Rewritten by a tool, so needing both whichever loader defines it.
    pub is_transformed: bool,
}

/// How to define a class that no loader's namespace lists.
#[derive(Clone, Copy, Default)]
pub struct Hidden {
    /// The host of the nest that the class joins.
    pub nest_host: Option<&'static Class>,
    /// Whether the class stays loaded as long as its loader. If not, the caller must take a handle
    /// to its mirror before the next safepoint.
    pub strong: bool,
    pub class_data: Option<Handle>,
}

pub(super) struct Supertypes {
    pub superclass: Option<&'static Class>,
    pub interfaces: Box<[&'static Class]>,
}

impl Loader {
    pub fn define_class(
        &'static self,
        cx: &mut Thread,
        bytes: ClassBytes,
        how: Definition,
    ) -> Throws<&'static Class> {
        cx.scope(|cx| {
            let trusted = how.trusted || self.is_boot() || self.is_for_reflection(cx);
            let mut how = Definition { trusted, ..how };
            let (bytes, when_defined) = match self.transform(cx, &bytes, &how) {
                Some(transformed) => (transformed.bytes.into(), Some(transformed.when_defined)),
                None => (bytes, None),
            };
            how.is_transformed = when_defined.is_some();
            let class = match self.create_from_draft(cx, &bytes, how)? {
                Some(class) => class,
                None => self.create(cx, bytes, how)?,
            };
            if !trusted {
                check_final_methods(cx, class)?;
            }
            if let Some(when_defined) = when_defined {
                when_defined(class);
            }
            self.publish(cx, class, how.source)
        })
    }

    fn transform(
        &'static self,
        cx: &mut Thread,
        bytes: &[u8],
        how: &Definition,
    ) -> Option<Transformed> {
        match how.hidden {
            None => HOOKS.transformer.get()?(cx, self, how, bytes),
            Some(_) => None,
        }
    }

    fn check_name(&self, cx: &mut Thread, file: &ClassFile, how: Definition) -> Throws<()> {
        let name = how.name.unwrap_or(file.name());
        if how.hidden.is_none() && name != file.name() {
            let message = match vm().options.java_version {
                17 => format!("{} (wrong name: {name})", file.name()),
                _ => format!("{name} (wrong name: {})", file.name()),
            };
            return Err(cx.throw(exception::NO_CLASS_DEF, message));
        }
        if file.is_module() {
            let message =
                format_args!("{name} is not a class because access_flag ACC_MODULE is set");
            return Err(cx.throw(exception::NO_CLASS_DEF, message));
        }
        if name.starts_with("java/") && !how.trusted && !self.is_platform(cx) {
            let package = package_of(name).replace('/', ".");
            let message = format_args!("Prohibited package name: {package}");
            return Err(cx.throw(exception::SECURITY, message));
        }
        Ok(())
    }

    fn load_supertypes(
        &'static self,
        cx: &mut Thread,
        file: &ClassFile,
        how: Definition,
    ) -> Throws<Supertypes> {
        let mut load = |name: &str| {
            if how.trusted && how.hidden.is_some() {
                return self.load_class_for_vm(cx, name);
            }
            let class = match self.find(name) {
                Some(class) => class,
                None => circularity::guard(cx, self, (file.name(), name), |cx| {
                    self.load_class(cx, name)
                })?,
            };
            self.check_package_access(cx, class, |_| how.protection_domain)?;
            Ok(class)
        };
        let names = file.interfaces().map(|index| file.pool.class_name(index));
        let interfaces = names.map(&mut load).collect::<Throws<_>>()?;
        let superclass = file.super_name().map(load).transpose()?;
        Ok(Supertypes {
            superclass,
            interfaces,
        })
    }

    fn create(
        &'static self,
        cx: &mut Thread,
        bytes: ClassBytes,
        how: Definition,
    ) -> Throws<&'static Class> {
        let is_well_formed = how.trusted && !how.is_transformed;
        let file = OwnedClassFile::parse(cx, bytes, how.name, is_well_formed)?;
        let supertypes = self.admit(cx, &file, how)?;
        let layout = self.lay_out(&file, &supertypes);
        let is_weak = how.hidden.is_some_and(|hidden| !hidden.strong);
        if !self.is_boot() {
            vm().class_space
                .make_room(cx, size_of_class(&file, &layout))?;
        } else if is_weak {
            // The JDK's classes are never refused: it needs them to report a full method area.
            vm().class_space.unload_if_due(cx);
        }
        let mirror = mirror::allocate(cx, layout.mirror_size, layout.static_references)?;

        // No safepoint from here until the class is complete.
        let arena = if is_weak {
            Arena::new(mirror.map(|mirror| cx.get(mirror)))
        } else {
            self.arena
        };
        let class = self.derive(file, supertypes, layout, arena, how);
        class.complete(cx, mirror, how);
        Ok(class)
    }

    /// Loads the supertypes, and throws unless this loader may have a class with this name and those.
    pub(super) fn admit(
        &'static self,
        cx: &mut Thread,
        file: &ClassFile,
        how: Definition,
    ) -> Throws<Supertypes> {
        self.check_name(cx, file, how)?;
        let supertypes = self.load_supertypes(cx, file, how)?;
        if !how.trusted {
            let module = self.module_for(package_of(how.name.unwrap_or(file.name())));
            check_supertypes(
                cx,
                file,
                (self, module),
                supertypes.superclass,
                &supertypes.interfaces,
            )?;
        }
        Ok(supertypes)
    }

    /// The layout is only for [`Loader::derive`], together with `file`.
    pub(super) fn lay_out(&self, file: &OwnedClassFile, supertypes: &Supertypes) -> Layout {
        // SAFETY: the layout's names point into the class file's bytes or its pool's side storage,
        // which stay put when the file moves into the class.
        let lasting_file = unsafe { &*std::ptr::from_ref(&**file) };
        Layout::of(lasting_file, supertypes.superclass, self.is_boot())
    }

    /// Makes all of a class that lies outside the heap.
    pub(super) fn derive(
        &'static self,
        file: OwnedClassFile,
        Supertypes {
            superclass,
            interfaces,
        }: Supertypes,
        layout: Layout,
        arena: &'static Arena,
        how: Definition,
    ) -> &'static Class {
        let mut name = how.name.unwrap_or(file.name()).to_owned();
        let module = self.module_for(package_of(&name));
        arena.charge(size_of_class(&file, &layout));
        let mut shape = Shape::new(
            layout.kind,
            layout.instance_size,
            layout.references,
            arena.holder_cell(),
        );
        shape.may_be_holder = layout.may_be_holder;
        vm().class_space.place_unlisted(|word| {
            if how.hidden.is_some() {
                name += &format!("+{word:#018x}");
            }
            let outline = Outline {
                name,
                access: file.access,
                shape,
                superclass,
                interfaces,
                loader: self,
                arena,
                module,
                mirror: arena.root(None),
            };
            let mut class = Class::new(word, outline);
            class.fields = layout.fields.into();
            for field in &mut class.fields {
                field.class = word;
            }
            class.hidden = how.hidden.is_some();
            class.trusted = how.trusted;
            class.is_transformed = how.is_transformed;
            class.pool = Some(RuntimeConstantPool::new(word, file));
            class
        })
    }

    /// Makes the class known, and returns the class that now has its name.
    fn publish(
        &'static self,
        cx: &mut Thread,
        class: &'static Class,
        source: &str,
    ) -> Throws<&'static Class> {
        let recorded = if class.is_hidden() {
            class
        } else {
            self.record_class(cx, class)?
        };
        // Two threads may race to load a boot class; the loser's copy is never seen.
        if recorded != class && !self.is_boot() {
            let (name, place) = (self.describe(cx), class.location(cx));
            let message = format_args!(
                "loader {name} attempted duplicate class definition for {class}. ({class} is in {place})"
            );
            return Err(cx.throw(exception::LINKAGE, message));
        }
        announce(cx, class, source);
        if recorded == class {
            // A listener may collect, and nothing else keeps a weak hidden class loaded yet.
            let _keep_loaded = cx.handle_of(class.mirror_root());
            crate::notify(|listener| listener.class_defined(cx, class));
        }
        Ok(recorded)
    }
}

impl Class {
    /// Lists a class that has been derived, and gives it its mirror and its nest.
    pub(super) fn complete(&'static self, cx: &Thread, mirror: Option<Handle>, how: Definition) {
        vm().class_space.list(self);
        if let Some(mirror) = mirror {
            const CLASS: &str = "java/lang/Class";
            self.attach_mirror(cx, mirror);
            let class_data = how.hidden.and_then(|hidden| hidden.class_data);
            cx.write(mirror, field!(CLASS, "classData"), class_data);
            cx.write(
                mirror,
                field!(CLASS, "protectionDomain"),
                how.protection_domain,
            );
        }
        if let Some(hidden) = how.hidden {
            let host = hidden.nest_host.unwrap_or(self);
            self.nest.get_or_init(|| (host, None));
            self.arena.depend_on(cx, host.arena);
        }
    }
}

fn size_of_class(file: &OwnedClassFile, layout: &Layout) -> usize {
    file.size() + layout.fields.len() * size_of::<Field>()
}

fn announce(cx: &Thread, class: &'static Class, source: &str) {
    crate::notify(|listener| listener.class_loaded(cx, class));
    log::debug!("loaded {class} from {source}");
    let line = format_args!("{class} source: {source}");
    vm().heap.log().write(xlog::Level::Info, "class,load", line);
}
