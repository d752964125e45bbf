//! One transition of Hamiltonian Monte Carlo (Duane and others, 1987; Neal, 2011), for a row of chains.

use mc_core::engine::trust::thresholds::DIVERGENT_ENERGY;
use mc_core::engine::{fuse, keep_rows_whole};
use mc_core::{Lanes, Mask, formula};

use super::Metric;
use crate::Step;

/// Gives the log density at a point, and writes its gradient.
pub(crate) type Evaluate<'a> = dyn FnMut(&[Lanes], &mut [Lanes]) -> Lanes + 'a;

/// The log density and its gradient where a row of chains stands, with room for a trajectory.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Trajectory {
    pub(crate) ln_density: Lanes,
    gradient: Vec<Lanes>,
    /// The moving point, its gradient, its momentum and its velocity.
    moving: [Vec<Lanes>; 4],
}

/// How a transition went.
pub(crate) struct Transition {
    /// The chance that its end had of being accepted.
    pub(crate) chance: Lanes,
    /// Where the energy blew up or became NaN. A point of zero density is only a rejection.
    pub(crate) is_divergent: Mask,
}

impl Trajectory {
    pub(crate) fn at(place: &[Lanes], evaluate: &mut Evaluate) -> Self {
        let mut gradient = place.to_vec();
        Self {
            ln_density: evaluate(place, &mut gradient),
            gradient,
            moving: std::array::from_fn(|_| place.to_vec()),
        }
    }

    /// Follows the dynamics from `place` for so many leapfrog `steps` of each lane's own `size`, and
    /// moves there or stays put.
    #[inline(never)]
    pub(crate) fn follow(
        &mut self,
        place: &mut [Lanes],
        evaluate: &mut Evaluate,
        metric: &Metric,
        (steps, size): (u64, &Lanes),
        step: &mut Step<Lanes>,
    ) -> Transition {
        let [point, gradient, momentum, velocity] = &mut self.moving;
        point.copy_from_slice(place);
        gradient.copy_from_slice(&self.gradient);
        fuse(formula!(|| {
            let mut twice_kinetic = Lanes::splat(0.0);
            for entry in momentum.iter_mut() {
                *entry = step.stream.normal();
                twice_kinetic += entry.square();
            }
            metric.stretch(momentum, |variance| variance.sqrt().recip());
            let (mut ln_density, mut is_walled) = (self.ln_density, Mask::from_fn(|_| false));
            // The last turn only completes the momentum's step.
            for turn in 0..=steps {
                let kick = if turn == 0 || turn == steps {
                    0.5 * *size
                } else {
                    *size
                };
                let axes = momentum.iter_mut().zip(gradient.iter()).zip(&metric.scales);
                for (((entry, &slope), &scale), speed) in axes.zip(velocity.iter_mut()) {
                    keep_rows_whole::<Lanes>();
                    *entry += slope * scale * kick;
                    *speed = *entry;
                }
                metric.stretch(velocity, |variance| variance);
                if turn == steps {
                    break;
                }
                for ((x, &speed), &scale) in
                    point.iter_mut().zip(velocity.iter()).zip(&metric.scales)
                {
                    keep_rows_whole::<Lanes>();
                    *x += speed * scale * *size;
                }
                ln_density = evaluate(point, gradient);
                is_walled = is_walled | ln_density.equals(f64::NEG_INFINITY) & point[0].is_finite();
            }
            for (&entry, &speed) in momentum.iter().zip(velocity.iter()) {
                keep_rows_whole::<Lanes>();
                twice_kinetic -= entry * speed;
            }
            let ln_ratio = ln_density - self.ln_density + 0.5 * twice_kinetic;
            let is_sound = ln_ratio.gt(-DIVERGENT_ENERGY) & ln_density.is_finite();
            let ln_ratio = is_sound.select(ln_ratio, f64::NEG_INFINITY);
            let accepted = step.accept(ln_ratio);
            self.ln_density = accepted.select(ln_density, self.ln_density);
            for (kept, moved) in [(&mut *place, &*point), (&mut self.gradient[..], &*gradient)] {
                for (kept, &moved) in kept.iter_mut().zip(moved) {
                    keep_rows_whole::<Lanes>();
                    *kept = accepted.select(moved, *kept);
                }
            }
            Transition {
                chance: ln_ratio.min(0.0).exp(),
                is_divergent: !(is_sound | is_walled),
            }
        }))
    }
}
