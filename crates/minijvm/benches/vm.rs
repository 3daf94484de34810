//! `cargo bench`: loops and allocation on the three engines, and class loading.
//!
//! Each sample runs the built executable. The loops time themselves, which leaves start-up out.

#[path = "../tests/java/support/mod.rs"]
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
mod support;

use std::process::Command;
use std::time::Duration;

use criterion::{Bencher, Criterion, SamplingMode, criterion_group, criterion_main};
use minijvm::command_line::ENGINES;

use crate::support::{Run, Unit};

/// The command that runs the class compiled from `source`.
fn program(source: &str, engine: &str) -> Command {
    let source = support::in_project(source);
    let mut command = support::newest_jdk().minijvm();
    command
        .args(["--engine", engine, "-cp"])
        .arg(Unit::new([source.clone()]).classes())
        .arg(support::stem(&source));
    command
}

fn time_loop(bencher: &mut Bencher, name: &str, engine: &str) {
    bencher.iter_custom(|rounds| {
        let printed = program("benches/micro/Loops.java", engine)
            .args([name, &rounds.to_string()])
            .run()
            .success();
        Duration::from_nanos(printed.trim().parse().unwrap())
    });
}

fn on_each_engine(criterion: &mut Criterion, title: &str, names: &[&str]) {
    let mut group = criterion.benchmark_group(title);
    group.sampling_mode(SamplingMode::Flat);
    for name in names {
        for (engine, _) in ENGINES {
            group.bench_function(format!("{name}/{engine}"), |bencher| {
                time_loop(bencher, name, engine)
            });
        }
    }
}

fn loops(criterion: &mut Criterion) {
    let names = ["fib", "sieve", "hash", "orbit", "interface_calls"];
    on_each_engine(criterion, "loops", &names);
}

fn allocation(criterion: &mut Criterion) {
    on_each_engine(criterion, "allocation", &["short_lived", "surviving"]);
}

fn class_loading(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("class_loading");
    group.sampling_mode(SamplingMode::Flat);
    group.bench_function("define_class", |bencher| {
        time_loop(bencher, "define_class", "compiled")
    });
    // Nearly all of these programs' time goes into loading the JDK's classes.
    for name in ["Hello", "StreamSummary"] {
        let mut command = program(&format!("benches/startup/{name}.java"), "compiled");
        group.bench_function(name, |bencher| bencher.iter(|| command.run().success()));
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10).warm_up_time(Duration::from_secs(1)).measurement_time(Duration::from_secs(3));
    targets = loops, allocation, class_loading
}
criterion_main!(benches);
