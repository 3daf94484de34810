//! Mirrors: the `java.lang.Class` objects, which also hold their classes' static fields.

use classfile::{Constant, Kind};
use heap::Slot;

use super::layout::MIRROR_FIELDS;
use crate::{Arena, Class, Handle, KnownField, Object, Thread, Throws, Value, class, field, vm};

static CLASS_WORD: KnownField<i32> = KnownField::new("java/lang/Class", "vmClass");

impl Class {
    #[inline]
    pub fn of_mirror(mirror: Object<'_>) -> &'static Class {
        assert!(
            mirror.class().shape.kind == heap::ShapeKind::Mirror,
            "{} is not a class",
            mirror.class()
        );
        // SAFETY: a mirror holds the word of its class, and keeps that loaded.
        unsafe { Class::from_word(mirror.get(&CLASS_WORD) as u32) }
    }

    /// The root that holds the mirror.
    #[inline]
    pub fn mirror_root(&self) -> &'static Slot {
        self.mirror
    }
}

impl Thread {
    #[inline]
    pub fn mirror(&self, class: &Class) -> Handle {
        self.handle_of(class.mirror)
            .expect("a class has a mirror, after bootstrap")
    }

    /// A mirror of `size` bytes that belongs to no class yet; `None` until `java.lang.Class` is loaded.
    pub(crate) fn allocate_mirror(
        &mut self,
        size: u32,
        static_references: u32,
    ) -> Throws<Option<Handle>> {
        let Some(class) = class!("java/lang/Class").loaded() else {
            return Ok(None);
        };
        let mirror = self.allocate(class, size as usize, None)?;
        self.get(mirror)
            .set(field!("java/lang/Class", "vmSize", i32), size as i32);
        self.get(mirror).set(
            field!("java/lang/Class", "vmReferences", i32),
            static_references as i32,
        );
        Ok(Some(mirror))
    }

    /// Ties a new mirror to its class.
    pub(crate) fn attach_mirror(&self, class: &'static Class, mirror: Handle) {
        let object = self.get(mirror);
        Arena::set_root(class.mirror, object);
        object.set(&CLASS_WORD, class.word() as i32);
        let loader = class.loader.object.and_then(|root| self.object_in(root));
        object.set_reference(field!("java/lang/Class", "classLoader"), loader);
        object.set_reference(
            field!("java/lang/Class", "module"),
            class.module.object(self, class.loader),
        );
        let component = class
            .component()
            .and_then(|component| self.object_in(component.mirror));
        object.set_reference(field!("java/lang/Class", "componentType"), component);
        if vm().options.java_version >= 25 {
            object.set(
                field!("java/lang/Class", "modifiers", u16),
                class.modifiers().bits(),
            );
            object.set(
                field!("java/lang/Class", "primitive", bool),
                class.is_primitive(),
            );
        }
    }

    /// Gives mirrors to `java.lang.Class` and the classes that it needed.
    pub(crate) fn create_first_mirrors(&mut self) -> Throws<()> {
        class!("java/lang/Class").get(self)?;
        for class in vm().classes(self) {
            let statics = class.fields.iter().filter(|field| field.is_static());
            let size = statics
                .clone()
                .map(|field| field.offset + 8)
                .max()
                .unwrap_or(MIRROR_FIELDS)
                .next_multiple_of(8);
            let references = statics
                .filter(|field| field.basic_type.kind() == Some(Kind::Reference))
                .count();
            let mirror = self
                .allocate_mirror(size, references as u32)?
                .expect("java.lang.Class is loaded");
            self.attach_mirror(class, mirror);
        }
        Ok(())
    }

    /// Gives static fields the values of their `ConstantValue` attributes.
    pub(crate) fn set_constant_fields(&mut self, class: &'static Class) -> Throws<()> {
        let statics = class
            .file()
            .fields()
            .zip(class.fields())
            .filter(|(_, field)| field.is_static());
        for (member, field) in statics {
            let Some(index) = member.constant_value(class.pool()) else {
                continue;
            };
            self.scope(|cx| {
                let value: Value = match class.pool().get(index) {
                    Constant::Integer(value) => value.into(),
                    Constant::Long(value) => value.into(),
                    Constant::Float(value) => value.into(),
                    Constant::Double(value) => value.into(),
                    Constant::String(text) => cx.literal(class.pool().utf8_bytes(text))?.into(),
                    other => unreachable!("format checks allow no {other:?} as a constant value"),
                };
                cx.get(cx.mirror(class)).set_field(cx, field, value);
                Ok(())
            })?;
        }
        Ok(())
    }
}
