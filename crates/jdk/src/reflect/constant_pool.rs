//! `jdk.internal.reflect.ConstantPool`, through which the JDK decodes annotations.

use classfile::Constant::*;
use runtime::{Class, Handle, RuntimeConstantPool, Thread, Throws, class, exception, field};

use super::{new_field, new_method};
use crate::EXTENSIONS;
use crate::table::natives;

const POOL: &str = "jdk/internal/reflect/ConstantPool";

/// A native that reads the entry at an index, which must match `$pattern`.
macro_rules! entry {
    (|$cx:ident, $pool:ident, $index:ident| $pattern:pat => $result:expr) => {
        |$cx: &mut Thread, _: Handle, class: &'static Class, index: i32| {
            let ($pool, $index) = locate($cx, class, index)?;
            #[allow(unreachable_patterns, reason = "some natives take any entry")]
            match $pool.get($index) {
                $pattern => Ok($result),
                _ => Err($cx.throw(
                    exception::ILLEGAL_ARGUMENT,
                    "Wrong type at constant pool index",
                )),
            }
        }
    };
}

macro_rules! member {
    ($class:pat, $name_and_type:pat) => {
        Fieldref($class, $name_and_type)
            | Methodref($class, $name_and_type)
            | InterfaceMethodref($class, $name_and_type)
    };
}

natives! {
    "java/lang/Class" {
        "getConstantPool" => |cx: &mut Thread, class: &'static Class| {
            class.try_file().map(|_| new_pool(cx, class))
        },
    }
    "jdk/internal/reflect/ConstantPool" {
        "getSize0" => |_: &mut Thread, _: Handle, class: &'static Class| class.pool().len() as i32,
        "getTagAt0" => entry!(|cx, pool, index| entry => match entry {
            Unusable => 0,
            _ => pool.tag(index) as i8,
        }),
        "getIntAt0" => entry!(|cx, pool, index| Integer(value) => value),
        "getLongAt0" => entry!(|cx, pool, index| Long(value) => value),
        "getFloatAt0" => entry!(|cx, pool, index| Float(value) => value),
        "getDoubleAt0" => entry!(|cx, pool, index| Double(value) => value),
        "getUTF8At0" => entry!(|cx, pool, index| Utf8 => pool.utf8(index)),
        "getStringAt0" => entry!(|cx, pool, index| String(text) => cx.interned(pool.utf8(text))),
        "getClassAt0" => entry!(|cx, pool, index| Class(_) => pool.resolve_class(cx, index)),
        "getClassAtIfLoaded0" => entry!(|cx, pool, index| Class(_) => loaded(pool.class(), index)),
        "getClassRefIndexAt0" => entry!(|cx, pool, index| member!(owner, _) => owner),
        "getNameAndTypeRefIndexAt0" => entry!(|cx, pool, index|
            member!(_, name_and_type) | InvokeDynamic { name_and_type, .. } => name_and_type
        ),
        "getNameAndTypeRefInfoAt0" => entry!(|cx, pool, index| NameAndType(..) => {
            strings(cx, &<[&str; 2]>::from(pool.name_and_type(index)))
        }),
        "getMemberRefInfoAt0" => entry!(|cx, pool, index| member!(owner, _) => {
            let member = pool.member(index);
            strings(cx, &[pool.class_name(owner), member.name, member.descriptor])
        }),
        "getFieldAt0" => entry!(|cx, pool, index| Fieldref(..) => member_at(cx, pool.class(), index)),
        "getFieldAtIfLoaded0" => entry!(|cx, pool, index|
            Fieldref(owner, _) => loaded(pool.class(), owner).map(|_| member_at(cx, pool.class(), index))
        ),
        "getMethodAt0" => entry!(|cx, pool, index|
            Methodref(..) | InterfaceMethodref(..) => member_at(cx, pool.class(), index)
        ),
        "getMethodAtIfLoaded0" => entry!(|cx, pool, index|
            Methodref(owner, _) | InterfaceMethodref(owner, _) => {
                loaded(pool.class(), owner).map(|_| member_at(cx, pool.class(), index))
            }
        ),
    }
}

fn new_pool(cx: &mut Thread, class: &Class) -> Throws<Handle> {
    let pool = class!(POOL).get(cx)?;
    let pool = cx.new_instance(pool)?;
    cx.write(pool, field!(POOL, "constantPoolOop"), class.mirror(cx));
    Ok(pool)
}

/// The pool that has the class's constant with this index, and its index there.
fn locate(
    cx: &mut Thread,
    class: &'static Class,
    index: i32,
) -> Throws<(&'static RuntimeConstantPool, u16)> {
    let found = match u16::try_from(index) {
        Ok(index @ 1..) if usize::from(index) < class.pool().len() => Some((class.pool(), index)),
        Ok(index) => EXTENSIONS
            .iter()
            .find_map(|it| it.later_constant(class, index)),
        Err(_) => None,
    };
    found.ok_or_else(|| {
        cx.throw(
            exception::ILLEGAL_ARGUMENT,
            "Constant pool index out of bounds",
        )
    })
}

fn loaded(class: &Class, index: u16) -> Option<&'static Class> {
    class
        .pool()
        .resolved_class(index)
        .or_else(|| class.loader.find(class.pool().class_name(index)))
}

fn strings(cx: &mut Thread, texts: &[&str]) -> Throws<Handle> {
    let string = class!("java/lang/String").get(cx)?;
    cx.new_reference_array(string, texts, |cx, text| cx.new_string(text))
}

fn member_at(cx: &mut Thread, class: &'static Class, index: u16) -> Throws<Handle> {
    let member = class.pool().member(index);
    let owner = class.pool().resolve_class(cx, member.class)?;
    let found = match class.pool().get(index) {
        Fieldref(..) => owner
            .find_field(member.name, member.descriptor)
            .map(|field| new_field(cx, field)),
        _ => owner
            .find_method(member.name, member.descriptor)
            .map(|method| new_method(cx, method)),
    };
    found.ok_or_else(|| {
        cx.throw(
            "java/lang/RuntimeException",
            "Unable to look up member in target class",
        )
    })?
}
