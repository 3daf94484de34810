//! `--bench`: times static methods.
//!
//! One VM's timings agree with each other better than with the next VM's, since each lays out its
//! code and data differently. So this process only starts the same command line several times for
//! each method and engine ([`run`]), and judges the mean by how those runs agree ([`report`]).

mod report;
pub(crate) mod run;
mod timing;

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs, io};

use anyhow::{Context, Result, bail};
use interpreter::Mode as Engine;

use self::report::Row;
use crate::command_line::ENGINES;
use crate::engine::available;
use crate::options::Options;
use crate::output;

const DEFAULT_RUNS: usize = 5;

#[derive(Debug, Default)]
pub struct Config {
    /// Each as `Class.method`.
    pub methods: Vec<String>,
    /// If empty, the one that `--engine` and `-Xint` choose.
    pub engines: Vec<Engine>,
    pub runs: Option<usize>,
    pub as_json: bool,
    /// Set if this process is one of the runs.
    pub assignment: Option<Assignment>,
}

/// What one run is to do.
#[derive(Debug)]
pub struct Assignment {
    /// An index into [`Config::methods`].
    pub method: usize,
    pub engine: Engine,
    /// That takes a very slow call, so only the first run does it.
    pub counts_bytecodes: bool,
    pub record: PathBuf,
}

fn name_of(engine: Engine) -> &'static str {
    let row = ENGINES.iter().find(|(_, other)| *other == engine);
    row.expect("each engine has a name").0
}

impl Assignment {
    fn to_flag(&self) -> std::ffi::OsString {
        let (method, engine) = (self.method, name_of(self.engine));
        let start = format!("--bench-run={method},{engine},{},", self.counts_bytecodes);
        [start.as_ref(), self.record.as_os_str()]
            .into_iter()
            .collect()
    }

    /// Reads the value of that flag.
    pub fn parse(text: &str) -> Option<Assignment> {
        let mut parts = text.splitn(4, ',');
        let (method, engine) = (parts.next()?.parse().ok()?, parts.next()?);
        Some(Assignment {
            method,
            engine: ENGINES.iter().find(|(name, _)| *name == engine)?.1,
            counts_bytecodes: parts.next()?.parse().ok()?,
            record: parts.next()?.into(),
        })
    }

    /// The run's record. If it fails, so does this process, in the same way.
    fn carry_out(&self, as_json: bool) -> Result<serde_json::Value> {
        fs::write(&self.record, "").context("cannot write a temporary file")?;
        let mut command = Command::new(env::current_exe().context("cannot find minijvm")?);
        command.arg(self.to_flag()).args(env::args_os().skip(1));
        if as_json {
            command.stdout(io::stderr());
        }
        let status = command.status().context("cannot start a run")?;
        if let Some(code @ 1..) = status.code() {
            _ = fs::remove_file(&self.record);
            std::process::exit(code);
        }
        match serde_json::from_slice(&fs::read(&self.record)?) {
            Ok(record) => Ok(record),
            Err(_) => bail!("a run ended before the method was timed ({status})"),
        }
    }
}

pub fn compare(options: &Options) -> Result<()> {
    let config = &options.bench;
    // Each row is named for the engine that really runs.
    let mut engines: Vec<_> = config.engines.iter().copied().map(available).collect();
    engines.dedup();
    if engines.is_empty() {
        engines.push(options.mode());
    }
    let mut rows = Vec::new();
    for (index, method) in config.methods.iter().enumerate() {
        for engine in &engines {
            rows.push((index, *engine, Row::new(method, name_of(*engine))));
        }
    }
    let file = tempfile::NamedTempFile::new().context("cannot make a temporary file")?;
    // The rows take turns, so that a spell in which the machine is slow hits them all.
    for round in 0..config.runs.unwrap_or(DEFAULT_RUNS) {
        for (method, engine, row) in &mut rows {
            let assignment = Assignment {
                method: *method,
                engine: *engine,
                counts_bytecodes: round == 0,
                record: file.path().into(),
            };
            row.add(&assignment.carry_out(config.as_json)?)
                .context("a run's record is incomplete")?;
        }
    }
    let rows: Vec<_> = rows.into_iter().map(|(.., row)| row).collect();
    let text = match (config.as_json, &rows[..]) {
        (true, _) => report::json(&rows, &options.arguments),
        (false, [row]) => report::details(row),
        (false, _) => report::table(&rows),
    };
    output::print(|out| writeln!(out, "{text}"))?;
    for row in &rows {
        for warning in row.warnings() {
            output::tell(&format!("warning: {}: {warning}", row.title()));
        }
    }
    Ok(())
}
