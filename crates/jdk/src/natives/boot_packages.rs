//! `BootLoader`: the packages in which the bootstrap loader has defined a class.

use std::collections::BTreeMap;

use parking_lot::{Mutex, MutexGuard};
use runtime::{Class, Thread, class, vm};

use crate::boot_classes::boot_classes;
use crate::table::natives;

natives! {
    "jdk/internal/loader/BootLoader" {
        "getSystemPackageNames" => |cx: &mut Thread| {
            let names: Vec<_> = packages().locations.keys().copied().collect();
            let string = class!("java/lang/String").get(cx)?;
            cx.new_reference_array(string, names, Thread::new_string)
        },
        "getSystemPackageLocation" => |_: &mut Thread, package: String| {
            packages().locations.get(&*package).copied()
        },
    }
}

struct Packages {
    locations: BTreeMap<&'static str, &'static str>,
    /// How many of the loader's classes have been looked at.
    seen: usize,
}

/// Few programs ask, so the table is brought up to date here, and not as each class is loaded.
fn packages() -> MutexGuard<'static, Packages> {
    static PACKAGES: Mutex<Packages> = Mutex::new(Packages {
        locations: BTreeMap::new(),
        seen: 0,
    });
    let mut packages = PACKAGES.lock();
    let classes = vm().boot_loader.classes_after(packages.seen);
    packages.seen += classes.len();
    for class in classes {
        let is_ordinary = class.try_file().is_some() && !class.is_hidden();
        if is_ordinary
            && !class.package().is_empty()
            && let Some(location) = location_of(class)
        {
            packages
                .locations
                .entry(class.package())
                .or_insert(location);
        }
    }
    packages
}

/// Where a class came from: nowhere, if it was generated as a proxy is.
fn location_of(class: &Class) -> Option<&'static str> {
    match class.module.location.get() {
        Some(location) => Some(location),
        None => Some(boot_classes().find(class.name).ok()??.1),
    }
}
