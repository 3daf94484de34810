//! What the runs of `--bench` add up to, as text and as JSON.

use std::ffi::OsString;

use inspect::{aligned, counted};
use serde_json::{Value, json};

use super::timing::{error_bound, mean};

/// Runs disagree if their means differ by more than this share, and by more than their own errors.
const DISAGREEMENT: f64 = 0.1;

struct Run {
    result: Option<String>,
    seconds: f64,
    error: f64,
    harness: f64,
    calls: u64,
    warm_up: f64,
    is_steady: bool,
    bytes: f64,
}

/// The runs of one method on one engine.
pub struct Row {
    method: String,
    engine: &'static str,
    runs: Vec<Run>,
    bytecodes: u64,
    intrinsic_calls: u64,
}

/// The scale and the name of the unit that suits a time.
fn unit_for(seconds: f64) -> (f64, &'static str) {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "us")];
    let fitting = units.into_iter().find(|(scale, _)| seconds >= *scale);
    fitting.unwrap_or((1e-9, "ns"))
}

fn with_unit(seconds: f64) -> String {
    let (scale, unit) = unit_for(seconds);
    format!("{:.2} {unit}", seconds.max(0.0) / scale)
}

impl Row {
    pub fn new(method: &str, engine: &'static str) -> Row {
        Row {
            method: method.into(),
            engine,
            runs: Vec::new(),
            bytecodes: 0,
            intrinsic_calls: 0,
        }
    }

    /// Takes in what [`super::run`] has written.
    pub fn add(&mut self, record: &Value) -> Option<()> {
        let samples = record["samples"].as_array()?.iter().map(Value::as_f64);
        let samples: Vec<_> = samples.collect::<Option<_>>()?;
        self.bytecodes += record["bytecodes"].as_u64().unwrap_or(0);
        self.intrinsic_calls += record["intrinsicCalls"].as_u64().unwrap_or(0);
        self.runs.push(Run {
            result: record["result"].as_str().map(String::from),
            seconds: mean(&samples),
            error: error_bound(&samples),
            harness: record["harness"].as_f64()?,
            calls: record["calls"].as_u64()?,
            warm_up: record["warmUp"].as_f64()?,
            is_steady: record["isSteady"].as_bool()?,
            bytes: record["bytes"].as_f64()?,
        });
        Some(())
    }

    pub fn title(&self) -> String {
        format!("{} on the {} engine", self.method, self.engine)
    }

    fn each(&self, figure: fn(&Run) -> f64) -> Vec<f64> {
        self.runs.iter().map(figure).collect()
    }

    fn seconds(&self) -> f64 {
        mean(&self.each(|run| run.seconds)).max(0.0)
    }

    /// A single run has only its own samples to go by.
    fn error(&self) -> f64 {
        match &self.runs[..] {
            [only] => only.error,
            _ => error_bound(&self.each(|run| run.seconds)),
        }
    }

    fn bytes(&self) -> f64 {
        mean(&self.each(|run| run.bytes))
    }

    fn harness(&self) -> f64 {
        mean(&self.each(|run| run.harness))
    }

    fn fastest_and_slowest(&self) -> (&Run, &Run) {
        let mut runs: Vec<_> = self.runs.iter().collect();
        runs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        (runs[0], runs[runs.len() - 1])
    }

    /// Whether the time is lost in that of the harness.
    fn is_too_short(&self) -> bool {
        self.seconds() < self.harness() / 10.0
            || self.seconds() < self.harness() && self.seconds() < self.error()
    }

    fn time_with_error(&self) -> String {
        let (scale, unit) = unit_for(self.seconds());
        let [time, error] = [self.seconds(), self.error()].map(|seconds| seconds / scale);
        format!("{time:.2} ± {error:.2} {unit}")
    }

    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        let (fastest, slowest) = self.fastest_and_slowest();
        let gap = slowest.seconds - fastest.seconds;
        if self.is_too_short() {
            warnings
                .push("a call is too short to tell from an empty one; give it more work".into());
        } else if gap > DISAGREEMENT * self.seconds() && gap > fastest.error + slowest.error {
            warnings.push(format!(
                "the runs disagree, from {} to {}; the machine may be busy",
                with_unit(fastest.seconds),
                with_unit(slowest.seconds)
            ));
        } else if self.error() > DISAGREEMENT * self.seconds() {
            warnings.push("the error is large; the machine may be busy".into());
        }
        let unsteady = self.runs.iter().filter(|run| !run.is_steady).count();
        if unsteady > 0 {
            let runs = counted(unsteady as u64, "run");
            warnings.push(format!(
                "in {runs} the time was still changing after the warm-up"
            ));
        }
        warnings
    }
}

/// The report on one method and engine, after its result.
pub fn details(row: &Row) -> String {
    let (fastest, slowest) = row.fastest_and_slowest();
    let calls = counted(row.runs.iter().map(|run| run.calls).sum(), "call");
    let mut bytecodes = format!("{} per call", row.bytecodes);
    if !row.is_too_short() {
        let millions = row.bytecodes as f64 / row.seconds() / 1e6;
        bytecodes += &format!(", {millions:.0} million per second");
    }
    if row.intrinsic_calls > 0 {
        let calls = counted(row.intrinsic_calls, "call");
        bytecodes += &format!(", besides {calls} of intrinsics");
    }
    let mut lines: Vec<_> = row.runs[0].result.iter().cloned().collect();
    lines.extend([
        format!("time per call: {} (95% confidence)", row.time_with_error()),
        format!(
            "spread:        {} to {}, over {} and {calls}",
            with_unit(fastest.seconds),
            with_unit(slowest.seconds),
            counted(row.runs.len() as u64, "run"),
        ),
        format!("allocation:    {:.0} bytes per call", row.bytes()),
        format!("bytecodes:     {bytecodes}"),
        format!("engine:        {}", row.engine),
        format!(
            "warm-up:       {} per run",
            with_unit(mean(&row.each(|run| run.warm_up)))
        ),
        format!(
            "harness:       {} per call, taken out",
            with_unit(row.harness())
        ),
    ]);
    lines.join("\n")
}

pub fn table(rows: &[Row]) -> String {
    const LONGEST_RESULT: usize = 30;
    let titles = [
        "method",
        "engine",
        "time per call",
        "ratio",
        "bytes",
        "bytecodes",
        "result",
    ];
    let mut cells = vec![titles.map(String::from).to_vec()];
    for row in rows {
        let ratio = match rows[0].is_too_short() || row.is_too_short() {
            true => "-".into(),
            false => format!("{:.2}", row.seconds() / rows[0].seconds()),
        };
        let result = row.runs[0].result.as_deref().unwrap_or_default();
        let start = result.chars().take_while(|c| !c.is_control());
        let mut shown: String = start.take(LONGEST_RESULT).collect();
        if shown != result {
            shown.push('…');
        }
        cells.push(vec![
            row.method.clone(),
            row.engine.into(),
            row.time_with_error(),
            ratio,
            format!("{:.0}", row.bytes()),
            row.bytecodes.to_string(),
            shown,
        ]);
    }
    let runs = counted(rows[0].runs.len() as u64, "run");
    format!(
        "{}\n\nEach row has {runs}; ± is the 95% confidence bound. The ratio is to the first row's time.",
        aligned(&cells).join("\n")
    )
}

pub fn json(rows: &[Row], arguments: &[OsString]) -> String {
    let arguments: Vec<_> = arguments.iter().map(|it| it.to_string_lossy()).collect();
    let describe = |row: &Row| {
        json!({
            "method": row.method,
            "arguments": arguments,
            "engine": row.engine,
            "result": row.runs[0].result,
            "seconds": row.seconds(),
            "error": row.error(),
            "runs": row.each(|run| run.seconds.max(0.0)),
            "harness": row.harness(),
            "bytes": row.bytes(),
            "bytecodes": row.bytecodes,
            "intrinsicCalls": row.intrinsic_calls,
            "warnings": row.warnings(),
        })
    };
    format!("{:#}", rows.iter().map(describe).collect::<Value>())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(nanoseconds: &[f64]) -> Row {
        let mut row = Row::new("Fib.fib", "fused");
        for time in nanoseconds {
            let samples = [0.999, 1.0, 1.001].map(|share| share * time * 1e-9);
            let record = json!({
                "samples": samples, "calls": 3, "harness": 21e-9, "warmUp": 0.2, "isSteady": true, "bytes": 0.0,
            });
            row.add(&record).unwrap();
        }
        row
    }

    #[test]
    fn runs_that_agree_get_a_bound_and_no_warning() {
        let row = row(&[990.0, 1010.0, 1030.0]);
        assert_eq!(row.time_with_error(), "1.01 ± 0.05 us");
        assert!(row.warnings().is_empty());
    }

    #[test]
    fn runs_that_disagree_get_a_warning() {
        let warnings = row(&[100.0, 101.0, 140.0]).warnings();
        assert!(warnings[0].starts_with("the runs disagree, from 100.00 ns to 140.00 ns"));
    }

    #[test]
    fn a_time_below_the_harness_gets_no_rate() {
        let row = row(&[-0.4, 0.1, 0.2]);
        assert!(row.warnings()[0].contains("too short"));
        assert!(
            details(&row).contains("time per call: 0.00 ") && !details(&row).contains("million")
        );
    }
}
