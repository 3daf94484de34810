//! The arithmetic of `--bench`: when a method is warm, how it is sampled, and how sure a mean is.
//! Times are in seconds.

/// Calls are timed in batches of about this length, so that reading the clock does not count.
const BATCH: f64 = 0.02;
const SHORTEST_WARM_UP: f64 = 0.2;
const LONGEST_WARM_UP: f64 = 3.0;
/// The warm-up ends once two stretches of this length in a row agree.
const WINDOW: f64 = 0.1;
const STEADY_WITHIN: f64 = 0.03;
/// Sampling ends after this long, once there are enough samples.
const BUDGET: f64 = 0.4;
const LEAST_SAMPLES: usize = 3;

#[derive(Clone, Copy)]
pub enum Subject {
    Method,
    /// A method with the same parameters that does nothing. Its time is the harness's own.
    Empty,
}

pub struct Timing {
    /// The time per call in each batch, without the harness's.
    pub samples: Vec<f64>,
    pub harness: f64,
    /// How many calls each sample has.
    pub batch: u64,
    pub warm_up: f64,
    pub is_steady: bool,
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn median(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[sorted.len() / 2]
}

/// How far the true mean may lie from that of `values`, with 95% confidence. It takes two values.
pub fn error_bound(values: &[f64]) -> f64 {
    // Student's t, by degrees of freedom from 1. Beyond the table, the formula is within 1% of it.
    const T: [f64; 5] = [12.706, 4.303, 3.182, 2.776, 2.571];
    let (count, mean) = (values.len() as f64, mean(values));
    let t = T.get(values.len() - 2).copied();
    let t = t.unwrap_or(1.96 + 2.4 / (count - 2.0));
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    t * (squares / (count - 1.0) / count).sqrt()
}

/// Whether the last two windows of batches agree. `times` are per call.
fn has_settled(times: &[f64], batch_time: f64) -> bool {
    let window = ((WINDOW / batch_time) as usize).clamp(1, 10);
    let Some(start) = times.len().checked_sub(2 * window) else {
        return false;
    };
    let (earlier, later) = times[start..].split_at(window);
    (median(earlier) / median(later) - 1.0).abs() <= STEADY_WITHIN
}

impl Timing {
    /// `time` makes so many calls, and says how long they took.
    pub fn measure<E>(mut time: impl FnMut(Subject, u64) -> Result<f64, E>) -> Result<Timing, E> {
        let (mut batch, mut warm_up, mut times) = (1, 0.0, Vec::new());
        let is_steady = loop {
            let batch_time = time(Subject::Method, batch)?;
            warm_up += batch_time;
            if batch_time < BATCH / 2.0 && warm_up < LONGEST_WARM_UP {
                batch *= 2;
                times.clear();
                continue;
            }
            times.push(batch_time / batch as f64);
            if warm_up >= SHORTEST_WARM_UP && has_settled(&times, batch_time) {
                break true;
            }
            if warm_up >= LONGEST_WARM_UP && times.len() >= LEAST_SAMPLES {
                break false;
            }
        };

        // The empty method takes turns with the real one, so that both meet the same machine.
        let empty_batch = (batch / 4).max(5000);
        time(Subject::Empty, empty_batch)?;
        let (mut samples, mut empty, mut spent) = (Vec::new(), Vec::new(), 0.0);
        while samples.len() < LEAST_SAMPLES || spent < BUDGET {
            let batch_time = time(Subject::Method, batch)?;
            spent += batch_time;
            samples.push(batch_time / batch as f64);
            empty.push(time(Subject::Empty, empty_batch)? / empty_batch as f64);
        }
        let harness = median(&empty);
        Ok(Timing {
            samples: samples.iter().map(|sample| sample - harness).collect(),
            harness,
            batch,
            warm_up,
            is_steady,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HARNESS: f64 = 21e-9;

    /// Measures on a clock that is only counted. `cost` gives a call's time from the time so far.
    fn simulated(cost: impl Fn(f64) -> f64) -> Timing {
        let mut now = 0.0;
        let time = |subject, calls| {
            let own = match subject {
                Subject::Method => cost(now),
                Subject::Empty => 0.0,
            };
            let taken = (own + HARNESS) * calls as f64;
            now += taken;
            Ok::<_, ()>(taken)
        };
        Timing::measure(time).unwrap()
    }

    fn assert_near(value: f64, expected: f64) {
        assert!(
            (value / expected - 1.0).abs() < 0.01,
            "{value} is not {expected}"
        );
    }

    #[test]
    fn the_harness_is_taken_out() {
        let timing = simulated(|_| 4e-9);
        assert_near(mean(&timing.samples), 4e-9);
        assert_near(timing.harness, HARNESS);
        assert!(timing.is_steady && timing.warm_up < 0.5);
    }

    #[test]
    fn warming_up_lasts_while_the_method_gets_faster() {
        let timing = simulated(|now| 1e-6 * (4.0 - 3.0 * now).max(1.0));
        assert_near(mean(&timing.samples), 1e-6);
        assert!(timing.is_steady && timing.warm_up > 1.0);
    }

    #[test]
    fn a_method_that_never_settles_is_reported() {
        assert!(!simulated(|now| 1e-6 * now.exp()).is_steady);
    }

    #[test]
    fn a_slow_method_is_called_seldom() {
        let timing = simulated(|_| 5.0);
        assert_eq!((timing.batch, timing.samples.len()), (1, LEAST_SAMPLES));
        assert_near(timing.warm_up, 10.0);
    }

    #[test]
    fn error_bounds_follow_students_t() {
        assert_near(error_bound(&[9.0, 10.0, 11.0]), 4.303 / 3f64.sqrt());
        assert_near(error_bound(&[9.0, 11.0].repeat(5)), 2.262 / 3.0);
    }
}
