//! `Field`, `Method`, `Constructor`, `Parameter` and `RecordComponent` objects.
//!
//! A member's `slot` is its position among the fields or methods of its class file.

use classfile::{Access, Attributes, RecordComponent, descriptor};
use runtime::{
    Class, Field, Handle, KnownClass, Method, Thread, Throws, class, exception, field, method,
};

use super::class::is_record;
use super::mirrors;
use crate::EXTENSIONS;
use crate::table::natives;

const FIELD: &str = "java/lang/reflect/Field";
const METHOD: &str = "java/lang/reflect/Method";
const CONSTRUCTOR: &str = "java/lang/reflect/Constructor";
const COMPONENT: &str = "java/lang/reflect/RecordComponent";
const PARAMETER: &str = "java/lang/reflect/Parameter";

const ANNOTATIONS: &str = "RuntimeVisibleAnnotations";
const TYPE_ANNOTATIONS: &str = "RuntimeVisibleTypeAnnotations";

natives! {
    "java/lang/Class" {
        "getDeclaredFields0" => declared_fields,
        "getDeclaredMethods0" => |cx: &mut Thread, class: &'static Class, public_only: bool| {
            declared_methods(cx, class, public_only, class!(METHOD), |method| !method.name.starts_with('<'))
        },
        "getDeclaredConstructors0" => |cx: &mut Thread, class: &'static Class, public_only: bool| {
            declared_methods(cx, class, public_only, class!(CONSTRUCTOR), Method::is_constructor)
        },
        "getRecordComponents0" => record_components,
    }
    "java/lang/reflect/Executable" {
        "getParameters0" => parameters,
        "getTypeAnnotationBytes0" => |cx: &mut Thread, this: Handle| {
            let method = method_of(cx, this);
            attribute_bytes(cx, method.class(), method.member.attributes, TYPE_ANNOTATIONS)
        },
    }
    "java/lang/reflect/Field" {
        "getTypeAnnotationBytes0" => |cx: &mut Thread, this: Handle| {
            let field = field_of(cx, this);
            attribute_bytes(cx, field.class(), field.member().attributes, TYPE_ANNOTATIONS)
        },
    }
}

/// Sets reference fields of `$object`, an instance of `$class`.
macro_rules! fill {
    ($cx:ident, $object:ident: $class:ident { $($field:literal: $value:expr,)* }) => {$(
        let value = $value;
        $cx.write($object, field!($class, $field), value);
    )*};
}
pub(crate) use fill;

/// The class and slot of a reflected member.
macro_rules! place {
    ($object:expr, $class:ident) => {{
        let mirror = $object
            .reference(field!($class, "clazz"))
            .expect("a declaring class");
        (
            Class::of_mirror(mirror),
            $object.get(field!($class, "slot", i32)) as usize,
        )
    }};
}

/// The method that a `Method` or `Constructor` stands for.
pub(crate) fn method_of(cx: &Thread, executable: Handle) -> &'static Method {
    let object = cx.get(executable);
    let (class, slot) = if class!(METHOD).includes(object.class()) {
        place!(object, METHOD)
    } else {
        place!(object, CONSTRUCTOR)
    };
    &class.methods()[slot]
}

pub(crate) fn field_of(cx: &Thread, field: Handle) -> &'static Field {
    let (class, slot) = place!(cx.get(field), FIELD);
    &class.fields()[slot]
}

/// The flags that have a meaning for a method (JVMS table 4.6-A).
pub fn method_modifiers(method: &Method) -> i32 {
    i32::from(method.member.access.bits()) & 0x1dff
}

/// The flags that have a meaning for a field (JVMS table 4.5-A).
pub fn field_modifiers(field: &Field) -> i32 {
    i32::from(field.access.bits()) & 0x50df
}

/// Whether not even reflection may change the field.
pub(crate) fn is_trusted_final(field: &Field) -> bool {
    field.access.contains(Access::FINAL)
        && (field.is_static() || field.class().is_hidden() || is_record(field.class()))
}

/// An annotation attribute's body as a `byte[]`.
pub(super) fn attribute_bytes(
    cx: &mut Thread,
    class: &Class,
    attributes: Attributes<'static>,
    name: &str,
) -> Throws<Option<Handle>> {
    let redefined = EXTENSIONS
        .iter()
        .find_map(|it| it.annotations(class, attributes, name));
    let body = match &redefined {
        Some(body) => body.as_deref(),
        None => class.file().attribute(attributes, name),
    };
    body.map(|body| cx.new_array_of(body)).transpose()
}

fn signature(
    cx: &mut Thread,
    class: &Class,
    attributes: Attributes<'static>,
) -> Throws<Option<Handle>> {
    class
        .file()
        .signature_in(attributes)
        .map(|signature| cx.interned(signature))
        .transpose()
}

fn type_mirror(cx: &mut Thread, class: &Class, field_descriptor: &str) -> Throws<Handle> {
    class
        .load_type(cx, field_descriptor)
        .map(|class| class.mirror(cx))
}

fn blank(cx: &mut Thread, class: &KnownClass) -> Throws<Handle> {
    let class = class.get(cx)?;
    cx.new_instance(class)
}

pub(crate) fn new_field(cx: &mut Thread, field: &'static Field) -> Throws<Handle> {
    reflect_field(cx, field, field.member().attributes)
}

/// Takes the attributes from the caller, because `Field::member` searches the class file for them.
fn reflect_field(
    cx: &mut Thread,
    field: &Field,
    attributes: Attributes<'static>,
) -> Throws<Handle> {
    let (class, object) = (field.class(), blank(cx, class!(FIELD))?);
    fill!(cx, object: FIELD {
        "clazz": class.mirror(cx),
        "name": cx.interned(field.name)?,
        "type": type_mirror(cx, class, field.descriptor)?,
        "signature": signature(cx, class, attributes)?,
        "annotations": attribute_bytes(cx, class, attributes, ANNOTATIONS)?,
    });
    cx.get(object)
        .set(field!(FIELD, "slot", i32), field.index.into());
    cx.get(object)
        .set(field!(FIELD, "modifiers", i32), field_modifiers(field));
    cx.get(object)
        .set(field!(FIELD, "trustedFinal", bool), is_trusted_final(field));
    Ok(object)
}

/// A `Method`, or a `Constructor` for a constructor.
pub(crate) fn new_method(cx: &mut Thread, method: &'static Method) -> Throws<Handle> {
    let (class, attributes) = (method.class(), method.member.attributes);
    let parameters =
        descriptor::parameters(method.descriptor).map(|name| class.load_type(cx, name));
    let parameters = parameters.collect::<Throws<Vec<_>>>()?;
    let exceptions = method.member.exceptions(class.pool()).into_iter();
    let exceptions = exceptions.map(|index| class.load_named(cx, class.pool().class_name(index)));
    let exceptions = exceptions.collect::<Throws<Vec<_>>>()?;
    macro_rules! executable {
        ($class:ident) => {{
            let object = blank(cx, class!($class))?;
            fill!(cx, object: $class {
                "clazz": class.mirror(cx),
                "parameterTypes": mirrors(cx, &parameters)?,
                "exceptionTypes": mirrors(cx, &exceptions)?,
                "signature": signature(cx, class, attributes)?,
                "annotations": attribute_bytes(cx, class, attributes, ANNOTATIONS)?,
                "parameterAnnotations":
                    attribute_bytes(cx, class, attributes, "RuntimeVisibleParameterAnnotations")?,
            });
            cx.get(object).set(field!($class, "slot", i32), method.index.into());
            cx.get(object).set(field!($class, "modifiers", i32), method_modifiers(method));
            object
        }};
    }
    if method.is_constructor() {
        return Ok(executable!(CONSTRUCTOR));
    }
    let object = executable!(METHOD);
    fill!(cx, object: METHOD {
        "name": cx.interned(method.name)?,
        "returnType": type_mirror(cx, class, descriptor::return_type(method.descriptor))?,
        "annotationDefault": attribute_bytes(cx, class, attributes, "AnnotationDefault")?,
    });
    Ok(object)
}

fn declared_fields(cx: &mut Thread, class: &'static Class, public_only: bool) -> Throws<Handle> {
    class.link(cx)?;
    let fields = class
        .fields()
        .iter()
        .zip(class.try_file().into_iter().flat_map(|file| file.fields()));
    let fields: Vec<_> = fields
        .filter(|(field, _)| !public_only || field.access.contains(Access::PUBLIC))
        .collect();
    let component = class!(FIELD).get(cx)?;
    cx.new_reference_array(component, fields, |cx, (field, member)| {
        reflect_field(cx, field, member.attributes)
    })
}

fn declared_methods(
    cx: &mut Thread,
    class: &'static Class,
    public_only: bool,
    component: &KnownClass,
    is_wanted: fn(&Method) -> bool,
) -> Throws<Handle> {
    class.link(cx)?;
    let methods = class.methods().iter().filter(|method| is_wanted(method));
    let methods: Vec<_> = methods
        .filter(|method| !public_only || method.is(Access::PUBLIC))
        .collect();
    let component = component.get(cx)?;
    cx.new_reference_array(component, methods, new_method)
}

fn record_components(cx: &mut Thread, class: &'static Class) -> Throws<Option<Handle>> {
    let Some(components) = class.try_file().and_then(|file| file.record_components()) else {
        return Ok(None);
    };
    let component = class!(COMPONENT).get(cx)?;
    let reflect = |cx: &mut Thread,
                   RecordComponent {
                       name,
                       descriptor,
                       attributes,
                   }| {
        let (name, descriptor) = (class.pool().utf8(name), class.pool().utf8(descriptor));
        let accessor = class.find_method(name, &format!("(){descriptor}"));
        let object = cx.new_instance(component)?;
        fill!(cx, object: COMPONENT {
            "clazz": class.mirror(cx),
            "name": cx.interned(name)?,
            "type": type_mirror(cx, class, descriptor)?,
            "accessor": accessor.map(|accessor| new_method(cx, accessor)).transpose()?,
            "signature": signature(cx, class, attributes)?,
            "annotations": attribute_bytes(cx, class, attributes, ANNOTATIONS)?,
            "typeAnnotations": attribute_bytes(cx, class, attributes, TYPE_ANNOTATIONS)?,
        });
        Ok(object)
    };
    cx.new_reference_array(component, components, reflect)
        .map(Some)
}

fn parameters(cx: &mut Thread, executable: Handle) -> Throws<Option<Handle>> {
    let method = method_of(cx, executable);
    let pool = method.class().pool();
    let Some(parameters) = method.member.parameters(pool) else {
        return Ok(None);
    };
    let component = class!(PARAMETER).get(cx)?;
    let array = cx.new_reference_array(
        component,
        parameters.iter().enumerate(),
        |cx, (index, parameter)| {
            let name = match pool.try_utf8(parameter.name) {
                Some(name) => Some(cx.new_string(name)?),
                None if parameter.name == 0 => None,
                None => {
                    return Err(cx.throw(
                        exception::ILLEGAL_ARGUMENT,
                        "Wrong type at constant pool index",
                    ));
                }
            };
            let arguments = [
                name.into(),
                parameter.access.bits().into(),
                executable.into(),
                (index as i32).into(),
            ];
            method!(
                PARAMETER,
                "<init>",
                "(Ljava/lang/String;ILjava/lang/reflect/Executable;I)V"
            )
            .construct(cx, &arguments)
        },
    );
    array.map(Some)
}
