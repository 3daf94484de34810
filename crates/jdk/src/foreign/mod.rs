//! The foreign-function API (`java.lang.foreign`), for JDK 21 and later.
//!
//! The JDK's linker takes structs apart and assigns registers. What is left to the VM is to move
//! primitive values between a frame and those registers.

mod downcall;
mod upcall;

pub(crate) use downcall::link_to_native;
use runtime::{Class, Object, field};

use crate::table::natives;

natives! {
    "jdk/internal/vm/ForeignLinkerSupport" {
        "isSupported0" => |_: &mut runtime::Thread| true,
    }
    "jdk/internal/foreign/abi/NativeEntryPoint" | "jdk/internal/foreign/abi/UpcallLinker"
    | "jdk/internal/foreign/abi/UpcallStubs" {
        "registerNatives" => |_: &mut runtime::Thread| (),
        "makeDowncallStub" => downcall::make,
        "freeDowncallStub0" => downcall::free,
        "makeUpcallStub" => upcall::make,
        "freeUpcallStub0" => upcall::free,
    }
}

/// Decodes a `VMStorage[]`.
fn storages<T>(array: Object<'_>, decode: fn(i8, i32) -> T) -> impl Iterator<Item = Option<T>> {
    const CLASS: &str = "jdk/internal/foreign/abi/VMStorage";
    (0..array.length()).map(move |index| {
        let storage = array.element(index)?;
        Some(decode(storage.get(field!(CLASS, "type", i8)), storage.get(field!(CLASS, "indexOrOffset", i32))))
    })
}

/// The parameter types of a `MethodType`.
fn parameter_types(method_type: Object<'_>) -> impl Iterator<Item = classfile::BasicType> {
    let types =
        method_type.reference(field!("java/lang/invoke/MethodType", "ptypes")).expect("a method type");
    (0..types.length())
        .filter_map(move |index| types.element(index))
        .map(|mirror| Class::of_mirror(mirror).basic_type)
}
