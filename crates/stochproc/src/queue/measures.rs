//! The figures that describe a queue.

use std::fmt;

/// The figures of one queue: `f64` from a formula, [`Estimate`](crate::Estimate) from a simulation.
///
/// A customer is *admitted* unless the queue is full. Waits and sojourns are those of all admitted
/// customers, and one who abandons has waited until then.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Measures<T = f64> {
    /// The share of its time that a server is busy.
    pub utilisation: T,
    /// The customers served in a unit of time.
    pub throughput: T,
    /// The share of arrivals who find the queue full: Erlang B, where there is no room to wait.
    pub block_probability: T,
    /// The share of admitted customers who must wait: Erlang C, for M/M/c.
    pub wait_probability: T,
    /// The share of admitted customers who give up waiting.
    pub abandon_probability: T,
    /// The mean number present, those in service included.
    pub mean_in_system: T,
    /// The mean number waiting, without those in service.
    pub mean_waiting: T,
    /// The mean time before service starts.
    pub mean_wait: T,
    /// The mean time from arriving to leaving.
    pub mean_sojourn: T,
}

impl<T> Measures<T> {
    /// Each figure with the name of its field.
    pub fn named(&self) -> [(&'static str, &T); 9] {
        [
            ("utilisation", &self.utilisation),
            ("throughput", &self.throughput),
            ("block_probability", &self.block_probability),
            ("wait_probability", &self.wait_probability),
            ("abandon_probability", &self.abandon_probability),
            ("mean_in_system", &self.mean_in_system),
            ("mean_waiting", &self.mean_waiting),
            ("mean_wait", &self.mean_wait),
            ("mean_sojourn", &self.mean_sojourn),
        ]
    }
}

impl<T: fmt::Display> fmt::Display for Measures<T> {
    /// Prints one figure a line.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = |(name, figure): (&str, &T)| format!("{:<20} {figure}", name.replace('_', " "));
        f.write_str(&self.named().map(line).join("\n"))
    }
}
