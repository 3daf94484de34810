//! The runtime: the method area, class loading and linking, threads, monitors and handles.
//!
//! It runs Java only through [`Engine`], and knows the class library only through [`Library`].
//! Tools attach through [`HOOKS`].
//!
//! Three rules hold throughout. The compiler enforces the first; the others are kept by hand.
//! - Whatever can collect (allocate, block, throw or run Java) takes `&mut Thread`, by custom named
//!   `cx`. An [`Object`] borrows the thread, so it cannot outlive a collection; a [`Handle`] can.
//! - No lock of the VM's own is held across a safepoint.
//! - A `&'static Class`, `Method` or `Field` is valid while its class's [`Arena`] is reachable:
//!   through a frame, an instance, the mirror, or a class that resolved it.

mod calls;
mod hooks;
mod listener;
mod loading;
mod method_area;
mod objects;
pub mod offsets;
#[expect(unsafe_code)]
mod seams;
mod threads;
mod vm;

pub use calls::backtrace::Backtrace;
pub use calls::exception::{self, Thrown, Throws};
pub use calls::known::{FieldType, KnownClass, KnownField, KnownMethod};
pub use calls::location::Location;
pub use calls::native::{Arguments, FromSlot, IntoSlot, Leaf, Native, NativeFn, NativeFunction};
pub use hooks::{HOOKS, Hooks, Registry, Transformed, Transformer, announce_exit, exit, notify};
pub use listener::Listener;
pub use loading::definition::{Definition, Hidden};
pub use loading::draft::Guess;
pub use loading::initialization::ClassState;
pub use loading::loader::Loader;
pub use loading::parsing::ClassBytes;
pub use loading::resolution::Mismatch;
pub use loading::selection::Selection;
pub use method_area::arena::Arena;
pub use method_area::body::MethodBody;
pub use method_area::class::{Class, package_of};
pub use method_area::class_space::Content;
pub use method_area::constant_pool::{Linkage, RuntimeConstantPool};
pub use method_area::dispatch::Selector;
pub use method_area::member::{Annotation, Field, Method};
pub use method_area::module::{Export, Module};
pub use objects::allocation::TlabUsage;
pub use objects::fallible;
pub use objects::global::Global;
pub use objects::handle::Handle;
pub use objects::object::{Object, Primitive};
pub use objects::root::Root;
pub use objects::strings::string_content;
pub use objects::value::Value;
pub use seams::{Engine, Library};
pub use threads::blocking::WaitList;
pub use threads::monitor::LockRecord;
pub use threads::safepoint::World;
pub use threads::scheduler::{Scheduler, Spawn};
pub use threads::spare_processor::SpareProcessor;
pub use threads::stack::{NativeFrames, VmStack};
pub use threads::status::{Contention, ThreadStatus};
pub use threads::thread::{Peer, Thread, Unstarted, native_stack_pointer};
pub use threads::virtual_thread::Suspension;
pub use vm::{Options, Verify, Vm, vm};
