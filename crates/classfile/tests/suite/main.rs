//! The crate's tests against real classes and against HotSpot, in one executable.

mod bytecodes;
mod damage;
mod exercise;
mod format;
mod hierarchy;
mod jdk;
mod limits;
mod mutations;
mod null_messages;
mod reading;
mod subroutines;
mod verifying;

use minijvm_classfile::ClassFile;
