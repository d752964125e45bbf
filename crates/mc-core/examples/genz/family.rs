//! Genz's six families of integrands on the unit cube, with their exact integrals.

use std::f64::consts::{PI, TAU};

use mc_core::{Estimate, Lanes, Method, Result, Run, Stream, formula, integrate_by};

pub(super) const METHODS: [Method; 4] = [
    Method::Plain,
    Method::Antithetic,
    Method::Sobol,
    Method::Vegas,
];

#[derive(Clone, Copy, Debug)]
pub(super) enum Family {
    Oscillatory,
    ProductPeak,
    CornerPeak,
    Gaussian,
    Continuous,
    Discontinuous,
}

use Family::*;

/// Each with the sum of its coefficients, which sets how hard it is.
pub(super) const FAMILIES: [(Family, f64); 6] = [
    (Oscillatory, 9.0),
    (ProductPeak, 7.25),
    (CornerPeak, 1.85),
    (Gaussian, 7.03),
    (Continuous, 20.4),
    (Discontinuous, 4.3),
];

/// One member of a family.
pub(super) struct Integrand {
    family: Family,
    /// Each axis's coefficient c and shift w.
    axes: Vec<(f64, f64)>,
}

impl Integrand {
    pub(super) fn random((family, sum): (Family, f64), dimension: usize, seed: u64) -> Self {
        let mut stream = Stream::new(!seed, 0);
        let mut axes: Vec<(f64, f64)> = (0..dimension)
            .map(|_| (stream.uniform(), stream.uniform()))
            .collect();
        let total: f64 = axes.iter().map(|axis| axis.0).sum();
        axes.iter_mut().for_each(|axis| axis.0 *= sum / total);
        Self { family, axes }
    }

    pub(super) fn integrate(&self, method: Method, run: &Run) -> Result<Estimate> {
        let cube = vec![(0.0, 1.0); self.axes.len()];
        integrate_by(method, cube, formula!(|point| self.at(point)), run)
    }

    #[inline(always)]
    fn at(&self, point: &[Lanes]) -> Lanes {
        let is_product = matches!(self.family, ProductPeak);
        let mut total = Lanes::splat(if is_product { 1.0 } else { 0.0 });
        for (&x, &(c, w)) in point.iter().zip(&self.axes) {
            match self.family {
                Oscillatory | CornerPeak | Discontinuous => total += c * x,
                ProductPeak => total *= (c * c).recip() + (x - w).square(),
                Gaussian => total += (c * (x - w)).square(),
                Continuous => total += c * (x - w).abs(),
            }
        }
        match self.family {
            Oscillatory => (TAU * self.axes[0].1 + total).cos(),
            ProductPeak => 1.0 / total,
            CornerPeak => (1.0 + total).powi(-1 - point.len() as i32),
            Gaussian | Continuous => (-total).exp(),
            Discontinuous => {
                (point[0].gt(self.axes[0].1) | point[1].gt(self.axes[1].1)).select(0.0, total.exp())
            }
        }
    }

    pub(super) fn exact(&self) -> f64 {
        let factors = self
            .axes
            .iter()
            .enumerate()
            .map(|(axis, &(c, w))| match self.family {
                Oscillatory => 2.0 * (c / 2.0).sin() / c,
                ProductPeak => c * ((c * (1.0 - w)).atan() + (c * w).atan()),
                CornerPeak => 1.0 / (axis + 1) as f64,
                Gaussian => PI.sqrt() / (2.0 * c) * (libm::erf(c * (1.0 - w)) + libm::erf(c * w)),
                Continuous => -((-c * w).exp_m1() + (-c * (1.0 - w)).exp_m1()) / c,
                Discontinuous => (c * if axis < 2 { w } else { 1.0 }).exp_m1() / c,
            });
        let coefficients = || self.axes.iter().map(|axis| axis.0);
        let rest = match self.family {
            Oscillatory => (TAU * self.axes[0].1 + coefficients().sum::<f64>() / 2.0).cos(),
            // The closed form cancels badly. It is a gamma integral, smooth in ln t.
            CornerPeak => {
                let term = |t: f64| {
                    let axes = coefficients().map(|c| -(-c * t).exp_m1() / c);
                    t * (-t).exp() * axes.product::<f64>() / 16.0
                };
                (-320..96).map(|k| term((f64::from(k) / 16.0).exp())).sum()
            }
            _ => 1.0,
        };
        factors.product::<f64>() * rest
    }
}
