//! The system properties that come from the VM and the command line.

use std::ffi::OsString;

use runtime::{Handle, Thread, Throws, class, vm};

use crate::{config, os};

/// Keys and values in turn, of which the later win.
pub(super) fn vm_properties(cx: &mut Thread) -> Throws<Handle> {
    let config = config();
    let mut library_path: Vec<OsString> = std::env::var_os("LD_LIBRARY_PATH").into_iter().collect();
    library_path.push(os::library_folders().into());
    let mut own: Vec<(&str, OsString)> = vec![
        ("java.home", config.java_home.clone().into()),
        ("sun.boot.library.path", config.java_home.join("lib").into()),
        ("java.library.path", library_path.join(":".as_ref())),
        ("java.vm.specification.name", "Java Virtual Machine Specification".into()),
        ("java.vm.specification.vendor", "Oracle Corporation".into()),
        ("java.vm.specification.version", vm().options.java_version.to_string().into()),
        ("java.vm.name", "minijvm 64-Bit VM".into()),
        ("java.vm.vendor", "minijvm".into()),
        ("java.vm.version", env!("CARGO_PKG_VERSION").into()),
        ("java.vm.info", "interpreted mode".into()),
        ("java.vm.compressedOopsMode", "Zero based".into()),
        ("jdk.debug", "release".into()),
    ];
    if !config.boot_class_path.is_empty() {
        let entries: Vec<_> = config.boot_class_path.iter().map(|entry| entry.as_os_str()).collect();
        own.push(("jdk.boot.class.path.append", entries.join(":".as_ref())));
    }
    let own = own.iter().map(|(key, value)| [key.as_ref(), value.as_os_str()]);
    let given = config.properties.iter().map(|(key, value)| [key.as_os_str(), value]);
    new_texts(cx, own.chain(given).flatten().collect::<Vec<_>>())
}

/// A `String[]` of texts from the command line.
pub(crate) fn new_texts<T: AsRef<std::ffi::OsStr>>(
    cx: &mut Thread,
    texts: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
) -> Throws<Handle> {
    let string = class!("java/lang/String").get(cx)?;
    cx.new_reference_array(string, texts, |cx, text| cx.new_string(&os::decode(text.as_ref())))
}
