//! What the class library asks about the VM and its command line: properties, features and the like.

use std::ffi::{OsStr, OsString};

use runtime::{Handle, Thread, Throws, class, vm};

use super::nothing;
use crate::boot_classes::boot_classes;
use crate::platform::{library, process};
use crate::table::natives;
use crate::{EXTENSIONS, config};

natives! {
    "jdk/internal/misc/VM" {
        "initialize" => nothing,
        "getRuntimeArguments" => |cx: &mut Thread| {
            let mut arguments = config().vm_arguments.clone();
            // The source launcher keeps the names of variables only for a debugger. The management
            // beans, from which programs learn of the flags, do not come here.
            if config().names_source_variables {
                arguments.push("-agentlib:jdwp=".into());
            }
            new_texts(cx, &arguments)
        },
        "getNanoTimeAdjustment" => |_: &mut Thread, base: i64| {
            let now = vm().wall_clock();
            let seconds = (now.as_secs() as i64).saturating_sub(base);
            if seconds.unsigned_abs() >> 32 == 0 { seconds * 1_000_000_000 + i64::from(now.subsec_nanos()) } else { -1 }
        },
    }
    "jdk/internal/util/SystemProps$Raw" {
        "vmProperties" => |cx: &mut Thread| {
            let pairs = vm_properties().into_iter().flat_map(<[OsString; 2]>::from);
            new_texts(cx, pairs.collect::<Vec<_>>())
        },
    }
    // There is no class-data archive, so the library builds everything itself.
    "jdk/internal/misc/CDS" {
        "isDumpingArchive0" | "isDumpingClassList0" | "isSharingEnabled0" => |_: &mut Thread| false,
        "getCDSConfigStatus" => |_: &mut Thread| 0,
        "getRandomSeedForDumping" => |_: &mut Thread| 0i64,
        "initializeFromArchive" => nothing,
    }
    "jdk/internal/misc/PreviewFeatures" {
        "isPreviewEnabled" => |_: &mut Thread| vm().options.preview,
    }
    "jdk/internal/vm/VMSupport" {
        "getVMTemporaryDirectory" => |_: &mut Thread| "/tmp",
    }
    // The vector API then runs its portable Java code.
    "jdk/internal/vm/vector/VectorSupport" {
        "registerNatives" => |_: &mut Thread| 0,
        "getMaxLaneCount" => |_: &mut Thread| -1,
        "getCPUFeatures" => |_: &mut Thread| "",
    }
}

/// The properties that the VM gives the class library. Of two with one key, the later wins.
pub fn vm_properties() -> Vec<(OsString, OsString)> {
    let config = config();
    let mut library_path: Vec<OsString> = std::env::var_os("LD_LIBRARY_PATH").into_iter().collect();
    library_path.push(library::folders().into());
    let mut properties = vec![
        ("java.home".into(), config.java_home.clone().into()),
        ("java.library.path".into(), library_path.join(":".as_ref())),
    ];
    properties.extend(config.properties.clone());
    properties.extend(EXTENSIONS.iter().flat_map(|it| it.properties()));
    let fixed = fixed_properties().into_iter();
    properties.extend(fixed.map(|(key, value)| (key.into(), value)));
    properties
}

pub fn is_fixed_property(key: &OsStr) -> bool {
    fixed_properties().iter().any(|(fixed, _)| key == *fixed)
}

/// These say what runs the program, so `-D` cannot change them.
fn fixed_properties() -> Vec<(&'static str, OsString)> {
    let config = config();
    let mut boot_library_path = vec![config.java_home.join("lib").into_os_string()];
    boot_library_path.extend(config.property("sun.boot.library.path").map(OsString::from));
    let mut fixed: Vec<(&str, OsString)> = vec![
        (
            "sun.boot.library.path",
            boot_library_path.join(":".as_ref()),
        ),
        (
            "java.vm.specification.name",
            "Java Virtual Machine Specification".into(),
        ),
        ("java.vm.specification.vendor", "Oracle Corporation".into()),
        (
            "java.vm.specification.version",
            vm().options.java_version.to_string().into(),
        ),
        ("java.vm.name", crate::VM_NAME.into()),
        ("java.vm.vendor", "minijvm".into()),
        ("java.vm.version", env!("CARGO_PKG_VERSION").into()),
        ("java.vm.info", config.compilation.mode.name().into()),
        ("java.vm.compressedOopsMode", "Zero based".into()),
        ("jdk.debug", "release".into()),
    ];
    // The JDK has a compilation bean only if this is set.
    if config.compilation.mode.has_compiler() {
        fixed.push(("sun.management.compiler", "minijvm Cranelift".into()));
    }
    let appended = boot_classes().appended_paths();
    if !appended.is_empty() {
        fixed.push(("jdk.boot.class.path.append", appended.join(":".as_ref())));
    }
    fixed
}

/// A `String[]` of texts from the command line.
pub(crate) fn new_texts<T: AsRef<OsStr>>(
    cx: &mut Thread,
    texts: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
) -> Throws<Handle> {
    let string = class!("java/lang/String").get(cx)?;
    cx.new_reference_array(string, texts, |cx, text| {
        cx.new_string(&process::decode(text.as_ref()))
    })
}
