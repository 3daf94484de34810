//! The classes that have no class file: those of arrays (JVMS 5.3.3) and of primitive types.

use classfile::{Access, BasicType};
use heap::{Shape, ShapeKind};

use super::class::Outline;
use super::layout::MIRROR_FIELDS;
use super::mirror;
use crate::loading::initialization::Initialization;
use crate::{Class, Module, Thread, Throws, class, exception, vm};

impl Class {
    /// The class of arrays of this class.
    #[inline]
    pub fn array_class(&'static self, cx: &mut Thread) -> Throws<&'static Class> {
        match self.array.get() {
            Some(class) => Ok(class),
            None => cx.scope(|cx| self.create_array_class(cx)),
        }
    }

    fn create_array_class(&'static self, cx: &mut Thread) -> Throws<&'static Class> {
        let name = format!("[{}", self.descriptor());
        if self.basic_type == BasicType::Void
            || name.bytes().take_while(|byte| *byte == b'[').count() > 255
        {
            return Err(cx.throw_plain(exception::ILLEGAL_ARGUMENT));
        }
        let _keep_loaded = self.mirror(cx);
        let superclass = Some(class!("java/lang/Object").get(cx)?);
        let interfaces = [
            class!("java/lang/Cloneable").get(cx)?,
            class!("java/io/Serializable").get(cx)?,
        ]
        .into();
        let mirror = mirror::allocate(cx, MIRROR_FIELDS, 0)?.expect("java.lang.Class is loaded");
        let kind = match self.basic_type {
            BasicType::Reference => ShapeKind::ReferenceArray,
            primitive => ShapeKind::PrimitiveArray {
                element_shift: primitive.size().ilog2() as u8,
            },
        };
        let Class {
            loader,
            arena,
            module,
            ..
        } = *self;
        Ok(self.array.get_or_init(|| {
            let access = self.access & Access::PUBLIC | Access::ABSTRACT | Access::FINAL;
            let shape = Shape::new(
                kind,
                heap::ELEMENTS_OFFSET as u32,
                Box::default(),
                arena.holder_cell(),
            );
            let outline = Outline {
                name,
                access,
                shape,
                superclass,
                interfaces,
                loader,
                arena,
                module,
                mirror: arena.root(None),
            };
            let class = vm().class_space.place(|word| Class {
                component: Some(self),
                element_type: Some(self.basic_type),
                initialization: Initialization::complete(),
                ..Class::new(word, outline)
            });
            class.attach_mirror(cx, mirror);
            class
        }))
    }
}

pub(crate) fn create_primitive_classes(cx: &mut Thread) -> Throws<()> {
    let loader = vm().boot_loader;
    for basic_type in BasicType::PRIMITIVES {
        let mirror = mirror::allocate(cx, MIRROR_FIELDS, 0)?.expect("java.lang.Class is loaded");
        let outline = Outline {
            name: basic_type.name().into(),
            access: Access::PUBLIC | Access::ABSTRACT | Access::FINAL,
            shape: Shape::new(
                ShapeKind::Instance,
                heap::HEADER_SIZE as u32,
                Box::default(),
                None,
            ),
            superclass: None,
            interfaces: Box::default(),
            loader,
            arena: loader.arena,
            module: Module::java_base(),
            mirror: loader.arena.root(None),
        };
        let initialization = Initialization::complete();
        let class = vm().class_space.place(|word| Class {
            basic_type,
            initialization,
            ..Class::new(word, outline)
        });
        class.attach_mirror(cx, mirror);
        vm().primitives[basic_type as usize].get_or_init(|| class);
    }
    Ok(())
}
