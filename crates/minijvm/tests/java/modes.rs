//! The ways to run a program that, between them, put every engine and every way out of it to work.
//!
//! `MODES` picks some by name, as in `MODES=compiled,eager`.

use std::env;

/// A name, and the flags that only minijvm gets.
pub type Mode = (&'static str, &'static [&'static str]);

pub const PLAIN: Mode = ("plain", &["--engine=plain"]);
/// Optimized threaded code, and after that machine code, always from the same call on.
pub const TIERED: Mode = ("tiered", &["-Xbatch"]);
pub const FUSED: Mode = ("fused", &["-Xint", "-Xbatch", "--compile-threshold=64"]);
pub const COMPILED: Mode = ("compiled", &["-Xbatch", "--compile-threshold=64"]);
/// Without a profile, so that every path is translated.
pub const EAGER: Mode = ("eager", &["-Xcomp"]);
pub const FUSED_EAGER: Mode = ("fused_eager", &["-Xcomp", "-Xint"]);
pub const EXITS: Mode = (
    "exits",
    &["-Xbatch", "--compile-threshold=64", "--forced-exits=12"],
);
pub const FUSED_EXITS: Mode = (
    "fused_exits",
    &[
        "-Xint",
        "-Xbatch",
        "--compile-threshold=64",
        "--forced-exits=12",
    ],
);
/// The heap is verified at each collection, and so is what optimized frames say that they hold.
pub const STRESS: Mode = (
    "stress",
    &["-Xbatch", "--compile-threshold=64", "--gc-stress=1009"],
);
/// The program runs on while its code is being replaced.
pub const BACKGROUND: Mode = ("background", &["--compile-threshold=64"]);

pub const ALL: [Mode; 10] = [
    PLAIN,
    TIERED,
    FUSED,
    COMPILED,
    EAGER,
    FUSED_EAGER,
    EXITS,
    FUSED_EXITS,
    STRESS,
    BACKGROUND,
];

/// Those that `MODES` names, or else the `usual` ones.
pub fn chosen(usual: &[Mode]) -> Vec<Mode> {
    let Ok(names) = env::var("MODES") else {
        return usual.to_vec();
    };
    let named = |name: &str| {
        let known = ALL.into_iter().find(|mode| mode.0 == name);
        known.unwrap_or_else(|| {
            panic!(
                "MODES has `{name}`, not one of {:?}",
                ALL.map(|mode| mode.0)
            )
        })
    };
    names.split(',').map(named).collect()
}
