//! The variables of the memory model: fields and array elements.

use std::fmt;

use classfile::BasicType;
use classfile::dump::escaped;
use heap::ELEMENTS_OFFSET;
use runtime::{Class, Field, Object, Thread, Value};

use crate::datum::{self, Datum};

/// The holder of a static field is its class's mirror.
#[derive(Clone, Copy)]
pub struct Variable<'a> {
    pub holder: Object<'a>,
    pub field: Option<&'static Field>,
    /// Its position among the holder's variables.
    pub index: usize,
}

impl Variable<'_> {
    /// The element, or the field of one of the program's classes, at `offset`.
    pub fn at(holder: Object<'_>, offset: usize) -> Option<Variable<'_>> {
        if holder.class().is_array() {
            let index = offset.checked_sub(ELEMENTS_OFFSET)? >> holder.class().element_shift();
            return Variable::elements(holder, index, 1);
        }
        let is_static = holder.class().name == "java/lang/Class";
        // A mirror holds no inherited statics.
        let classes = if is_static {
            Class::of_mirror(holder).ancestry().take(1)
        } else {
            holder.class().ancestry().take(usize::MAX)
        };
        let mut fields = classes
            .take_while(|class| !class.loader.is_boot())
            .flat_map(Class::fields);
        let field = fields
            .find(|field| field.offset as usize == offset && field.is_static() == is_static)?;
        Some(Variable::of_field(holder, field))
    }

    pub fn of_field<'a>(holder: Object<'a>, field: &'static Field) -> Variable<'a> {
        Variable {
            holder,
            field: Some(field),
            index: Variable::index_of(field),
        }
    }

    /// The first of `count` elements from `index` on, if `holder` is an array that has them.
    pub fn elements(holder: Object<'_>, index: usize, count: usize) -> Option<Variable<'_>> {
        if !holder.class().is_array() || index + count > holder.length() {
            return None;
        }
        Some(Variable {
            holder,
            field: None,
            index,
        })
    }

    pub fn basic_type(self) -> BasicType {
        match self.field {
            Some(field) => field.basic_type,
            None => self.holder.class().element_type().expect("an array"),
        }
    }

    /// `Orchard.harvests`, `Tree#2.apples` or `int[2]#5[0]`.
    pub fn title(self, cx: &Thread) -> String {
        let holder = || Datum::from(self.holder).brief(cx);
        match self.field {
            Some(field) if field.is_static() => datum::field_title(field),
            Some(field) => format!("{}.{}", holder(), escaped(field.name)),
            None => format!("{}[{}]", holder(), self.index),
        }
    }

    pub fn offset(self) -> usize {
        let of_element = || ELEMENTS_OFFSET + (self.index << self.holder.class().element_shift());
        self.field
            .map_or_else(of_element, |field| field.offset as usize)
    }

    pub fn index_of(field: &Field) -> usize {
        let earlier = || count_instance_fields(&field.class().fields()[..field.index.into()]);
        if field.is_static() {
            field.index.into()
        } else {
            field.class().superclass.map_or(0, width) + earlier()
        }
    }

    pub fn value(self, cx: &Thread) -> Value {
        self.field.map_or_else(
            || self.holder.element_value(cx, self.index),
            |field| self.holder.field(cx, field),
        )
    }

    pub fn count_in_holder(self) -> usize {
        match self.field {
            None => self.holder.length(),
            Some(field) if field.is_static() => field.class().fields().len(),
            Some(_) => width(self.holder.class()),
        }
    }
}

fn count_instance_fields(fields: &[Field]) -> usize {
    fields.iter().filter(|field| !field.is_static()).count()
}

fn width(class: &'static Class) -> usize {
    class
        .ancestry()
        .map(|class| count_instance_fields(class.fields()))
        .sum()
}

impl fmt::Display for Variable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.field {
            Some(field) => f.write_str(&escaped(&field.to_string())),
            None => write!(
                f,
                "element {} of {}",
                self.index,
                datum::type_of(self.holder)
            ),
        }
    }
}
