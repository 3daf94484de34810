//! `-Xlog`, and the older flags that stand for forms of it.

use anyhow::{Result, bail};
use xlog::Destination;

use super::value::Value;
use crate::options::Options;

pub fn set_log(options: &mut Options, value: Value) -> Result<()> {
    for tags in options.heap.log.configure(value.text()?)? {
        warn_of_no_log(options, &tags);
    }
    Ok(())
}

pub fn set_verbose(options: &mut Options, value: Value) -> Result<()> {
    match value.text()? {
        "" | "class" => options.heap.log.select(Destination::Stdout, "class+load"),
        "gc" => options.heap.log.select(Destination::Stdout, "gc"),
        topic @ ("jni" | "module") => warn_of_no_log(options, topic),
        _ => bail!("expected class or gc"),
    }
    Ok(())
}

/// `-XX:+PrintGC`, `-XX:+PrintGCDetails` and `-Xloggc` make one log together, in whichever order.
pub fn finish(options: &mut Options) {
    let selector = if options.print_gc_details {
        "gc*"
    } else {
        "gc"
    };
    match options.gc_log_file.take() {
        Some(path) => options.heap.log.select(Destination::File(path), selector),
        None if options.print_gc || options.print_gc_details => {
            options.heap.log.select(Destination::Stdout, selector)
        }
        None => {}
    }
}

fn warn_of_no_log(options: &mut Options, tags: &str) {
    options.warn(format_args!(
        "minijvm has no {tags} log, only gc, gc* and class+load"
    ));
}
