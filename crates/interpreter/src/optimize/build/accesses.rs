//! Fields and elements: spells their checks out as guards, and reads those that are constant now.

use classfile::{Access, BasicType, Kind};
use heap::ShapeKind;
use runtime::{Class, Field, Object, Root, vm};

use super::{Builder, Point};
use crate::ir::{Element, Fact, Guess, Instruction, Operand, Reason, Rooted, Test};
use crate::link;
use crate::optimize::Target;
use crate::optimize::effects::Part;

impl Builder<'_> {
    pub(super) fn constant_in(&mut self, root: Rooted) -> Operand {
        if self.knowledge.constants.contains_key(&root) {
            return Operand::Object(root);
        }
        let object = self.cx.object_in(root.0).expect("not null");
        self.constant(object, || root.0)
    }

    /// The same object always gets the same operand.
    pub(super) fn constant(
        &mut self,
        object: Object,
        root: impl FnOnce() -> &'static Root,
    ) -> Operand {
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

    pub(super) fn get_field(
        &mut self,
        at: &mut Point,
        object: Operand,
        field: &'static Field,
    ) -> Operand {
        self.check_non_null(at, object);
        if let Some(constant) = self.constant_field(object, field) {
            return constant;
        }
        let kind = field.basic_type.kind().expect("not void");
        self.value(kind, |result| Instruction::GetField {
            result,
            object,
            field,
        })
    }

    fn constant_field(&mut self, holder: Operand, field: &'static Field) -> Option<Operand> {
        let Operand::Object(root) = holder else {
            return None;
        };
        let cx = self.cx;
        let holder = cx.object_in(root.0)?;
        let is_its_field = field.is_static() || holder.class().is_subtype_of(field.class());
        if !is_its_field || !never_changes(field) {
            return None;
        }
        let value = holder.field(cx, field);
        let constant = match value.kind()? {
            Kind::Reference => match value.reference() {
                Some(handle) => {
                    let (object, arena) = (cx.get(handle), self.request.method.class().arena);
                    self.constant(object, || arena.root(Some(object)))
                }
                None => Operand::NULL,
            },
            _ => link::number(cx, value),
        };
        // An object's constructor may still be running.
        (field.is_static() || constant.bits() != Some(0)).then_some(constant)
    }

    pub(super) fn array_length(&mut self, at: &mut Point, array: Operand) -> Operand {
        self.check_non_null(at, array);
        self.value(Kind::Int, |result| Instruction::ArrayLength {
            result,
            array,
        })
    }

    fn check_index(&mut self, at: &mut Point, element: Element, array: Operand, index: Operand) {
        let mut length = self.array_length(at, array);
        if element == Element::Utf16 {
            length = self.compute(crate::ir::Operator::IShr, length, Operand::int(1));
        }
        self.guard(at, Test::InBounds { index, length }, true, Reason::Throws);
    }

    /// Whether the access is left to make its own checks, as no pass would give them back to it.
    fn checks_itself(&self, element: Element) -> bool {
        element == Element::Utf16 && self.request.target == Target::Threaded
    }

    pub(super) fn array_load(
        &mut self,
        at: &mut Point,
        element: Element,
        array: Operand,
        index: Operand,
    ) -> Operand {
        let result = self
            .graph
            .new_value(element.basic_type().kind().expect("not void"));
        let load = Instruction::ArrayLoad {
            result,
            element,
            array,
            index,
        };
        let value = if self.checks_itself(element) {
            self.add_checked(at, load)
        } else {
            self.check_index(at, element, array, index);
            self.add(load, |_| None)
        };
        value.unwrap_or(result.into())
    }

    pub(super) fn array_store(
        &mut self,
        at: &mut Point,
        mut element: Element,
        array: Operand,
        index: Operand,
        value: Operand,
    ) {
        if self.checks_itself(element) {
            self.add_checked(
                at,
                Instruction::ArrayStore {
                    element,
                    array,
                    index,
                    value,
                },
            );
            return;
        }
        self.check_index(at, element, array, index);
        if element == Element::Of(BasicType::Reference) {
            self.guard(at, Test::CanStore { array, value }, true, Reason::Throws);
        }
        if element == Element::ByteOrBoolean && self.holds_bytes(at, array, value) {
            element = Element::Of(BasicType::Byte);
        }
        self.add_plain(Instruction::ArrayStore {
            element,
            array,
            index,
            value,
        });
    }

    /// Whether `bastore` need not find out if its array is one of `boolean`s.
    fn holds_bytes(&mut self, at: &mut Point, array: Operand, value: Operand) -> bool {
        let Some(class) = vm().primitive(BasicType::Byte).existing_array() else {
            return false;
        };
        let Fact { low, high, .. } = self.knowledge.fact(value);
        let is_bit = low >= 0 && high <= 1;
        let is_unknown = !self.knowledge.fact(array).is_exact;
        if self.request.target == Target::Machine
            && is_unknown
            && !is_bit
            && self.may_guess(at, Guess::Operand)
        {
            let test = Test::IsExactly {
                object: array,
                class,
            };
            self.guard(at, test, true, Reason::Guessed(Guess::Operand));
        }
        self.knowledge.fact(array).exact_class() == Some(class)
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
        let is_core =
            class.loader.is_boot() && matches!(class.package(), "java/lang" | "java/lang/invoke");
        // The VM itself sets the fields of some objects.
        let is_set_by_vm = matches!(class.name, "java/lang/Class" | "java/lang/invoke/CallSite");
        return is_core && !is_set_by_vm || Part::Field(field).is_immutable();
    }
    // `System` sets its three streams behind the language's back.
    class.is_initialized()
        && class.name != "java/lang/System"
        && !(class.may_set_finals_late() && class.sets_static_finals_late())
}
