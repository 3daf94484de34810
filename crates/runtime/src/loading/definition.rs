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

impl Loader {
    pub fn define_class(
        &'static self,
        cx: &mut Thread,
        bytes: ClassBytes,
        how: Definition,
    ) -> Throws<&'static Class> {
        cx.scope(|cx| {
            let trusted = how.trusted || self.is_boot() || self.is_for_reflection(cx);

            let file = OwnedClassFile::parse(cx, bytes, how.name, trusted)?;
            let name = match how.name {
                Some(name) if how.hidden.is_none() && name != file.name() => {
                    let (first, second) = if vm().options.java_version > 17 {
                        (name, file.name())
                    } else {
                        (file.name(), name)
                    };
                    return Err(cx.throw(
                        exception::NO_CLASS_DEF,
                        format_args!("{first} (wrong name: {second})"),
                    ));
                }
                name => name.unwrap_or(file.name()).to_owned(),
            };
            if file.is_module() {
                let message =
                    format_args!("{name} is not a class because access_flag ACC_MODULE is set");
                return Err(cx.throw(exception::NO_CLASS_DEF, message));
            }
            if name.starts_with("java/") && !trusted && !self.is_platform(cx) {
                let package = package_of(&name).replace('/', ".");
                return Err(cx.throw(
                    exception::SECURITY,
                    format_args!("Prohibited package name: {package}"),
                ));
            }
            if cx
                .defining
                .iter()
                .any(|(id, other)| *id == self.id && *other == name)
            {
                return Err(cx.throw(exception::CLASS_CIRCULARITY, name));
            }
            cx.defining.push((self.id, name));
            let supertypes = self.load_supertypes(cx, &file);
            let (_, name) = cx.defining.pop().expect("pushed above");
            self.create(cx, name, file, supertypes?, Definition { trusted, ..how })
        })
    }

    fn load_supertypes(&'static self, cx: &mut Thread, file: &ClassFile) -> Throws<Supertypes> {
        let names = file.interfaces().map(|index| file.pool.class_name(index));
        let interfaces = names
            .map(|name| self.load_class(cx, name))
            .collect::<Throws<_>>()?;
        Ok((
            file.super_name()
                .map(|name| self.load_class(cx, name))
                .transpose()?,
            interfaces,
        ))
    }

    fn create(
        &'static self,
        cx: &mut Thread,
        name: String,
        file: OwnedClassFile,
        (superclass, interfaces): Supertypes,
        how: Definition,
    ) -> Throws<&'static Class> {
        let module = self.module_for(package_of(&name));
        if !how.trusted {
            check_supertypes(cx, &file, (self, module), superclass, &interfaces)?;
        }
        // SAFETY: the layout's names point into the class file's bytes or its pool's side storage,
        // which stay put when the file moves into the class.
        let layout = Layout::of(
            unsafe { &*std::ptr::from_ref(&*file) },
            superclass,
            self.is_boot(),
        );
        let size = file.size() + layout.fields.len() * size_of::<Field>();
        // The JDK must be able to load the classes that it needs to report a full method area.
        if !self.is_boot() {
            vm().class_space.make_room(cx, size)?;
        }
        let mirror = mirror::allocate(cx, layout.mirror_size, layout.static_references)?;

        // No safepoint from here until the class is complete.
        let is_weak = how.hidden.is_some_and(|hidden| !hidden.strong);
        let arena = if is_weak {
            Arena::new(mirror.map(|mirror| cx.get(mirror)))
        } else {
            self.arena
        };
        let class = vm().class_space.place(|word| {
            let name = if how.hidden.is_some() {
                format!("{name}+{word:#018x}")
            } else {
                name
            };
            let shape = Shape::new(
                layout.kind,
                layout.instance_size,
                layout.references,
                arena.holder_cell(),
            );
            let (access, mirror) = (file.access, arena.root(None));
            let outline = Outline {
                name,
                access,
                shape,
                superclass,
                interfaces,
                loader: self,
                arena,
                module,
                mirror,
            };
            let mut class = Class::new(word, outline);
            class.fields = layout
                .fields
                .into_iter()
                .map(|field| Field {
                    class: word,
                    ..field
                })
                .collect();
            class.hidden = how.hidden.is_some();
            class.initialization.trusted = how.trusted;
            class.pool = Some(RuntimeConstantPool::new(word, file));
            class
        });
        arena.charge(size);
        if let Some(mirror) = mirror {
            class.attach_mirror(cx, mirror);
            cx.write(
                mirror,
                field!("java/lang/Class", "protectionDomain"),
                how.protection_domain,
            );
            cx.write(
                mirror,
                field!("java/lang/Class", "classData"),
                how.hidden.and_then(|hidden| hidden.class_data),
            );
        }
        if let Some(hidden) = how.hidden {
            let (host, _) = class
                .nest
                .get_or_init(|| (hidden.nest_host.unwrap_or(class), None));
            arena.depend_on(cx, host.arena);
        }
        if !how.trusted {
            check_final_methods(cx, class)?;
        }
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
        announce(cx, class, how.source);
        Ok(recorded)
    }
}

type Supertypes = (Option<&'static Class>, Box<[&'static Class]>);

fn announce(cx: &Thread, class: &'static Class, source: &str) {
    crate::notify(|listener| listener.class_loaded(cx, class));
    log::debug!("loaded {class} from {source}");
    let line = format_args!("{class} source: {source}");
    vm().heap.log().write(xlog::Level::Info, "class,load", line);
}
