//! The mass that lies too near an end of the range for `f64` to tell it from that end.

use super::Probe;
use crate::trust::thresholds::POLE_POWERS;
use crate::{Lanes, Stream};

/// The rows of points that one axis takes.
pub(super) const ROWS_AN_AXIS: u64 = 6;
/// Past this share of a side, its last float is no longer near its end.
const COARSEST: f64 = 1e-8;

/// For each figure, the size of the part of its mean over the unit cube that no point can reach.
///
/// Towards each end, the integrand is taken to go on as the power of the distance that it shows.
pub(super) fn unreachable(probe: &Probe, stream: &mut Stream) -> Vec<f64> {
    let mut unit = Vec::from_iter(probe.sides.iter().map(|_| stream.uniform::<Lanes>()));
    let mut masses = vec![0.0; probe.figures];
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
            for (figure, mass) in masses.iter_mut().enumerate() {
                // Cancellation mimics a pole very near an end, but not further from it as well.
                let rises = [
                    near[figure] / middle[figure],
                    (middle[figure] / far[figure]).powi(2),
                ];
                let power = -libm::log(rises[0].min(rises[1])) / libm::log(distances[1]);
                if power > POLE_POWERS.1 && near[figure] > 0.0 {
                    *mass = f64::INFINITY;
                } else if power > POLE_POWERS.0 && near[figure] > 0.0 {
                    // The mean size in a row is that at about 16 times its distance.
                    let at_one = middle[figure] * libm::pow(16.0 * distances[1], power);
                    *mass += at_one * libm::pow(reach, 1.0 - power) / (1.0 - power);
                }
            }
        }
        unit[axis] = usual;
    }
    masses
}
