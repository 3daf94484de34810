//! The Java Native Interface, and the `libjvm.so` that the JDK's native libraries expect.
//!
//! | module | job |
//! |---|---|
//! | `library` | finds a `native` method's C function |
//! | `call` | Java to C |
//! | `env`, `convert` | C to the VM: leaving the safe region, and translating arguments |
//! | `functions` | the `JNIEnv` table |
//! | `references`, `classes`, `members`, `strings`, `arrays` | the functions in it |
//! | `invocation` | the `JavaVM` table |
//! | `exports` | the `JVM_*` symbols |
//! | `variadic.c` | the functions that take `...` or a `va_list` |

mod arrays;
mod call;
mod classes;
mod convert;
mod env;
mod exports;
mod functions;
mod invocation;
mod library;
mod members;
mod references;
mod strings;

pub(crate) use env::{Env, set_current};
pub(crate) use invocation::{attach_guest, detach};
pub(crate) use library::{bind, start};
pub(crate) use references::describe_exception;
