//! The runtime: the method area, class loading and linking, threads, monitors and handles.
//!
//! It runs Java only through [`Engine`], and knows the class library only through [`Library`].
//!
//! Three rules hold throughout:
//! - Whatever can collect (allocate, block, throw or run Java) takes `&mut Thread`. An [`Object`]
//!   borrows the thread, so it cannot outlive a collection; a [`Handle`] can.
//! - No lock of the VM's own is held across a safepoint.
//! - A `&'static Class`, `Method` or `Field` is valid while its class's [`Arena`] is reachable:
//!   through a frame, an instance, the mirror, or a class that resolved it.

mod access;
mod allocation;
mod arena;
mod array_class;
mod backtrace;
mod blocking;
mod class;
mod class_space;
mod collection;
mod constant_pool;
mod constraints;
mod definition;
mod dispatch;
pub mod exception;
mod global;
mod handle;
mod initialization;
mod known;
mod layout;
mod linking;
mod listener;
mod loader;
mod lookup;
mod member;
mod mirror;
mod module;
mod monitor;
mod native;
mod object;
mod resolution;
mod safepoint;
mod scheduler;
mod strings;
mod subtype;
mod thread;
mod value;
mod virtual_thread;
mod vm;

pub use allocation::MAX_ARRAY_LENGTH;
pub use arena::Arena;
pub use backtrace::Frame;
pub use blocking::{Contention, TIMES_CONTENTION, ThreadStatus};
pub use class::{Class, package_of};
pub use constant_pool::{Linkage, Site};
pub use definition::{ClassBytes, Definition, Hidden};
pub use dispatch::Selector;
pub use exception::{Thrown, Throws};
pub use global::Global;
pub use handle::Handle;
pub use initialization::ClassState;
pub use known::{KnownClass, KnownField, KnownMethod};
pub use listener::{LISTENERS, Listener, Registry, exit, notify};
pub use loader::Loader;
pub use member::{Annotation, Field, Method};
pub use module::{Export, Module};
pub use monitor::REPORTS_MONITORS;
pub use native::{Arguments, FromSlot, IntoSlot, Leaf, Native, NativeFn, NativeFunction, Prelude};
pub use object::{Object, Primitive};
pub use resolution::Mismatch;
pub use safepoint::World;
pub use scheduler::{SCHEDULER, Scheduler, Spawn};
pub use strings::string_content;
pub use thread::{Peer, Thread, Unstarted, VmStack};
pub use value::Value;
pub use virtual_thread::Suspension;
pub use vm::{Engine, Library, Options, Verify, Vm, vm};
