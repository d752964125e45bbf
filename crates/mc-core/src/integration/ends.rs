//! Poles at the ends of the range, whose mass may lie nearer than any point or float.

use super::Probe;
use crate::trust::thresholds::POLE_POWERS;
use crate::{Lanes, Stream};

/// The rows of points that one axis takes.
pub(super) const ROWS_AN_AXIS: u64 = 6;
/// Past this share of a side, its last float is no longer near its end.
const COARSEST: f64 = 1e-8;

/// An end towards which a figure's size goes as `scale` times the distance to the power `-power`.
#[derive(Clone, Copy)]
pub(super) struct Pole {
    pub(super) power: f64,
    scale: f64,
    /// The distance of the last float, as a share of the side.
    pub(super) reach: f64,
}

impl Pole {
    /// Its part of the mean over the unit cube, within this distance of the end.
    pub(super) fn mass_within(&self, distance: f64) -> f64 {
        match self.power > POLE_POWERS.1 {
            true => f64::INFINITY,
            false => self.scale * libm::pow(distance, 1.0 - self.power) / (1.0 - self.power),
        }
    }
}

/// The poles of each figure at the ends of the sides.
pub(super) fn poles(probe: &Probe, stream: &mut Stream) -> Vec<Vec<Pole>> {
    let mut unit = Vec::from_iter(probe.sides.iter().map(|_| stream.uniform::<Lanes>()));
    let mut poles = vec![Vec::new(); probe.figures];
    for (axis, &(low, high)) in probe.sides.iter().enumerate() {
        let usual = unit[axis];
        for is_upper in [false, true] {
            // A side with one finite end starts there.
            let is_reversed = low.is_infinite() && high.is_finite();
            let end = if is_upper != is_reversed { high } else { low };
            let last = match (end.is_finite(), high - low) {
                (false, _) => 0.0,
                (true, f64::INFINITY) => f64::EPSILON * end.abs(),
                (true, length) => f64::EPSILON * end.abs() / length,
            };
            let resolution = last.clamp(f64::EPSILON / 2.0, COARSEST);
            let distances = [resolution, resolution.sqrt(), resolution.sqrt().sqrt()];
            let [near, middle, far] = distances.map(|distance| {
                let gaps = Lanes::from_fn(|lane| (lane + 4) as f64 * distance);
                unit[axis] = if is_upper { 1.0 - gaps } else { gaps };
                let mean = |sizes: Lanes| sizes.total() / crate::LANES as f64;
                Vec::from_iter(probe.sizes(&unit).into_iter().map(mean))
            });
            // Floats crowd towards 0.
            let reach = match end == 0.0 && !is_upper {
                true => f64::MIN_POSITIVE,
                false => last.max(resolution),
            };
            for (figure, poles) in poles.iter_mut().enumerate() {
                // Cancellation mimics a pole very near an end, but not further from it as well.
                let rises = [
                    near[figure] / middle[figure],
                    (middle[figure] / far[figure]).powi(2),
                ];
                let power = -libm::log(rises[0].min(rises[1])) / libm::log(distances[1]);
                if power > POLE_POWERS.0 && near[figure] > 0.0 {
                    // The mean size in a row is that at about 16 times its distance.
                    let scale = middle[figure] * libm::pow(16.0 * distances[1], power);
                    poles.push(Pole {
                        power,
                        scale,
                        reach,
                    });
                }
            }
        }
        unit[axis] = usual;
    }
    poles
}
