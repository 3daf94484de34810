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
    Arena, Class, ClassBytes, Field, Handle, Loader, RuntimeConstantPool, Thread, Throws,
    exception, field, vm,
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

struct Supertypes {
    superclass: Option<&'static Class>,
    interfaces: Box<[&'static Class]>,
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
            let how = Definition { trusted, ..how };
            let file = OwnedClassFile::parse(cx, bytes, how.name, trusted)?;
            self.check_name(cx, &file, how)?;
            let supertypes = self.load_supertypes(cx, &file, how)?;
            let class = self.create(cx, file, supertypes, how)?;
            if !trusted {
                check_final_methods(cx, class)?;
            }
            self.publish(cx, class, how.source)
        })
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
        file: OwnedClassFile,
        Supertypes {
            superclass,
            interfaces,
        }: Supertypes,
        how: Definition,
    ) -> Throws<&'static Class> {
        let mut name = how.name.unwrap_or(file.name()).to_owned();
        let module = self.module_for(package_of(&name));
        if !how.trusted {
            check_supertypes(cx, &file, (self, module), superclass, &interfaces)?;
        }
        // SAFETY: the layout's names point into the class file's bytes or its pool's side storage,
        // which stay put when the file moves into the class.
        let lasting_file = unsafe { &*std::ptr::from_ref(&*file) };
        let layout = Layout::of(lasting_file, superclass, self.is_boot());
        let size = file.size() + layout.fields.len() * size_of::<Field>();
        let is_weak = how.hidden.is_some_and(|hidden| !hidden.strong);
        if !self.is_boot() {
            vm().class_space.make_room(cx, size)?;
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
        let mut shape = Shape::new(
            layout.kind,
            layout.instance_size,
            layout.references,
            arena.holder_cell(),
        );
        shape.may_be_holder = layout.may_be_holder;
        let class = vm().class_space.place(|word| {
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
            class.pool = Some(RuntimeConstantPool::new(word, file));
            class
        });
        arena.charge(size);
        if let Some(mirror) = mirror {
            const CLASS: &str = "java/lang/Class";
            class.attach_mirror(cx, mirror);
            let class_data = how.hidden.and_then(|hidden| hidden.class_data);
            cx.write(mirror, field!(CLASS, "classData"), class_data);
            cx.write(
                mirror,
                field!(CLASS, "protectionDomain"),
                how.protection_domain,
            );
        }
        if let Some(hidden) = how.hidden {
            let host = hidden.nest_host.unwrap_or(class);
            class.nest.get_or_init(|| (host, None));
            arena.depend_on(cx, host.arena);
        }
        Ok(class)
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
        Ok(recorded)
    }
}

fn announce(cx: &Thread, class: &'static Class, source: &str) {
    crate::notify(|listener| listener.class_loaded(cx, class));
    log::debug!("loaded {class} from {source}");
    let line = format_args!("{class} source: {source}");
    vm().heap.log().write(xlog::Level::Info, "class,load", line);
}
