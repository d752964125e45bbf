//! Looking over an integrand before the run, for mass that the run itself would not show.

use super::ends::Pole;
use super::focus::Focus;
use super::{Method, Probe, ends};
use crate::run::FIRST_TEST;
use crate::trust::thresholds::{HARMLESS_BIAS, HEAVY_SHAPE};
use crate::{Estimate, LANES, Run, Stop, Verdict};

/// The share of the budget that the search takes, and its fewest and most points: on a finite box,
/// where it is skipped below the fewest, and on an infinite one, where it never is.
const ON_FINITE: (u64, u64, u64) = (64, 256, 1536);
const ON_INFINITE: (u64, u64, u64) = (8, 4096, 32_768);

/// What was found.
#[derive(Default)]
pub(super) struct Survey {
    pub focus: Focus,
    /// For each figure, if the ends were looked at.
    poles: Vec<Vec<Pole>>,
}

impl Survey {
    pub(super) fn of(probe: &Probe, method: Method, run: &Run) -> Self {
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
        // Only VEGAS crowds its points so close to an end that they stop showing a pole there.
        let follows_ends =
            is_affordable && points_at_ends(probe) <= evaluations || method == Method::Vegas;
        let mut survey = Self::default();
        if is_affordable || follows_ends {
            let mut stream = run.pilot(1, 0).common_stream();
            if is_affordable {
                let climbs = method == Method::Vegas && probe.is_finite();
                survey.focus = Focus::find(probe, evaluations, samples as f64, climbs, &mut stream);
            }
            if follows_ends {
                survey.poles = ends::poles(probe, &mut stream);
            }
        }
        survey
    }

    /// The `means` of a run, with regard to the poles of their figures.
    pub(super) fn judged(
        mut self,
        probe: Probe,
        method: Method,
        means: Vec<Estimate>,
        run: &Run,
    ) -> Vec<Estimate> {
        // A short run can afford to look at the ends only once its samples have shown a long tail.
        let lean = |mean: &Estimate| (mean.interval.0 + mean.interval.1) / 2.0 - mean.value;
        let is_skewed =
            |mean: &Estimate| mean.is_trusted() && lean(mean).abs() > 0.01 * mean.std_error;
        if self.poles.is_empty()
            && means.iter().any(is_skewed)
            && points_at_ends(&probe) <= 2 * run.cap()
        {
            let probe = Probe {
                watch: None,
                ..probe
            };
            self.poles = ends::poles(&probe, &mut run.pilot(1, 0).common_stream());
        }
        let judged = |(figure, mut mean): (usize, Estimate)| {
            let poles = || self.poles.get(figure).into_iter().flatten();
            if poles()
                .map(|pole| pole.mass_within(pole.reach))
                .sum::<f64>()
                > HARMLESS_BIAS * mean.std_error
            {
                return mean.doubted(Verdict::UnreachableMass);
            }
            let (stop, std_error) = (mean.stop, mean.std_error);
            // Without a variance, what lies beyond the nearest point outweighs the scatter.
            for pole in poles().filter(|pole| pole.power > HEAVY_SHAPE && method != Method::Vegas) {
                mean = mean.with_unseen(
                    pole.mass_within(1.0 / mean.samples as f64)
                        .copysign(lean(&mean)),
                );
            }
            // A target that was reached stays so, and the interval alone grows.
            if stop == Stop::TargetReached {
                mean.std_error = std_error;
            }
            mean
        };
        means.into_iter().enumerate().map(judged).collect()
    }
}

fn points_at_ends(probe: &Probe) -> u64 {
    ends::ROWS_AN_AXIS * (LANES * probe.sides.len()) as u64
}
