//! Downcalls: `MethodHandle.linkToNative`, whose last argument describes the call.

use classfile::writer::ClassWriter;
use classfile::{Access, BasicType, descriptor};
use parking_lot::Mutex;
use runtime::{Arguments, Definition, Handle, Hidden, Method, Thread, Throws, field, vm};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{parameter_types, storages};
use crate::jni;
use crate::platform::abi::{ResultRegister, Storage, Words};
use crate::platform::floating_point;

/// What the JDK knows as a downcall stub.
struct Downcall {
    moves: Vec<Move>,
    stacked: usize,
    results: Vec<ResultRegister>,
    /// False for a critical function, during which no collection may happen.
    enters_safe_region: bool,
}

struct Move {
    slot: usize,
    /// Whether the slot holds an array or null, and the next one an offset from it.
    has_base: bool,
    to: Storage,
}

#[expect(clippy::too_many_arguments, reason = "the JDK's signature")]
pub(super) fn make(
    cx: &mut Thread,
    method_type: Handle,
    _abi: Handle,
    arguments: Handle,
    results: Handle,
    _needs_return_buffer: bool,
    _captured_state: i32,
    enters_safe_region: bool,
) -> i64 {
    let (mut moves, mut slot) = (Vec::new(), 0);
    for (basic_type, to) in
        parameter_types(cx.get(method_type)).zip(storages(cx.get(arguments), Storage::of_argument))
    {
        moves.extend(to.map(|to| Move {
            slot,
            has_base: basic_type == BasicType::Reference,
            to,
        }));
        slot += basic_type.slots();
    }
    let stacked = moves
        .iter()
        .map(|step| step.to.stacked())
        .max()
        .unwrap_or(0);
    let results = storages(cx.get(results), ResultRegister::new)
        .flatten()
        .collect();
    Box::into_raw(Box::new(Downcall {
        moves,
        stacked,
        results,
        enters_safe_region,
    })) as i64
}

pub(super) fn free(_: &mut Thread, address: i64) -> bool {
    // SAFETY: the JDK frees each stub once, when its `NativeEntryPoint` has been collected.
    drop(unsafe { Box::from_raw(address as *mut Downcall) });
    true
}

/// A static native method that takes what the call of `linkToNative` at pool entry `index` passes.
pub(crate) fn link_to_native(
    cx: &mut Thread,
    descriptor: &str,
) -> Throws<(&'static Method, Option<Handle>)> {
    static LINKED: Mutex<FxHashMap<&str, &Method>> =
        Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

    if let Some(method) = LINKED.lock().get(descriptor) {
        return Ok((method, None));
    }
    let name = "java/lang/invoke/Downcall";
    let mut writer = ClassWriter::new(61, Access::FINAL, name, "java/lang/Object");
    writer.declare_method(Access::STATIC | Access::NATIVE, "linkToNative", descriptor);
    let hidden = Some(Hidden {
        strong: true,
        ..Hidden::default()
    });
    let how = Definition {
        name: Some(name),
        source: "minijvm",
        hidden,
        trusted: true,
        ..Definition::default()
    };
    let class =
        vm().boot_loader
            .define_class(cx, writer.finish().expect("a small class").into(), how)?;
    class.initialize(cx)?;
    let method = &class.methods()[0];
    let last_slot = descriptor::parameter_slots(descriptor) - 1;
    let native: runtime::Native = Box::new(move |cx, arguments| Ok(call(cx, arguments, last_slot)));
    // SAFETY: the last argument describes the others, and the result, as the descriptor does.
    unsafe { method.bind(native) };
    LINKED.lock().insert(method.descriptor, method);
    Ok((method, None))
}

fn call(cx: &mut Thread, arguments: Arguments<'_>, last_slot: usize) -> u64 {
    let entry_point = arguments.object(cx, last_slot).expect("a NativeEntryPoint");
    let address = entry_point.get(field!(
        "jdk/internal/foreign/abi/NativeEntryPoint",
        "downcallStubAddress",
        i64
    ));
    // SAFETY: `make` made it, and the frame keeps its owner alive.
    let downcall = unsafe { &*(address as *const Downcall) };

    Words::with(downcall.stacked, |words| {
        let (mut function, mut buffer, mut captured) = (0, 0, 0);
        for &Move { slot, has_base, to } in &downcall.moves {
            let base = has_base
                .then(|| arguments.object(cx, slot))
                .flatten()
                .map_or(0, |array| array.address());
            let value = arguments
                .get::<i64>(slot + usize::from(has_base))
                .wrapping_add(base as i64) as u64;
            match to {
                Storage::Word(word) => words.0[word] = value,
                Storage::TargetAddress => function = value,
                Storage::ReturnBuffer => buffer = value,
                Storage::CapturedState => captured = value,
                Storage::VectorCount => {}
            }
        }
        // SAFETY: the program vouched for the function's type, and the linker checked the segments.
        let call = || unsafe {
            let mut results = words.call(function as usize);
            if captured != 0 {
                (captured as *mut i32)
                    .write(std::io::Error::last_os_error().raw_os_error().unwrap_or(0));
            }
            if buffer != 0 {
                for (register, word) in ResultRegister::in_buffer(&downcall.results) {
                    (buffer as *mut u64)
                        .add(word)
                        .write_unaligned(*register.of(&mut results));
                }
            }
            downcall
                .results
                .first()
                .map_or(0, |register| *register.of(&mut results))
        };
        if downcall.enters_safe_region {
            jni::in_native_code(cx, call)
        } else {
            floating_point::in_c_mode(call)
        }
    })
}
