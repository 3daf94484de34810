//! The Java Native Interface, and the `libjvm.so` that the JDK's native libraries expect.
//!
//! | module | job |
//! |---|---|
//! | `library` | finds a `native` method's C function |
//! | `call` | Java to C |
//! | `env`, `convert` | C to the VM: leaving the safe region, and translating arguments |
//! | `functions` | the `JNIEnv` table |
//! | `references`, `locals`, `exceptions`, `classes`, `members`, `strings`, `arrays`, `buffers` | the functions in it |
//! | `invocation` | the `JavaVM` table |
//! | `embedding` | creating and destroying a VM inside another program |
//! | `exports`, `stubs` | the `JVM_*` symbols |
//! | `variadic.c` | the functions that take `...` or a `va_list` |

mod arrays;
mod buffers;
mod call;
mod classes;
mod convert;
pub mod embedding;
mod env;
mod exceptions;
mod exports;
mod functions;
mod invocation;
mod library;
mod locals;
mod members;
mod references;
mod strings;
mod stubs;

pub(crate) use buffers::direct_buffer_over;
pub(crate) use classes::allocate;
pub use convert::{Pointer, Text};
pub use env::Env;
pub(crate) use exceptions::describe_exception;
pub use invocation::java_vm;
pub(crate) use invocation::{attach_guest, detach};
pub(crate) use library::{bind, start};
pub use library::{open as open_library, open_in_jdk};
pub(crate) use locals::free as free_locals;
pub(crate) use locals::in_native_code;
pub use references::Reference;
