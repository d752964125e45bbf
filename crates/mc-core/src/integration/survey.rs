//! Looking over an integrand before the run, for mass that the run itself would not show.

use super::focus::Focus;
use super::{Method, Probe, ends};
use crate::run::FIRST_TEST;
use crate::trust::thresholds::HARMLESS_BIAS;
use crate::{Estimate, LANES, Run, Verdict};

/// The share of the budget that the search takes, and its fewest and most points: on a finite box,
/// where it is skipped below the fewest, and on an infinite one, where it never is.
const ON_FINITE: (u64, u64, u64) = (64, 256, 1536);
const ON_INFINITE: (u64, u64, u64) = (8, 4096, 32_768);

/// What was found.
#[derive(Default)]
pub(super) struct Survey {
    pub focus: Focus,
    /// For each figure, how much of it no point can reach.
    unreachable: Vec<f64>,
}

impl Survey {
    pub fn of(probe: &Probe, method: Method, run: &Run) -> Self {
        // A run to a target may well stop at its first test.
        let (samples, usual) = match run.has_target() {
            true => (run.cap().min(FIRST_TEST), run.cap().min(16 * FIRST_TEST)),
            false => (run.cap(), run.cap()),
        };
        let (part, fewest, most) = if probe.is_finite() {
            ON_FINITE
        } else {
            ON_INFINITE
        };
        let evaluations = (usual / part).clamp(fewest, most);
        let is_affordable = !probe.is_finite() || usual / part >= fewest;
        let at_ends = ends::ROWS_AN_AXIS * (LANES * probe.sides.len()) as u64;
        // Only VEGAS crowds its points so close to an end that they stop showing a pole there.
        let follows_ends = is_affordable && at_ends <= evaluations || method == Method::Vegas;
        let mut survey = Self::default();
        if is_affordable || follows_ends {
            let mut stream = run.pilot(1, 0).common_stream();
            if is_affordable {
                let climbs = method == Method::Vegas && probe.is_finite();
                survey.focus = Focus::find(probe, evaluations, samples as f64, climbs, &mut stream);
            }
            if follows_ends {
                survey.unreachable = ends::unreachable(probe, &mut stream);
            }
        }
        survey
    }

    /// The mean of one figure, doubted if too much of it is out of reach.
    pub fn judged(&self, figure: usize, mean: Estimate) -> Estimate {
        match self.unreachable.get(figure) {
            Some(&mass) if mass > HARMLESS_BIAS * mean.std_error => {
                mean.doubted(Verdict::UnreachableMass)
            }
            _ => mean,
        }
    }
}
