//! Mirrors: the `java.lang.Class` objects, which also hold their classes' static fields.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::fence;

use classfile::{Constant, Kind};

use super::layout::MIRROR_FIELDS;
use crate::{
    Arena, Class, Handle, KnownField, Object, Root, Thread, Throws, Value, class, field, vm,
};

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
    pub fn mirror_root(&self) -> &'static Root {
        self.mirror
    }

    #[inline]
    pub fn mirror(&self, cx: &Thread) -> Handle {
        cx.handle_of(self.mirror)
            .expect("a class has a mirror, after bootstrap")
    }

    /// Ties a new mirror to its class.
    pub(crate) fn attach_mirror(&'static self, cx: &Thread, mirror: Handle) {
        let object = cx.get(mirror);
        Arena::set_root(self.mirror, object);
        object.set(&CLASS_WORD, self.word() as i32);
        let loader = self.loader.object.and_then(|root| cx.object_in(root));
        object.set_reference(field!("java/lang/Class", "classLoader"), loader);
        // Early in the boot there is none yet, and another thread may be handing it out right now.
        // With the fence in `Module::set_object`, at least one of the two sees what the other has set.
        fence(SeqCst);
        if let Some(module) = self.module.object(cx, self.loader) {
            object.set_reference(field!("java/lang/Class", "module"), Some(module));
        }
        let component = self
            .component()
            .and_then(|component| cx.object_in(component.mirror));
        object.set_reference(field!("java/lang/Class", "componentType"), component);
        if vm().options.java_version >= 25 {
            object.set(
                field!("java/lang/Class", "modifiers", u16),
                self.modifiers().bits(),
            );
            object.set(
                field!("java/lang/Class", "primitive", bool),
                self.is_primitive(),
            );
        }
    }

    /// Gives static fields the values of their `ConstantValue` attributes.
    pub(crate) fn set_constant_fields(&'static self, cx: &mut Thread) -> Throws<()> {
        let statics = self
            .file()
            .fields()
            .zip(self.fields())
            .filter(|(_, field)| field.is_static());
        for (member, field) in statics {
            let Some(index) = member.constant_value(self.pool()) else {
                continue;
            };
            cx.scope(|cx| {
                let value: Value = match self.pool().get(index) {
                    Constant::Integer(value) => value.into(),
                    Constant::Long(value) => value.into(),
                    Constant::Float(value) => value.into(),
                    Constant::Double(value) => value.into(),
                    Constant::String(text) => cx.literal(self.pool().utf8_bytes(text))?.into(),
                    other => unreachable!("format checks allow no {other:?} as a constant value"),
                };
                cx.get(self.mirror(cx)).set_field(cx, field, value);
                Ok(())
            })?;
        }
        Ok(())
    }
}

/// A mirror of `size` bytes that belongs to no class yet; `None` until `java.lang.Class` is loaded.
pub(crate) fn allocate(
    cx: &mut Thread,
    size: u32,
    static_references: u32,
) -> Throws<Option<Handle>> {
    let Some(class) = class!("java/lang/Class").loaded() else {
        return Ok(None);
    };
    let mirror = cx.allocate(class, size as usize, None)?;
    cx.get(mirror)
        .set(field!("java/lang/Class", "vmSize", i32), size as i32);
    cx.get(mirror).set(
        field!("java/lang/Class", "vmReferences", i32),
        static_references as i32,
    );
    Ok(Some(mirror))
}

/// Gives mirrors to `java.lang.Class` and the classes that it needed.
pub(crate) fn create_first_mirrors(cx: &mut Thread) -> Throws<()> {
    class!("java/lang/Class").get(cx)?;
    for class in vm().classes(cx) {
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
        let mirror = allocate(cx, size, references as u32)?.expect("java.lang.Class is loaded");
        class.attach_mirror(cx, mirror);
    }
    Ok(())
}
