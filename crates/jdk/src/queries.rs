//! The launcher's questions about a booted VM, which the JDK's `LauncherHelper` answers.

use std::ffi::OsStr;

use runtime::{Thread, Throws, method, vm};

use crate::launcher::platform_string;

const HELPER: &str = "sun/launcher/LauncherHelper";

/// `-XshowSettings:topic`, on standard error. The empty topic means the usual ones.
pub fn show_settings(cx: &mut Thread, topic: &str) -> Throws<()> {
    let flag = match topic {
        "" => cx.new_string("-XshowSettings")?,
        _ => cx.new_string(&format!("-XshowSettings:{topic}"))?,
    };
    // A size of 0 is one that no flag gave.
    let heap = vm().heap.config();
    let [initial, maximum] = [heap.initial, heap.maximum].map(|size| size.unwrap_or(0) as i64);
    let stack = vm().options.stack_size as i64;
    let arguments = [
        true.into(),
        flag.into(),
        initial.into(),
        maximum.into(),
        stack.into(),
    ];
    method!(HELPER, "showSettings", "(ZLjava/lang/String;JJJ)V")
        .call(cx, &arguments)
        .map(drop)
}

pub fn list_modules(cx: &mut Thread) -> Throws<()> {
    method!(HELPER, "listModules", "()V")
        .call(cx, &[])
        .map(drop)
}

/// Ends the process with the JDK's own message if there is no such module.
pub fn describe_module(cx: &mut Thread, name: &OsStr) -> Throws<()> {
    let name = platform_string(cx, name)?;
    method!(HELPER, "describeModule", "(Ljava/lang/String;)V")
        .call(cx, &[name.into()])
        .map(drop)
}
