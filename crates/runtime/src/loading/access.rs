//! Access control (JVMS 5.4.4), and what a class may extend or override.
//!
//! The compiler checked all this once, but classes are compiled apart and may have changed since.
//!
//! | what is named | who may name it |
//! |---|---|
//! | a public class | classes of its module, and of modules that read it if it exports the package |
//! | any other class, or a package-private member | classes of the same package *and loader* |
//! | a protected member | those, and subclasses |
//! | a private member | the classes of its nest |

use classfile::{Access, ClassFile};

use crate::method_area::class::package_of;
use crate::{Class, Loader, Module, Thread, Throws, class, exception, vm};

/// Why a class in `package` of `module` of `loader` may not name `target`, if it may not.
fn class_denial(loader: &Loader, module: &Module, package: &str, target: &Class) -> Option<Denial> {
    let target = target.element_class();
    if target.loader == loader && target.package() == package {
        None
    } else if !target.access.contains(Access::PUBLIC) {
        Some(Denial::Private)
    } else if std::ptr::eq(module, target.module) || target.is_primitive() {
        None
    } else if !module.reads(target.module) {
        Some(Denial::Unread)
    } else if !module.is_exported(target) {
        Some(Denial::Unexported)
    } else {
        None
    }
}

enum Denial {
    Private,
    Unread,
    Unexported,
}

impl Denial {
    /// The message for a module's refusal.
    fn explain(&self, name: &str, module: &Module, target: &Class) -> Option<String> {
        let (theirs, package) = (target.module, target.package().replace('/', "."));
        let reason = match self {
            Denial::Private => return None,
            Denial::Unread => format!("{module} does not read {theirs}"),
            Denial::Unexported => format!("{theirs} does not export {package} to {module}"),
        };
        Some(format!(
            "class {name} (in {module}) cannot access class {target} (in {theirs}) because {reason}"
        ))
    }
}

impl Class {
    /// Whether both are in the same run-time package.
    pub fn shares_package(&self, other: &Class) -> bool {
        self.loader == other.loader && self.package() == other.package()
    }

    /// JDK 17's generated reflection accessors, and classes that the VM made, may access anything.
    pub fn is_unchecked(&self) -> bool {
        self.trusted && (!self.loader.is_boot() || self.is_hidden())
    }

    /// Throws `IllegalAccessError` unless this class may name `target`.
    pub fn check_class_access(&self, cx: &mut Thread, target: &Class) -> Throws<()> {
        if self.is_unchecked() {
            return Ok(());
        }
        let Some(denial) = class_denial(self.loader, self.module, self.package(), target) else {
            return Ok(());
        };
        let target = target.element_class();
        let message = denial
            .explain(&self.to_string(), self.module, target)
            .unwrap_or_else(|| {
                let places = target.location_beside(cx, self);
                format!("failed to access class {target} from class {self} ({places})")
            });
        Err(cx.throw(exception::ILLEGAL_ACCESS, message))
    }

    /// Whether this class may use a member of `declaring` that has `access`, named through `referenced`.
    pub(crate) fn can_access_member(
        &'static self,
        cx: &mut Thread,
        referenced: &Class,
        declaring: &'static Class,
        access: Access,
    ) -> Throws<bool> {
        if access.contains(Access::PUBLIC) || self == declaring || self.is_unchecked() {
            return Ok(true);
        }
        if access.contains(Access::PRIVATE) {
            return Ok(self.nest_host(cx)? == declaring.nest_host(cx)?);
        }
        let is_related = access.contains(Access::STATIC)
            || referenced.is_subtype_of(self)
            || self.is_subtype_of(referenced);
        Ok(self.shares_package(declaring)
            || access.contains(Access::PROTECTED) && self.is_subtype_of(declaring) && is_related)
    }

    /// The host of the class's nest, whose members share their private fields and methods. A class
    /// whose claim to a nest fails is its own host.
    pub fn nest_host(&'static self, cx: &mut Thread) -> Throws<&'static Class> {
        if let Some((host, _)) = self.nest.get() {
            return Ok(host);
        }
        let nest = match self.validate_nest_host(cx)? {
            Ok(host) => (host, None),
            Err(reason) => (self, Some(reason.into())),
        };
        Ok(self.nest.get_or_init(|| nest).0)
    }

    /// The host that the class file names, or why that is not this class's host.
    fn validate_nest_host(
        &'static self,
        cx: &mut Thread,
    ) -> Throws<Result<&'static Class, String>> {
        let Some(index) = self.try_file().and_then(ClassFile::nest_host) else {
            return Ok(Ok(self));
        };
        let host = match self.pool().resolve_class(cx, index) {
            Ok(host) => host,
            Err(thrown)
                if class!("java/lang/VirtualMachineError").includes(cx.thrown_class(&thrown)) =>
            {
                return Err(thrown);
            }
            Err(thrown) => {
                let (error, host) = (
                    cx.catch(thrown),
                    self.pool().class_name(index).replace('/', "."),
                );
                let error = cx.describe(error);
                return Ok(Err(format!(
                    "Nest host resolution of {self} with host {host} failed: {error}"
                )));
            }
        };
        let lists_this_class = |file: &ClassFile| {
            file.nest_members()
                .iter()
                .any(|member| file.pool.class_name(*member) == self.name)
        };
        let problem = if !host.shares_package(self) {
            "types are in different packages"
        } else if !host.try_file().is_some_and(lists_this_class) {
            "current type is not listed as a nest member"
        } else {
            return Ok(Ok(host));
        };
        Ok(Err(format!(
            "Type {self} (loader: {}) is not a nest member of type {host} (loader: {}): {problem}",
            self.loader.describe(cx),
            host.loader.describe(cx)
        )))
    }

    /// Why the class is not in the nest that it claims, once that has been found out.
    pub(crate) fn nest_error(&self) -> Option<&str> {
        self.nest.get()?.1.as_deref()
    }
}

/// Checks the direct supertypes of a class that is being defined.
pub(crate) fn check_supertypes(
    cx: &mut Thread,
    file: &ClassFile,
    (loader, module): (&Loader, &Module),
    superclass: Option<&'static Class>,
    interfaces: &[&'static Class],
) -> Throws<()> {
    let package = package_of(file.name());
    let supertypes = superclass.map(|class| (class, false)).into_iter();
    for (target, implemented) in
        supertypes.chain(interfaces.iter().map(|interface| (*interface, true)))
    {
        let name = || file.name().replace('/', ".");
        let is_permitted = target
            .file()
            .permitted_subclasses()
            .is_none_or(|permitted| {
                std::ptr::eq(module, target.module)
                    && (file.access.contains(Access::PUBLIC) || package == target.package())
                    && permitted
                        .iter()
                        .any(|index| target.pool().class_name(*index) == file.name())
            });
        let incompatibility = match (implemented, target.is_interface()) {
            (false, true) => Some(format!("has interface {target} as super class")),
            (true, false) => Some(format!(
                "can not implement {target}, because it is not an interface ({target} is in {})",
                target.location(cx)
            )),
            _ if target.access.contains(Access::FINAL) => {
                Some(format!("cannot inherit from final class {target}"))
            }
            _ if !is_permitted && vm().options.java_version >= 25 => {
                let message = format_args!(
                    "Failed listed permitted subclass check: class {} is not a permitted subclass of {target}",
                    name()
                );
                return Err(cx.throw(exception::INCOMPATIBLE_CLASS_CHANGE, message));
            }
            (false, _) if !is_permitted => {
                Some(format!("cannot inherit from sealed class {target}"))
            }
            (true, _) if !is_permitted => {
                Some(format!("cannot implement sealed interface {target}"))
            }
            _ => None,
        };
        if let Some(problem) = incompatibility {
            return Err(cx.throw(
                exception::INCOMPATIBLE_CLASS_CHANGE,
                format_args!("class {} {problem}", name()),
            ));
        }
        if let Some(denial) = class_denial(loader, module, package, target) {
            let role = if implemented {
                "superinterface"
            } else {
                "superclass"
            };
            let message = match denial.explain(&name(), module, target) {
                Some(reason) => format!("{role} access check failed: {reason}"),
                None => format!("class {} cannot access its {role} {target}", name()),
            };
            return Err(cx.throw(exception::ILLEGAL_ACCESS, message));
        }
    }
    Ok(())
}

pub(crate) fn check_final_methods(cx: &mut Thread, class: &'static Class) -> Throws<()> {
    let finals = class.ancestry().skip(1).flat_map(Class::final_methods);
    for inherited in finals {
        let own = class.declared_method(inherited.name, inherited.descriptor);
        if own.is_some_and(|own| own.can_override_directly(inherited)) {
            let message = format_args!(
                "class {class} overrides final method {inherited}{}",
                inherited.descriptor
            );
            return Err(cx.throw(exception::INCOMPATIBLE_CLASS_CHANGE, message));
        }
    }
    Ok(())
}
