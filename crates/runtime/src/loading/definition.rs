//! Deriving a class from a class file (JVMS 5.3.5).

use std::borrow::Cow;
use std::io::Write;

use classfile::{ClassFile, FormatError};
use heap::Shape;

use crate::method_area::class::{Outline, package_of};
use crate::method_area::layout::Layout;
use crate::{Arena, Class, Field, Handle, Loader, Thread, Throws, exception, field, vm};

/// A class file: borrowed from the mapped module image, or owned.
pub type ClassBytes = Cow<'static, [u8]>;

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

impl Thread {
    pub fn define_class(
        &mut self,
        loader: &'static Loader,
        bytes: ClassBytes,
        how: Definition,
    ) -> Throws<&'static Class> {
        self.scope(|cx| {
            // SAFETY: the bytes keep their address when `bytes` moves into the class, which drops
            // them after the file.
            let content: &'static [u8] = unsafe { &*std::ptr::from_ref(&*bytes) };
            let trusted = how.trusted || loader.is_boot() || loader.is_for_reflection(cx);
            let is_from_image = matches!(bytes, Cow::Borrowed(_));
            let file = cx.parse(content, how.name, trusted || is_from_image)?;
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
            if name.starts_with("java/") && !trusted && !loader.is_platform(cx) {
                let package = package_of(&name).replace('/', ".");
                return Err(cx.throw(
                    exception::SECURITY,
                    format_args!("Prohibited package name: {package}"),
                ));
            }
            if cx
                .defining
                .iter()
                .any(|(id, other)| *id == loader.id && *other == name)
            {
                return Err(cx.throw(exception::CLASS_CIRCULARITY, name));
            }
            cx.defining.push((loader.id, name));
            let supertypes = cx.load_supertypes(loader, &file);
            let (_, name) = cx.defining.pop().expect("pushed above");
            cx.create(
                loader,
                name,
                (file, bytes),
                supertypes?,
                Definition { trusted, ..how },
            )
        })
    }

    fn parse(
        &mut self,
        bytes: &'static [u8],
        name: Option<&str>,
        trusted: bool,
    ) -> Throws<ClassFile<'static>> {
        let options = &vm().options;
        let (newest, preview) = (options.java_version + 44, options.preview);
        let parsed = ClassFile::parse(bytes).or_else(|error| {
            classfile::check_version(bytes, name.unwrap_or("<Unknown>"), newest, preview)
                .and(Err(error))
        });
        let checked = parsed.and_then(|file| {
            if !trusted && !file.is_module() {
                file.check_format(newest, preview)?;
            }
            Ok(file)
        });
        checked.map_err(|error| {
            log::debug!("rejecting {}: {error}", name.unwrap_or("a class"));
            match error {
                FormatError::Malformed(_) => self.throw(exception::CLASS_FORMAT, error),
                FormatError::UnsupportedVersion(_) => {
                    self.throw(exception::UNSUPPORTED_CLASS_VERSION, error)
                }
            }
        })
    }

    fn load_supertypes(&mut self, loader: &'static Loader, file: &ClassFile) -> Throws<Supertypes> {
        let names = file.interfaces().map(|index| file.pool.class_name(index));
        let interfaces = names
            .map(|name| self.load_class(loader, name))
            .collect::<Throws<_>>()?;
        Ok((
            file.super_name()
                .map(|name| self.load_class(loader, name))
                .transpose()?,
            interfaces,
        ))
    }

    fn create(
        &mut self,
        loader: &'static Loader,
        name: String,
        (file, bytes): (ClassFile<'static>, ClassBytes),
        (superclass, interfaces): Supertypes,
        how: Definition,
    ) -> Throws<&'static Class> {
        let module = loader.module_for(package_of(&name));
        if !how.trusted {
            self.check_supertypes(&file, (loader, module), superclass, &interfaces)?;
        }
        // SAFETY: the layout's names point into the class file's bytes or its pool's side storage,
        // which stay put when the file moves into the class.
        let layout = Layout::of(
            unsafe { &*std::ptr::from_ref(&file) },
            superclass,
            loader.is_boot(),
        );
        let copied = if let Cow::Owned(bytes) = &bytes {
            bytes.len()
        } else {
            0
        };
        let size = copied + layout.fields.len() * size_of::<Field>() + file.pool.len() * 4;
        // The JDK must be able to load the classes that it needs to report a full method area.
        if !loader.is_boot() {
            self.reserve_metadata(size)?;
        }
        let mirror = self.allocate_mirror(layout.mirror_size, layout.static_references)?;

        // No safepoint from here until the class is complete.
        let is_weak = how.hidden.is_some_and(|hidden| !hidden.strong);
        let arena = if is_weak {
            Arena::new(mirror.map(|mirror| self.get(mirror)))
        } else {
            loader.arena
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
                arena.holder(),
            );
            let (access, mirror) = (file.access, arena.root(None));
            let outline = Outline {
                name,
                access,
                shape,
                superclass,
                interfaces,
                loader,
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
            class.file = Some(file);
            class.storage.0 = bytes;
            class
        });
        arena.charge(size);
        if let Some(mirror) = mirror {
            self.attach_mirror(class, mirror);
            self.write(
                mirror,
                field!("java/lang/Class", "protectionDomain"),
                how.protection_domain,
            );
            self.write(
                mirror,
                field!("java/lang/Class", "classData"),
                how.hidden.and_then(|hidden| hidden.class_data),
            );
        }
        if let Some(hidden) = how.hidden {
            let host = class
                .nest_host
                .get_or_init(|| hidden.nest_host.unwrap_or(class));
            arena.depend_on(self, host.arena);
        }
        if !how.trusted {
            self.check_final_methods(class)?;
        }
        let recorded = if class.is_hidden() {
            class
        } else {
            self.record_class(loader, class)?
        };
        // Two threads may race to load a boot class; the loser's copy is never seen.
        if recorded != class && !loader.is_boot() {
            let (loader, place) = (loader.describe(self), class.location(self));
            let message = format_args!(
                "loader {loader} attempted duplicate class definition for {class}. ({class} is in {place})"
            );
            return Err(self.throw(exception::LINKAGE, message));
        }
        self.announce(class, how.source);
        Ok(recorded)
    }

    fn announce(&self, class: &'static Class, source: &str) {
        crate::notify(|listener| listener.class_loaded(self, class));
        log::debug!("loaded {class} from {source}");
        if vm()
            .verbose_class
            .load(std::sync::atomic::Ordering::Relaxed)
        {
            let uptime = vm().started.elapsed().as_secs_f64();
            // A closed pipe is the program's to notice.
            let _ = writeln!(
                std::io::stdout(),
                "[{uptime:.3}s][info][class,load] {class} source: {source}"
            );
        }
    }
}

type Supertypes = (Option<&'static Class>, Box<[&'static Class]>);
