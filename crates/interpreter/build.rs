//! Chooses how handlers dispatch. Rust does not guarantee tail calls, so they are used only where
//! the optimiser is known to make them; every other build returns to a loop after each handler.

fn main() {
    let variable = |name| std::env::var(name).unwrap_or_default();
    let optimised = matches!(variable("OPT_LEVEL").as_str(), "2" | "3");
    let checked = std::env::var_os("CARGO_CFG_DEBUG_ASSERTIONS").is_some();
    let known_target = matches!(
        variable("CARGO_CFG_TARGET_ARCH").as_str(),
        "x86_64" | "aarch64"
    );
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(tail_calls)");
    if optimised && !checked && known_target {
        println!("cargo::rustc-cfg=tail_calls");
    }
}
