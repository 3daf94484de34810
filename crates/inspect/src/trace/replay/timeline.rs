//! How the recording keeps what changes: only the changes.

use serde_json::Value;

/// Values with the steps from which they hold.
#[derive(Default)]
pub struct Timeline(pub Vec<(usize, Value)>);

impl Timeline {
    pub fn set(&mut self, step: usize, value: Value) {
        self.0.pop_if(|(last, _)| *last == step);
        if self.0.last().is_none_or(|(_, last)| *last != value) {
            self.0.push((step, value));
        }
    }
}
