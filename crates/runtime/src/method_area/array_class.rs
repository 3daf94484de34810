//! The classes that have no class file: those of arrays (JVMS 5.3.3) and of primitive types.

use classfile::{Access, BasicType};
use heap::{Shape, ShapeKind};

use super::class::Outline;
use super::layout::MIRROR_FIELDS;
use crate::loading::initialization::Initialization;
use crate::{Class, Module, Thread, Throws, class, exception, vm};

impl Thread {
    /// The class of arrays of `component`.
    #[inline]
    pub fn array_class(&mut self, component: &'static Class) -> Throws<&'static Class> {
        match component.array.get() {
            Some(class) => Ok(class),
            None => self.scope(|cx| cx.create_array_class(component)),
        }
    }

    fn create_array_class(&mut self, component: &'static Class) -> Throws<&'static Class> {
        let name = format!("[{}", component.descriptor());
        if component.basic_type == BasicType::Void
            || name.bytes().take_while(|byte| *byte == b'[').count() > 255
        {
            return Err(self.throw_plain(exception::ILLEGAL_ARGUMENT));
        }
        let _keep_loaded = self.mirror(component);
        let superclass = Some(class!("java/lang/Object").get(self)?);
        let interfaces = [
            class!("java/lang/Cloneable").get(self)?,
            class!("java/io/Serializable").get(self)?,
        ]
        .into();
        let mirror = self
            .allocate_mirror(MIRROR_FIELDS, 0)?
            .expect("java.lang.Class is loaded");
        let kind = match component.basic_type {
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
        } = *component;
        Ok(component.array.get_or_init(|| {
            let access = component.access & Access::PUBLIC | Access::ABSTRACT | Access::FINAL;
            let shape = Shape::new(
                kind,
                heap::ELEMENTS_OFFSET as u32,
                Box::default(),
                arena.holder(),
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
                component: Some(component),
                element_type: Some(component.basic_type),
                initialization: Initialization::complete(),
                ..Class::new(word, outline)
            });
            self.attach_mirror(class, mirror);
            class
        }))
    }

    pub(crate) fn create_primitive_classes(&mut self) -> Throws<()> {
        let loader = vm().boot_loader;
        for basic_type in BasicType::PRIMITIVES {
            let mirror = self
                .allocate_mirror(MIRROR_FIELDS, 0)?
                .expect("java.lang.Class is loaded");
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
            self.attach_mirror(class, mirror);
            vm().primitives[basic_type as usize].get_or_init(|| class);
        }
        Ok(())
    }
}
