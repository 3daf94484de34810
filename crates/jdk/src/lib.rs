//! Boots the installed JDK's class library and supplies what it expects of a VM.

mod intrinsics;
mod invoke;
mod jni;
mod natives;
mod reflect;
mod table;
