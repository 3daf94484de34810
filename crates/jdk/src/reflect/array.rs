//! `java.lang.reflect.Array`.

use classfile::BasicType::{self, *};
use runtime::{Class, Handle, Primitive, Thread, Throws, Value, exception};

use super::boxing::{box_value, unbox_as, widen};
use crate::table::natives;

natives! {
    "java/lang/reflect/Array" {
        "getLength" => |cx: &mut Thread, array: Handle| {
            element_type(cx, array).map(|_| cx.get(array).length() as i32)
        },
        "newArray" => |cx: &mut Thread, component: &'static Class, length: i32| {
            cx.new_array(component, length)
        },
        "multiNewArray" => new_multi_array,
        "get" => get,
        "getBoolean" => get_primitive::<bool>,
        "getByte" => get_primitive::<i8>,
        "getChar" => get_primitive::<u16>,
        "getShort" => get_primitive::<i16>,
        "getInt" => get_primitive::<i32>,
        "getLong" => get_primitive::<i64>,
        "getFloat" => get_primitive::<f32>,
        "getDouble" => get_primitive::<f64>,
        "set" => set,
        "setBoolean" => set_primitive::<bool>,
        "setByte" => set_primitive::<i8>,
        "setChar" => set_primitive::<u16>,
        "setShort" => set_primitive::<i16>,
        "setInt" => set_primitive::<i32>,
        "setLong" => set_primitive::<i64>,
        "setFloat" => set_primitive::<f32>,
        "setDouble" => set_primitive::<f64>,
    }
}

fn element_type(cx: &mut Thread, array: Handle) -> Throws<BasicType> {
    let element_type = cx.class_of(array).element_type();
    element_type.ok_or_else(|| cx.throw(exception::ILLEGAL_ARGUMENT, "Argument is not an array"))
}

fn primitive_type(cx: &mut Thread, array: Handle) -> Throws<BasicType> {
    match element_type(cx, array)? {
        Reference => Err(cx.throw(
            exception::ILLEGAL_ARGUMENT,
            "Argument is not an array of primitive type",
        )),
        primitive => Ok(primitive),
    }
}

fn position(cx: &mut Thread, array: Handle, index: i32) -> Throws<usize> {
    let position = usize::try_from(index)
        .ok()
        .filter(|index| *index < cx.get(array).length());
    position.ok_or_else(|| cx.throw_plain(exception::ARRAY_INDEX))
}

fn get(cx: &mut Thread, array: Handle, index: i32) -> Throws<Option<Handle>> {
    let (element_type, index) = (element_type(cx, array)?, position(cx, array, index)?);
    let value = cx.get(array).element_value(cx, index);
    box_value(cx, element_type, value)
}

fn get_primitive<T: Primitive>(cx: &mut Thread, array: Handle, index: i32) -> Throws<Value> {
    let (element_type, index) = (primitive_type(cx, array)?, position(cx, array, index)?);
    let value = cx.get(array).element_value(cx, index);
    widen(cx, (element_type, value), T::TYPE)
}

fn set(cx: &mut Thread, array: Handle, index: i32, element: Option<Handle>) -> Throws<()> {
    let (element_type, index) = (element_type(cx, array)?, position(cx, array, index)?);
    let component = cx.class_of(array).component().expect("an array");
    let value = match element_type {
        Reference
            if element.is_some_and(|element| !cx.class_of(element).is_subtype_of(component)) =>
        {
            return Err(cx.throw(exception::ILLEGAL_ARGUMENT, "array element type mismatch"));
        }
        Reference => element.into(),
        primitive => unbox_as(cx, element, primitive)?,
    };
    cx.get(array).set_element_value(cx, index, value);
    Ok(())
}

fn set_primitive<T: Primitive + Into<Value>>(
    cx: &mut Thread,
    array: Handle,
    index: i32,
    value: T,
) -> Throws<()> {
    let (element_type, index) = (primitive_type(cx, array)?, position(cx, array, index)?);
    let value = widen(cx, (T::TYPE, value.into()), element_type)?;
    cx.get(array).set_element_value(cx, index, value);
    Ok(())
}

fn new_multi_array(cx: &mut Thread, component: &'static Class, lengths: Handle) -> Throws<Handle> {
    let lengths = cx.get(lengths).elements::<i32>().to_vec();
    if !(1..=255).contains(&lengths.len()) {
        return Err(cx.throw(exception::ILLEGAL_ARGUMENT, "Wrong number of dimensions"));
    }
    let class = lengths
        .iter()
        .try_fold(component, |class, _| class.array_class(cx))?;
    cx.new_multi_array(class, &lengths)
}
