//! Access control (JVMS 5.4.4), and what a class may extend or override.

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
    } else {
        (!module.is_exported(target)).then_some(Denial::Unexported)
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
        self.initialization.trusted && (!self.loader.is_boot() || self.is_hidden())
    }
}

impl Thread {
    pub fn check_class_access(&mut self, from: &Class, target: &Class) -> Throws<()> {
        let denial = class_denial(from.loader, from.module, from.package(), target);
        let Some(denial) = denial.filter(|_| !from.is_unchecked()) else {
            return Ok(());
        };
        let target = target.element_class();
        let message = denial
            .explain(&from.to_string(), from.module, target)
            .unwrap_or_else(|| {
                format!(
                    "failed to access class {target} from class {from} ({})",
                    target.location_beside(self, from)
                )
            });
        Err(self.throw(exception::ILLEGAL_ACCESS, message))
    }

    /// Whether `from` may use a member of `declaring` that has `access`, named through `referenced`.
    pub(crate) fn can_access_member(
        &mut self,
        from: &'static Class,
        referenced: &Class,
        declaring: &'static Class,
        access: Access,
    ) -> Throws<bool> {
        if access.contains(Access::PUBLIC) || from == declaring || from.is_unchecked() {
            return Ok(true);
        }
        if access.contains(Access::PRIVATE) {
            return Ok(self.nest_host(from)? == self.nest_host(declaring)?);
        }
        let is_related = access.contains(Access::STATIC)
            || referenced.is_subtype_of(from)
            || from.is_subtype_of(referenced);
        Ok(from.shares_package(declaring)
            || access.contains(Access::PROTECTED) && from.is_subtype_of(declaring) && is_related)
    }

    /// The host of the class's nest. A class whose claim fails is its own host.
    pub fn nest_host(&mut self, class: &'static Class) -> Throws<&'static Class> {
        if let Some(host) = class.nest_host.get() {
            return Ok(host);
        }
        let claimed = match class
            .file
            .as_ref()
            .and_then(ClassFile::nest_host)
            .map(|index| self.resolve_class(class, index))
        {
            Some(Err(thrown))
                if class!("java/lang/VirtualMachineError").includes(self.thrown_class(&thrown)) =>
            {
                return Err(thrown);
            }
            Some(Err(_)) => {
                self.clear_exception();
                None
            }
            Some(Ok(host)) => Some(host),
            None => None,
        };
        let lists_class = |file: &ClassFile| {
            file.nest_members()
                .iter()
                .any(|member| file.pool.class_name(*member) == class.name)
        };
        let host = claimed.filter(|host| {
            host.shares_package(class) && host.file.as_ref().is_some_and(lists_class)
        });
        Ok(class.nest_host.get_or_init(|| host.unwrap_or(class)))
    }

    /// Checks the direct supertypes of a class that is being defined.
    pub(crate) fn check_supertypes(
        &mut self,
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
                    target.location(self)
                )),
                _ if target.access.contains(Access::FINAL) => {
                    Some(format!("cannot inherit from final class {target}"))
                }
                _ if !is_permitted && vm().options.java_version >= 25 => {
                    let message = format_args!(
                        "Failed listed permitted subclass check: class {} is not a permitted subclass of {target}",
                        name()
                    );
                    return Err(self.throw(exception::INCOMPATIBLE_CLASS_CHANGE, message));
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
                return Err(self.throw(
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
                return Err(self.throw(exception::ILLEGAL_ACCESS, message));
            }
        }
        Ok(())
    }

    pub(crate) fn check_final_methods(&mut self, class: &'static Class) -> Throws<()> {
        let finals = class.ancestry().skip(1).flat_map(Class::final_methods);
        for inherited in finals {
            let own = class.declared_method(inherited.name, inherited.descriptor);
            if own.is_some_and(|own| own.can_override_directly(inherited)) {
                let message = format_args!(
                    "class {class} overrides final method {inherited}{}",
                    inherited.descriptor
                );
                return Err(self.throw(exception::INCOMPATIBLE_CLASS_CHANGE, message));
            }
        }
        Ok(())
    }
}
