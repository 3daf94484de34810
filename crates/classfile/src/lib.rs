//! Class files for minijvm: format, descriptors, bytecodes and the verifier.
//!
//! A class is trusted in three steps, of which the JDK's own classes take only the first:
//!
//! 1. [`ClassFile::parse`] indexes the bytes without copying them. Members are decoded on demand.
//! 2. [`ClassFile::check_format`] makes every accessor safe to call.
//! 3. [`verify`] makes the bytecode safe to run.
//!
//! [`decode`] and [`Bytecode::effect`] are the one description of the bytecodes, from which the
//! verifier, the [`flow`] analysis and the interpreter's translator all derive.

mod analysis;
mod attributes;
mod bytecode;
mod class;
mod code;
mod decode;
pub mod descriptor;
pub mod dump;
mod effect;
pub mod flow;
mod format;

mod module_info;
mod null_message;
mod opcodes;
#[expect(unsafe_code)]
mod pool;
mod reader;
pub mod text;
mod types;
mod verify;
pub mod writer;

pub use attributes::{
    Attributes, BootstrapMethod, EnclosingMethod, InnerClass, MethodParameter, RecordComponent,
};
pub use bytecode::{BinaryOp, Bytecode, Condition, InvokeKind, Shuffle, Switch};
pub use class::{Access, ClassFile, FormatError, Member};
pub use code::{Code, ExceptionHandler, LocalVariable};
pub use decode::{DecodeError, decode, mnemonic};
pub use effect::Effect;
pub use format::check_version;
pub use module_info::{
    ModuleFlags, ModuleHashes, ModuleInfo, PackageDirective, Provides, Requires,
};
pub use null_message::null_pointer_message;
pub use pool::{Constant, ConstantPool, MemberRef, constant_size};
pub use types::{BasicType, Kind};
pub use verify::{Hierarchy, LoadFailed, VerifyError, verify};
