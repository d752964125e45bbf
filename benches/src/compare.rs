//! Times our side and a peer's, turn about.

use std::fmt;
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::answer::check;
use crate::worker::Worker;
use crate::workload::Rival;
use crate::{Answer, Clock, Peer, Result, Side, Workload};

/// The name of the peer that is our own code on one thread.
pub const ONE_THREAD: &str = "one-thread";

/// Every comparison has the least number of rounds, and more while its time lasts.
const LEAST_ROUNDS: usize = 3;
const MOST_ROUNDS: usize = 15;
const TIME_FOR_MORE: Duration = Duration::from_secs(2);

/// An outside peer's threads spin for a while after its work, and would take our cores.
const SETTLE: Duration = Duration::from_millis(150);

/// The comparison of one workload with one peer. It prints as a line under [`Row::header`].
#[derive(Debug)]
pub struct Row<'a> {
    /// What was timed.
    pub workload: &'a Workload,
    /// Against what.
    pub peer: &'a Peer,
    /// The threads that our side had.
    pub threads: usize,
    /// What came of it.
    pub outcome: Outcome,
}

/// What came of a comparison.
#[derive(Debug)]
pub enum Outcome {
    /// The answers agreed in every round.
    Timed {
        /// Our median, in seconds.
        ours: f64,
        /// The peer's median, in seconds.
        peer: f64,
    },
    /// The peer could not be installed, for this reason.
    Missing(String),
    /// A side failed or the answers differed, so no time counts.
    Failed(String),
}

/// Times a workload against one of its peers.
pub fn compare<'a>(workload: &'a Workload, peer: &'a Peer) -> Row<'a> {
    let threads = match peer.rival {
        Rival::Loop(_) => 1,
        Rival::OneThread => 2,
        Rival::Outside(_) => std::thread::available_parallelism().map_or(1, usize::from),
    };
    let outcome = alternate(workload, peer, threads);
    Row {
        workload,
        peer,
        threads,
        outcome: outcome.unwrap_or_else(|error| Outcome::Failed(error.to_string())),
    }
}

fn alternate(workload: &Workload, peer: &Peer, threads: usize) -> Result<Outcome> {
    let side = peer.ours.unwrap_or(workload.ours);
    let mut ours = Contestant::in_pool(side, threads)?;
    let mut theirs = match peer.rival {
        Rival::Loop(side) => Contestant::in_pool(side, 1)?,
        Rival::OneThread => Contestant::in_pool(side, 1)?,
        Rival::Outside(program) => match program.install(workload.name, peer.name) {
            Ok(command) => Contestant::Outside(Worker::start(command)?),
            Err(reason) => return Ok(Outcome::Missing(reason.to_string())),
        },
    };

    let [small, large] = workload.sizes;
    // Ours always goes first, so it may write files that the peer reads.
    ours.run(small)?;
    theirs.run(small)?;

    let size = peer.size.unwrap_or(large);
    let (mut our_times, mut their_times) = (Vec::new(), Vec::new());
    let start = Instant::now();
    for round in 0..MOST_ROUNDS {
        if round >= LEAST_ROUNDS && start.elapsed() > TIME_FOR_MORE {
            break;
        }
        let (our_time, our_answer) = ours.run(size)?;
        let (their_time, their_answer) = theirs.run(size)?;
        check(&our_answer, &their_answer)?;
        our_times.push(our_time);
        their_times.push(their_time);
    }
    Ok(Outcome::Timed {
        ours: median(our_times),
        peer: median(their_times),
    })
}

enum Contestant {
    Inside(Side, ThreadPool),
    Outside(Worker),
}

impl Contestant {
    fn in_pool(side: Side, threads: usize) -> Result<Self> {
        let pool = ThreadPoolBuilder::new().num_threads(threads).build()?;
        Ok(Self::Inside(side, pool))
    }

    fn run(&mut self, size: usize) -> Result<(f64, Answer)> {
        match self {
            Self::Inside(side, pool) => {
                let mut clock = Clock::default();
                let answer = pool.install(|| side(size, &mut clock))?;
                Ok((clock.elapsed().as_secs_f64(), answer))
            }
            Self::Outside(worker) => worker.run(size).inspect(|_| std::thread::sleep(SETTLE)),
        }
    }
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[(times.len() - 1) / 2].midpoint(times[times.len() / 2])
}

impl Row<'_> {
    /// The heading of a table of rows.
    pub fn header() -> String {
        columns([
            "workload", "peer", "threads", "ours", "theirs", "ratio", "target", "verdict",
        ])
    }

    /// The peer's time over ours, if there are times.
    pub fn ratio(&self) -> Option<f64> {
        match self.outcome {
            Outcome::Timed { ours, peer } => Some(peer / ours),
            _ => None,
        }
    }

    /// The ratio we aim for, if there is one.
    pub fn target(&self) -> Option<f64> {
        self.peer.target
    }

    /// Whether the target was met, if there are both a target and times.
    pub fn met_target(&self) -> Option<bool> {
        Some(self.ratio()? >= self.target()?)
    }

    fn time(&self, seconds: f64) -> String {
        let size = self.peer.size.unwrap_or(self.workload.sizes[1]);
        match self.workload.unit {
            Some(unit) => format!("{:.2} ns/{unit}", 1e9 * seconds / size as f64),
            None => format!("{:.2} ms", 1e3 * seconds),
        }
    }
}

impl fmt::Display for Row<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (ours, theirs) = match self.outcome {
            Outcome::Timed { ours, peer } => (self.time(ours), self.time(peer)),
            _ => Default::default(),
        };
        let verdict = match (&self.outcome, self.met_target()) {
            (Outcome::Missing(reason), _) => format!("missing: {reason}"),
            (Outcome::Failed(reason), _) => format!("FAILED: {reason}"),
            (_, Some(true)) => "met".into(),
            (_, Some(false)) => "MISSED".into(),
            (_, None) => String::new(),
        };
        f.write_str(&columns([
            self.workload.name,
            self.peer.name,
            &self.threads.to_string(),
            &ours,
            &theirs,
            &self.ratio().map_or(String::new(), |r| format!("{r:.2}×")),
            &self.target().map_or(String::new(), |t| format!("{t}×")),
            &verdict,
        ]))
    }
}

fn columns(
    [
        workload,
        peer,
        threads,
        ours,
        theirs,
        ratio,
        target,
        verdict,
    ]: [&str; 8],
) -> String {
    format!(
        "{workload:<19}{peer:<11}{threads:>7}{ours:>19}{theirs:>21}{ratio:>10}{target:>8}  {verdict}"
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Figure;

    fn count_threads(_: usize, _: &mut Clock) -> Result<Answer> {
        Ok(vec![Figure::new(rayon::current_num_threads() as f64, 0.0)])
    }

    #[test]
    fn a_loop_meets_us_on_one_thread_and_differing_answers_give_no_time() {
        let workload = Workload::new("threads", [1, 1], count_threads)
            .with_peer(Peer::scalar_loop(|_, _| Ok(vec![Figure::new(1.0, 0.0)])))
            .with_scaling();
        let [scalar, scaling] = [0, 1].map(|i| compare(&workload, &workload.peers[i]));
        assert!(matches!(scalar.outcome, Outcome::Timed { .. }));
        assert!(matches!(scaling.outcome, Outcome::Failed(_)));
        assert_eq!(scaling.met_target(), None);
    }

    #[test]
    fn a_peer_that_cannot_be_installed_is_missing_not_beaten() {
        let workload = Workload::new("threads", [1, 1], count_threads);
        let peer = Peer::rust("absent").with_target(2.0);
        let row = compare(&workload, &peer);
        assert!(matches!(row.outcome, Outcome::Missing(_)));
        assert_eq!(row.met_target(), None);
    }

    #[test]
    fn the_median_ignores_an_outlier() {
        assert_eq!(median(vec![9.0, 1.0, 2.0]), 2.0);
        assert_eq!(median(vec![9.0, 1.0, 2.0, 3.0]), 2.5);
    }
}
