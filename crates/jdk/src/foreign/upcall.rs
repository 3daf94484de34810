//! Upcalls: C functions that invoke a method handle.

use classfile::BasicType;
use runtime::{Global, Handle, Method, Object, Thread, Value, field};
use smallvec::SmallVec;

use super::{parameter_types, storages};
use crate::jni::{self, Env};
use crate::platform::abi::{ResultRegister, Results, Storage};
use crate::platform::callback::{self, Incoming};

struct Upcall {
    /// A method handle whose type has only primitives.
    target: Global,
    parameters: Vec<(BasicType, Storage)>,
    results: Vec<ResultRegister>,
}

/// Returns the function's address, or 0 without memory.
pub(super) fn make(cx: &mut Thread, target: Handle, _abi: Handle, registers: Handle) -> i64 {
    const REGISTERS: &str = "jdk/internal/foreign/abi/UpcallLinker$CallRegs";
    let (target, registers) = (cx.get(target), cx.get(registers));
    let method_type = target
        .reference(field!("java/lang/invoke/MethodHandle", "type"))
        .expect("a type");
    let [arguments, results] = [field!(REGISTERS, "argRegs"), field!(REGISTERS, "retRegs")]
        .map(|field| registers.reference(field).expect("an array"));
    let upcall = Upcall {
        target: Global::new(target),
        parameters: parameter_types(method_type)
            .zip(storages(arguments, Storage::of_argument).flatten())
            .collect(),
        results: storages(results, ResultRegister::new).flatten().collect(),
    };
    let run =
        move |incoming: &Incoming| attached().enter(|cx| cx.scope(|cx| upcall.run(cx, incoming)));
    callback::new(Box::new(run)).unwrap_or(0) as i64
}

pub(super) fn free(_: &mut Thread, address: i64) -> bool {
    // SAFETY: the JDK frees each stub once, when its arena closes.
    unsafe { callback::free(address as usize) };
    true
}

/// A thread that C code started is attached as a daemon on its first upcall, until it ends.
fn attached() -> Env {
    struct Guest;
    impl Drop for Guest {
        fn drop(&mut self) {
            jni::detach();
        }
    }
    thread_local!(static GUEST: Guest = const { Guest });
    Env::current().unwrap_or_else(|| {
        let env =
            jni::attach_guest(None, None, true).expect("memory to attach the thread of an upcall");
        // Registered last, so that it runs before the destructors of what attaching has used.
        _ = GUEST.try_with(|_| ());
        env
    })
}

/// The method that `invokeBasic` calls on a method handle.
fn entry_of(handle: Object<'_>) -> Option<&'static Method> {
    let form = handle.reference(field!("java/lang/invoke/MethodHandle", "form"))?;
    crate::invoke::member_name::target(
        form.reference(field!("java/lang/invoke/LambdaForm", "vmentry"))?,
    )
}

impl Upcall {
    fn run(&self, cx: &mut Thread, incoming: &Incoming) -> Results {
        let target = self.target.get(cx).expect("a strong root");
        let method = entry_of(target).expect("a method handle is prepared when it is made");
        let mut buffer = [0u64; 4];
        let mut arguments = SmallVec::<[Value; 8]>::from_slice(&[cx.handle(target).into()]);
        // SAFETY: C code passes the words of the type that the program gave, and none is a reference.
        arguments.extend(self.parameters.iter().map(|&(basic_type, storage)| unsafe {
            let bits = if let Storage::Word(word) = storage {
                incoming.word(word)
            } else {
                (&raw mut buffer) as u64
            };
            Value::from_slot(cx, basic_type, bits)
        }));
        // There is no way to throw through C code.
        let Ok(result) = cx.invoke(method, &arguments) else {
            jni::describe_exception(cx);
            crate::report("Unrecoverable uncaught exception encountered. The VM will now exit");
            crate::halt(1)
        };
        if !matches!(result, Value::Void) {
            buffer[0] = result.to_slot(cx);
        }
        let mut results = Results::default();
        ResultRegister::in_buffer(&self.results)
            .for_each(|(register, word)| *register.of(&mut results) = buffer[word]);
        results
    }
}
