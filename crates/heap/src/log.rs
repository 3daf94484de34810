//! `-Xlog:gc` and `-Xlog:gc*`, in the line format of HotSpot's Serial collector, which log readers know.

use std::fmt::Arguments;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use xlog::Level;

use crate::cards::CARD_SIZE;
use crate::collect::Cause;

use crate::region::Region;
use crate::roots::Collection;
use crate::sizing::Sizing;
use crate::spaces::Spaces;
use crate::statistics::{Pause, Usage};
use crate::tlab::TlabTotals;
use crate::young::AgeTable;
use crate::{KB, MB};

pub(crate) struct Log {
    outputs: Arc<xlog::Log>,
    /// The number of the collection under way.
    collection: Option<u64>,
}

impl Log {
    pub fn new(outputs: Arc<xlog::Log>) -> Log {
        Log {
            outputs,
            collection: None,
        }
    }

    pub fn uptime(&self) -> Duration {
        self.outputs.uptime()
    }

    fn line(&mut self, level: Level, tags: &str, message: Arguments) {
        match self.collection {
            Some(number) => self
                .outputs
                .write(level, tags, format_args!("GC({number}) {message}")),
            None => self.outputs.write(level, tags, message),
        }
    }

    fn info(&mut self, tags: &str, message: Arguments) {
        self.line(Level::Info, tags, message);
    }

    pub fn start_up(&mut self, spaces: &Spaces) {
        let total =
            |size: fn(&Region) -> usize| spaces.regions().map(size).iter().sum::<usize>() / MB;
        self.info("gc,init", format_args!("CardTable entry size: {CARD_SIZE}"));
        self.info("gc", format_args!("Using Serial"));
        self.info(
            "gc,init",
            format_args!("Compressed Oops: Enabled (Zero based)"),
        );
        self.info(
            "gc,init",
            format_args!("Heap Min Capacity: {}M", total(Region::capacity)),
        );
        self.info(
            "gc,init",
            format_args!("Heap Initial Capacity: {}M", total(Region::capacity)),
        );
        self.info(
            "gc,init",
            format_args!("Heap Max Capacity: {}M", total(Region::maximum)),
        );
    }

    /// Opens a collection, and starts the TLAB totals afresh.
    pub fn begin(
        &mut self,
        number: u64,
        kind: Collection,
        cause: Cause,
        tlabs: &TlabTotals,
        spaces: &Spaces,
    ) {
        self.collection = Some(number);
        self.info(
            "gc,start",
            format_args!("Pause {kind:?} ({})", cause.name()),
        );
        let [threads, refills, outside, wasted] = [
            &tlabs.threads,
            &tlabs.refills,
            &tlabs.outside,
            &tlabs.wasted,
        ]
        .map(|n| n.swap(0, Relaxed));
        let waste = 100.0 * wasted as f64 / spaces.eden.used().max(1) as f64;
        let use_of_tlabs =
            format_args!("thrds: {threads}  refills: {refills} slow allocs: {outside}");
        self.line(
            Level::Debug,
            "gc,tlab",
            format_args!("TLAB totals: {use_of_tlabs} waste: {waste:4.1}%"),
        );
    }

    pub fn phase<T>(&mut self, name: &str, work: impl FnOnce() -> T) -> T {
        self.info("gc,phases,start", format_args!("{name}"));
        let start = Instant::now();
        let result = work();
        self.info(
            "gc,phases",
            format_args!("{name} {:.3}ms", milliseconds(start.elapsed())),
        );
        result
    }

    pub fn promotion_failed(&mut self) {
        self.info("gc,promotion", format_args!("Promotion failed"));
    }

    pub fn ages(&mut self, ages: &AgeTable, sizing: &Sizing, spaces: &Spaces) {
        let Sizing {
            tenuring_threshold: new,
            max_tenuring_threshold: max,
            ..
        } = sizing;
        let desired = format_args!("Desired survivor size {} bytes", spaces.from.capacity() / 2);
        self.line(
            Level::Debug,
            "gc,age",
            format_args!("{desired}, new threshold {new} (max threshold {max})"),
        );
        self.line(Level::Trace, "gc,age", format_args!("Age table:"));
        let mut total = 0;
        for (age, bytes) in ages.iter().enumerate().filter(|&(_, &bytes)| bytes > 0) {
            total += bytes;
            self.line(
                Level::Trace,
                "gc,age",
                format_args!("- age {age:3}: {bytes:10} bytes, {total:10} total"),
            );
        }
    }

    pub fn end(&mut self, kind: Collection, pause: &Pause, method_area: [(usize, usize); 2]) {
        let Pause {
            before,
            after,
            cause,
            duration,
            ..
        } = pause;
        if self.outputs.is_active() {
            let change = |pools: std::ops::Range<usize>| {
                let size = |pools| {
                    let Usage {
                        used, committed, ..
                    } = Usage::sum(pools);
                    format!("{}K({}K)", used / KB, committed / KB)
                };
                format!("{}->{}", size(&before[pools.clone()]), size(&after[pools]))
            };
            let [young, eden, from, old] = [0..2, 0..1, 1..2, 2..3].map(change);
            self.info(
                "gc,heap",
                format_args!("DefNew: {young} Eden: {eden} From: {from}"),
            );
            self.info("gc,heap", format_args!("Tenured: {old}"));
            let [all, other, classes] = [0, 1, 2].map(|part| {
                let [before, after] =
                    method_area.map(|(all, classes)| [all, all - classes, classes][part] / KB);
                format!("{before}K({before}K)->{after}K({after}K)")
            });
            self.info(
                "gc,metaspace",
                format_args!("Metaspace: {all} NonClass: {other} Class: {classes}"),
            );
        }
        let (before, after) = (Usage::sum(before), Usage::sum(after));
        let sizes = format_args!(
            "{}M->{}M({}M)",
            before.used / MB,
            after.used / MB,
            after.committed / MB
        );
        let (cause, time) = (cause.name(), milliseconds(*duration));
        self.info(
            "gc",
            format_args!("Pause {kind:?} ({cause}) {sizes} {time:.3}ms"),
        );
        self.collection = None;
    }

    pub fn exit(&mut self, spaces: &Spaces) {
        let Spaces {
            eden,
            from,
            to,
            old,
            ..
        } = spaces;
        self.info("gc,exit", format_args!("Heap"));
        self.exit_generation(
            "DefNew",
            eden.capacity() + from.capacity(),
            spaces.young_used(),
        );
        self.exit_space("eden", eden);
        self.exit_space("from", from);
        self.exit_space("to", to);
        self.exit_generation("Tenured", old.region.capacity(), old.used());
        self.exit_space("the", &old.region);
    }

    fn exit_generation(&mut self, name: &str, total: usize, used: usize) {
        self.info(
            "gc,exit",
            format_args!(" {name:10} total {}K, used {}K", total / KB, used / KB),
        );
    }

    fn exit_space(&mut self, name: &str, region: &Region) {
        let (start, capacity) = (region.start, region.capacity());
        let bounds = format_args!(
            "[{start:#018x}, {:#018x}, {:#018x})",
            region.top(),
            start + capacity
        );
        let (size, percent) = (capacity / KB, region.used() * 100 / capacity.max(1));
        self.info(
            "gc,exit",
            format_args!("  {name:4} space {size}K, {percent:3}% used {bounds}"),
        );
    }
}

fn milliseconds(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1000.0
}
