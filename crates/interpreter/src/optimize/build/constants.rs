//! Objects that are known while the code is being made, and those of their fields and elements that
//! will never change. Each of those is read now, and is a constant in its turn.

use classfile::{Access, Kind};
use heap::ShapeKind;
use runtime::{Class, Field, Object, Root};

use super::Builder;
use crate::ir::{Fact, Operand, Rooted};
use crate::link;
use crate::optimize::effects::Part;

/// Method handles, variable handles, and the memory segments that are reached through them.
const HANDLE_PACKAGES: [&str; 3] = [
    "java/lang/invoke",
    "jdk/internal/foreign",
    "jdk/internal/foreign/layout",
];

impl Builder<'_> {
    pub(super) fn constant_in(&mut self, root: Rooted) -> Operand {
        if self.knowledge.constants.contains_key(&root) {
            return Operand::Object(root);
        }
        let object = self.cx.object_in(root.0).expect("not null");
        self.constant(object, || root.0)
    }

    /// The same object always gets the same operand.
    fn constant(&mut self, object: Object, root: impl FnOnce() -> &'static Root) -> Operand {
        let mut known = self.knowledge.constants.keys();
        if let Some(root) = known.find(|root| root.0.get() == object.to_ref()) {
            return Operand::Object(*root);
        }
        let class = object.class();
        let mut fact = Fact::exactly(class);
        if class.is_array() {
            fact.length = Some(Operand::int(object.length() as i32));
        }
        let mirrored = (class.shape.kind == ShapeKind::Mirror).then(|| Class::of_mirror(object));
        let root = Rooted(root());
        self.knowledge.constants.insert(root, (fact, mirrored));
        Operand::Object(root)
    }

    /// For an object that has no root yet.
    pub(super) fn new_constant(&mut self, object: Object) -> Operand {
        let arena = self.request.method.class().arena;
        self.constant(object, || arena.root(Some(object)))
    }

    pub(super) fn constant_field(
        &mut self,
        holder: Operand,
        field: &'static Field,
    ) -> Option<Operand> {
        let Operand::Object(root) = holder else {
            return None;
        };
        let cx = self.cx;
        let holder = cx.object_in(root.0)?;
        if !field.is_static() && !holder.class().is_subtype_of(field.class()) {
            return None;
        }
        let is_final = never_changes(field);
        if !is_final && !field.is_stable() {
            return None;
        }
        let value = holder.field(cx, field);
        let constant = match value.kind()? {
            Kind::Reference => match value.reference() {
                Some(handle) => self.new_constant(cx.get(handle)),
                None => Operand::NULL,
            },
            _ => link::number(cx, value),
        };
        if field.descriptor.starts_with("[L") && field.is_stable() {
            self.stable_arrays.push(constant);
        }
        // Otherwise 0 and null may only mean that the field has not been set yet.
        let is_set = is_final && is_set_before_seen(field) || constant.bits() != Some(0);
        is_set.then_some(constant)
    }

    pub(super) fn constant_element(&mut self, array: Operand, index: Operand) -> Option<Operand> {
        let Operand::Object(root) = array else {
            return None;
        };
        if !self.stable_arrays.contains(&array) {
            return None;
        }
        let cx = self.cx;
        let (array, index) = (
            cx.object_in(root.0)?,
            usize::try_from(index.integer()?).ok()?,
        );
        if index >= array.length() {
            return None;
        }
        Some(self.new_constant(array.element(index)?))
    }
}

/// Whether the field of an object that exists now may be taken for a constant. Reflection can set
/// most final fields of instances, but not those of the JDK's own core packages.
fn never_changes(field: &'static Field) -> bool {
    let class = field.class();
    if !field.access.contains(Access::FINAL) {
        return false;
    }
    if !field.is_static() {
        let package = class.package();
        let is_core = class.loader.is_boot()
            && (package == "java/lang" || HANDLE_PACKAGES.contains(&package));
        // The VM itself sets the fields of some objects.
        let is_set_by_vm = matches!(class.name, "java/lang/Class" | "java/lang/invoke/CallSite");
        return is_core && !is_set_by_vm || Part::Field(field).is_immutable();
    }
    // `System` sets its three streams behind the language's back.
    class.is_initialized()
        && class.name != "java/lang/System"
        && !(class.may_set_finals_late() && class.sets_static_finals_late())
}

/// Whether a final field has its value before its holder can be a constant. Most constructors can
/// give their object away too early, but those of strings and handles do not.
fn is_set_before_seen(field: &'static Field) -> bool {
    let class = field.class();
    field.is_static()
        || class.loader.is_boot()
            && (class.name == "java/lang/String" || HANDLE_PACKAGES.contains(&class.package()))
}
