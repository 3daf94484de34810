//! Times a repeated call, for `--bench`.

use std::time::{Duration, Instant};

const WARM_UP: Duration = Duration::from_millis(200);
/// Calls are timed in batches of about this length, so that reading the clock does not count.
const BATCH: Duration = Duration::from_millis(20);
/// Sampling ends after this long, once there are enough samples.
const BUDGET: Duration = Duration::from_secs(1);
const LEAST_SAMPLES: usize = 5;

pub struct Timing {
    /// The seconds per call in each batch, fastest first.
    samples: Vec<f64>,
    batch: u64,
}

impl Timing {
    pub fn measure<E>(mut call: impl FnMut() -> Result<(), E>) -> Result<Timing, E> {
        let mut time = |calls: u64| {
            let start = Instant::now();
            (0..calls).try_for_each(|_| call())?;
            Ok(start.elapsed())
        };
        let (start, mut batch) = (Instant::now(), 1);
        while start.elapsed() < WARM_UP {
            if time(batch)? < BATCH / 2 {
                batch *= 2;
            }
        }
        let (start, mut samples) = (Instant::now(), Vec::new());
        while samples.len() < LEAST_SAMPLES || start.elapsed() < BUDGET {
            samples.push(time(batch)?.as_secs_f64() / batch as f64);
        }
        samples.sort_by(f64::total_cmp);
        Ok(Timing { samples, batch })
    }

    pub fn median(&self) -> f64 {
        self.samples[self.samples.len() / 2]
    }
}

impl std::fmt::Display for Timing {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let count = self.samples.len();
        let (median, fastest, slowest) = (self.median(), self.samples[0], self.samples[count - 1]);
        let [median, fastest, slowest] = [median, fastest, slowest].map(with_unit);
        writeln!(
            f,
            "time per call: {median} (median of {count} samples, {} calls in all)",
            self.batch * count as u64
        )?;
        write!(f, "spread:        {fastest} to {slowest}")
    }
}

fn with_unit(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "us")];
    let (scale, unit) = units
        .into_iter()
        .find(|(scale, _)| seconds >= *scale)
        .unwrap_or((1e-9, "ns"));
    format!("{:.2} {unit}", seconds / scale)
}
