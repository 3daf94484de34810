//! Runs Java programs on the built `minijvm`, with HotSpot's behaviour as the right answer.
//!
//! Each module lists its tests, which are named `area::Program::jdk21[::variant]`, so that
//! `cargo test --test java core::` picks some. See [`support`] for the variables that steer a run.

mod agents;
mod ant;
mod attach;
mod cases;
mod compiling;
mod dumps;
mod engines;
mod extremes;
mod generated;
mod home;
mod inspect;
mod jni;
mod launcher;
mod memory_model;
mod mistakes;
mod modes;
mod mutants;
mod natives;
mod preloading;
mod process;
mod programs;
mod start_up;
mod support;
mod tour;

fn main() -> std::process::ExitCode {
    if let Some(home) = std::env::var_os(natives::LIST_FOR) {
        natives::print_those_left_to_c(home.as_ref());
    }
    let modules = [
        mistakes::tests,
        launcher::tests,
        compiling::tests,
        tour::tests,
        process::tests,
        home::tests,
        attach::tests,
        start_up::tests,
        preloading::tests,
        cases::tests,
        inspect::tests,
        jni::tests,
        natives::tests,
        dumps::tests,
        memory_model::tests,
        engines::tests,
        extremes::tests,
        generated::tests,
        mutants::tests,
        programs::tests,
        agents::tests,
        ant::tests,
    ];
    let tests = modules.iter().flat_map(|tests| tests()).collect();
    // The summary shows each failure's message, so it need not also appear amid the progress.
    std::panic::set_hook(Box::new(|panic| {
        panic
            .location()
            .into_iter()
            .for_each(|at| eprintln!("failed at {at}"))
    }));
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), tests).exit_code()
}
