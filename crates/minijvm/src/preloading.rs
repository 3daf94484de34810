//! Decides whether a launch has a second thread work ahead of it, and where its list is kept.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use runtime::{HOOKS, Verify, vm};

use crate::java_home::Jdk;
use crate::options::Options;

/// A program may be meant to fill a smaller heap, and classes loaded early would take a share of it.
const LEAST_HEAP: usize = 64 << 20;

/// What tells one launch from another.
#[derive(Hash)]
pub(crate) struct Preloading {
    home: PathBuf,
    /// The size and the time of the JDK's image, and of this executable.
    versions: [(u64, SystemTime); 2],
    main: OsString,
    class_path: Option<OsString>,
}

fn version_of(file: &Path) -> Option<(u64, SystemTime)> {
    let metadata = file.metadata().ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}

/// As the XDG Base Directory Specification has it.
fn cache_folder() -> Option<PathBuf> {
    let named =
        |variable| Some(PathBuf::from(env::var_os(variable)?)).filter(|it| it.is_absolute());
    let caches = named("XDG_CACHE_HOME").or_else(|| Some(named("HOME")?.join(".cache")))?;
    Some(caches.join("minijvm"))
}

impl Preloading {
    /// `None` if it is turned off, if an agent would see it, or if loading a class of the JDK could fail.
    pub(crate) fn of(options: &Options, jdk: &Jdk) -> Option<Preloading> {
        let may_fail = options.library.has_unusual_places() || options.vm.verify == Verify::All;
        // Classes that are drafted and never used would count against the limit.
        if options.no_preloading
            || !options.agents.is_empty()
            || may_fail
            || options.vm.max_metaspace.is_some()
        {
            return None;
        }
        Some(Preloading {
            home: jdk.home.clone(),
            versions: [
                version_of(&jdk.home.join("lib/modules"))?,
                version_of(&env::current_exe().ok()?)?,
            ],
            main: options.main.clone(),
            class_path: options.library.property("java.class.path").map(Into::into),
        })
    }

    /// Does nothing if a tool or a log would show the order in which classes are loaded.
    pub(crate) fn start(self) {
        let heap = &vm().heap;
        let is_watched = HOOKS.listeners.iter().next().is_some() || heap.log().is_active();
        let has_room =
            jdk::available_processors() > 1 && heap.statistics().total().max >= LEAST_HEAP;
        if has_room && !is_watched {
            preload::install(cache_folder().as_deref(), self);
        }
    }
}
