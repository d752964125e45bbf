//! Sending a share of the points to narrow or far peaks, which even points would miss.
//!
//! The search works on the unit cube stretched to all of space, where a side's ends lie at every
//! scale. On an infinite side, that coordinate is about the distance itself.

use super::Probe;
use crate::engine::fuse;
use crate::search::{Extent, search};
use crate::trust::thresholds::{NEGLIGIBLE_MASS, PEAK_HITS, TOWERING};
use crate::{LANES, Lanes, Real, Stream, formula};

/// The share of the points that go where they would have gone.
const EVEN_SHARE: f64 = 0.5;
/// A normal peak fills this many of its widths.
const WIDTHS: f64 = 2.5;

/// A mixture of even points and of points around each of some peaks.
#[derive(Default)]
pub(super) struct Focus {
    /// The centre and the scale of each peak, along each axis.
    peaks: Vec<Vec<(f64, f64)>>,
}

impl Focus {
    /// Looks in so many `evaluations` for peaks that so many even `samples` could miss.
    ///
    /// A method that `climbs` needs no help with a lone peak whose slopes even points can see.
    pub(super) fn find(
        probe: &Probe,
        evaluations: u64,
        samples: f64,
        climbs: bool,
        stream: &mut Stream,
    ) -> Self {
        let dimension = probe.sides.len();
        let ln_density = |place: &[Lanes]| {
            let unit = Vec::from_iter(place.iter().map(|&z| to_unit(z)));
            probe.size(&unit).ln() + place.iter().map(|&z| slope(z).ln()).sum::<Lanes>()
        };
        let extents = vec![Extent::around(0.0, 1.0); dimension];
        let found = search(&ln_density, &extents, &[], evaluations, stream).peaks;

        let even = Vec::from_iter((0..dimension).map(|_| stream.uniform()));
        let mut sizes = *probe.size(&even).as_array();
        sizes.sort_by(f64::total_cmp);
        let background = sizes[LANES / 2];
        let is_sloping = background > 0.0 && sizes[LANES - 1] > TOWERING * background;
        if climbs && found.len() == 1 && is_sloping {
            return Self::default();
        }
        let total = background
            + found
                .iter()
                .map(|peak| libm::exp(peak.ln_mass))
                .sum::<f64>();

        let mut peaks = Vec::new();
        for peak in &found {
            let axes = Vec::from_iter(peak.shape.centre().iter().copied().zip(peak.shape.widths()));
            let ln_slopes: f64 = axes.iter().map(|&(z, _)| libm::log(slope(z))).sum();
            let height = libm::exp(peak.ln_density - ln_slopes);
            let enough = if height > TOWERING * total {
                PEAK_HITS
            } else {
                1.0
            };
            if libm::exp(peak.ln_mass) > NEGLIGIBLE_MASS * total
                && is_smaller(probe, &axes, height, enough / samples, stream)
            {
                peaks.push(axes);
            }
        }
        // A run that sees nothing at all is not trusted, and rightly, for there may be more such peaks.
        if probe.is_finite() && background == 0.0 && peaks.len() == found.len() {
            peaks.clear();
        }
        Self { peaks }
    }

    pub(super) fn is_even(&self) -> bool {
        self.peaks.is_empty()
    }

    /// Turns even points of the unit cube into its own, each with its weight.
    #[inline(never)]
    pub(super) fn draw(&self, even: &[Lanes]) -> (Vec<Lanes>, Lanes) {
        let share = (1.0 - EVEN_SHARE) / self.peaks.len() as f64;
        let (mut unit, mut densities) =
            (even.to_vec(), vec![Lanes::splat(share); self.peaks.len()]);
        let weight = fuse(formula!(|| {
            // The first coordinate also chooses the part of the mixture.
            let position = (even[0] - EVEN_SHARE) / share;
            let chosen = position.floor().min(self.peaks.len() as f64 - 1.0);
            unit[0] = chosen
                .lt(0.0)
                .select(even[0] / EVEN_SHARE, position - chosen);
            for (axis, unit) in unit.iter_mut().enumerate() {
                let standard = from_unit(inside(*unit));
                let mut z = standard;
                for (index, peak) in self.peaks.iter().enumerate() {
                    let (centre, scale) = peak[axis];
                    z = chosen
                        .equals(index as f64)
                        .select(centre + scale * standard, z);
                }
                let stretch = 1.0 / slope(z);
                for (peak, density) in self.peaks.iter().zip(&mut densities) {
                    let (centre, scale) = peak[axis];
                    *density *= slope((z - centre) / scale) / scale * stretch;
                }
                *unit = to_unit(z);
            }
            // Veach's power heuristic. Each part answers only for where it is densest, so that it
            // has no narrow share of another's peak, which Sobol' points could all miss.
            let (mut own, mut cubes) = (Lanes::splat(EVEN_SHARE), Lanes::splat(EVEN_SHARE.powi(3)));
            for (index, density) in densities.iter().enumerate() {
                let density = density.min(1e100);
                own = chosen.equals(index as f64).select(density, own);
                cubes += density * density * density;
            }
            own * own / cubes
        }));
        (unit, weight)
    }
}

/// Whether a peak of this `height` fills less than this `volume` of the unit cube.
fn is_smaller(
    probe: &Probe,
    axes: &[(f64, f64)],
    height: f64,
    volume: f64,
    stream: &mut Stream,
) -> bool {
    let side = |&(z, width): &(f64, f64)| f64::min(WIDTHS * width * slope(z), 1.0);
    let own: f64 = axes.iter().map(side).product();
    if own >= volume {
        return false;
    }
    // A climb takes a jump for a narrow peak, so a box of four times the volume is looked over.
    let growth = libm::pow(4.0 * volume / own, (axes.len() as f64).recip());
    let near = |axis: &(f64, f64)| {
        let offset = (stream.uniform::<Lanes>() - 0.5) * (growth * side(axis));
        to_unit(Lanes::splat(axis.0)) + offset
    };
    let unit = Vec::from_iter(axes.iter().map(near));
    let sizes = probe.size(&Vec::from_iter(unit.iter().map(|&unit| inside(unit))));
    let is_high = (unit.iter()).fold(sizes.gt(height / 2.0), |is_high, unit| {
        is_high & unit.gt(0.0) & unit.lt(1.0)
    });
    is_high.select(1.0, 0.0).total() < LANES as f64 / 4.0
}

#[inline(always)]
fn inside(unit: Lanes) -> Lanes {
    unit.max(f64::EPSILON / 2.0).min(1f64.next_down())
}

#[inline(always)]
fn from_unit(unit: Lanes) -> Lanes {
    (unit - 0.5) / (unit * (1.0 - unit))
}

/// The distance from the nearer end of the unit interval.
#[inline(always)]
fn from_end<R: Real>(z: R) -> R {
    R::from(1.0) / (z.abs() + 1.0 + (z * z + 1.0).sqrt())
}

#[inline(always)]
fn to_unit(z: Lanes) -> Lanes {
    let gap = from_end(z);
    inside(z.lt(0.0).select(gap, 1.0 - gap))
}

/// The derivative of [`to_unit`].
#[inline(always)]
fn slope<R: Real>(z: R) -> R {
    let gap = from_end(z);
    let product = gap - gap * gap;
    product * product / (-product + 0.5)
}
