//! The foreign function and memory API (`java.lang.foreign`). Its calls need JDK 21 or later.
//!
//! The JDK's linker takes structs apart and assigns registers. What is left to the VM is to move
//! primitive values between a frame and those registers.

mod downcall;
mod upcall;

pub(crate) use downcall::link_to_native;
use runtime::{Annotation, Class, Object, Thread, field};

use crate::natives::nothing;
use crate::table::natives;

natives! {
    "jdk/internal/vm/ForeignLinkerSupport" {
        "isSupported0" => |_: &mut Thread| true,
    }
    "jdk/internal/foreign/abi/NativeEntryPoint" | "jdk/internal/foreign/abi/UpcallLinker"
    | "jdk/internal/foreign/abi/UpcallStubs" {
        "registerNatives" => nothing,
        "makeDowncallStub" => downcall::make,
        "freeDowncallStub0" => downcall::free,
        "makeUpcallStub" => upcall::make,
        "freeUpcallStub0" => upcall::free,
    }
    "jdk/internal/misc/ScopedMemoryAccess" {
        "registerNatives" => nothing,
        "closeScope0" => close_scope,
    }
}

/// Waits out the accesses that began before a shared arena was marked as closed: each thread must
/// once be seen outside the `@Scoped` methods, which check the mark on entry.
fn close_scope(cx: &mut Thread) -> bool {
    let mut inside: Option<Vec<u64>> = None;
    while inside.as_ref().is_none_or(|threads| !threads.is_empty()) {
        cx.yield_now();
        inside = Some(cx.stop_the_world(|_, world| {
            let suspects = world.threads().filter(|thread| {
                inside
                    .as_ref()
                    .is_none_or(|ids| ids.contains(&thread.peer().id))
            });
            let is_inside = |thread: &&Thread| {
                thread
                    .find_frame(|frame| frame.method.has(Annotation::Scoped).then_some(()))
                    .is_some()
            };
            suspects
                .filter(is_inside)
                .map(|thread| thread.peer().id)
                .collect()
        }));
    }
    true
}

/// Decodes a `VMStorage[]`.
fn storages<T>(array: Object<'_>, decode: fn(i8, i32) -> T) -> impl Iterator<Item = Option<T>> {
    const CLASS: &str = "jdk/internal/foreign/abi/VMStorage";
    (0..array.length()).map(move |index| {
        let storage = array.element(index)?;
        Some(decode(
            storage.get(field!(CLASS, "type", i8)),
            storage.get(field!(CLASS, "indexOrOffset", i32)),
        ))
    })
}

/// The parameter types of a `MethodType`.
fn parameter_types(method_type: Object<'_>) -> impl Iterator<Item = classfile::BasicType> {
    let types = method_type
        .reference(field!("java/lang/invoke/MethodType", "ptypes"))
        .expect("a method type");
    (0..types.length())
        .filter_map(move |index| types.element(index))
        .map(|mirror| Class::of_mirror(mirror).basic_type)
}
