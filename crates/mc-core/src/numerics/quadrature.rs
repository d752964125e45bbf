//! Adaptive Gauss-Legendre quadrature of a function that is nowhere negative.

use crate::{Error, Result};

/// The positive nodes of the eight-point rule, with their weights.
const RULE: [(f64, f64); 4] = [
    (0.183_434_642_495_649_8, 0.362_683_783_378_362),
    (0.525_532_409_916_329, 0.313_706_645_877_887_3),
    (0.796_666_477_413_626_7, 0.222_381_034_453_374_48),
    (0.960_289_856_497_536_3, 0.101_228_536_290_376_26),
];
const TOLERANCE: f64 = 1e-14;
/// Rounding in the function can keep the tolerance out of reach. After so many splits, this will do.
const PATIENCE: usize = 200;
const ACCEPTABLE: f64 = 1e-9;
const MOST_SPLITS: usize = 2000;

struct Panel {
    ends: [f64; 2],
    halves: [f64; 2],
    error: f64,
}

/// The integral from the first of `edges` to the last. The edges must be close enough that no
/// peak lies unseen between two.
///
/// # Errors
/// [`Error::NotConverged`] unless it settles to nine digits.
pub fn quadrature(edges: &[f64], function: &dyn Fn(f64) -> f64) -> Result<f64> {
    let rule = |a: f64, b: f64| {
        let (middle, half) = (a.midpoint(b), (b - a) / 2.0);
        let pair = |node: f64| function(middle - half * node) + function(middle + half * node);
        half * RULE.iter().map(|&(x, w)| w * pair(x)).sum::<f64>()
    };
    let panel = |a: f64, b: f64, whole: f64| {
        let halves = [rule(a, a.midpoint(b)), rule(a.midpoint(b), b)];
        Panel {
            ends: [a, b],
            halves,
            error: (halves[0] + halves[1] - whole).abs(),
        }
    };
    let whole = |ends: &[f64]| panel(ends[0], ends[1], rule(ends[0], ends[1]));
    let mut panels: Vec<_> = edges.windows(2).map(whole).collect();
    // Values that have underflowed have no digits to settle.
    let underflow = f64::MIN_POSITIVE * edges.last().map_or(1.0, |end| end.clamp(1.0, 1e100));
    let mut splits = 0;
    loop {
        let total: f64 = panels.iter().flat_map(|panel| panel.halves).sum();
        let error: f64 = panels.iter().map(|panel| panel.error).sum();
        if total.is_nan() || splits == MOST_SPLITS {
            return Err(Error::NotConverged { total, error });
        }
        let failing = (0..panels.len()).filter(|&k| panels[k].error > TOLERANCE * total);
        let worst = match failing.max_by(|&j, &k| panels[j].error.total_cmp(&panels[k].error)) {
            Some(worst) if splits < PATIENCE || error > ACCEPTABLE * total + underflow => worst,
            _ => return Ok(total),
        };
        splits += 1;
        let Panel { ends, halves, .. } = panels.swap_remove(worst);
        let middle = ends[0].midpoint(ends[1]);
        panels.push(panel(ends[0], middle, halves[0]));
        panels.push(panel(middle, ends[1], halves[1]));
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    #[test]
    fn copes_with_a_cusp_and_a_kink() {
        let cusp = quadrature(&[0.0, 1.0], &f64::sqrt).unwrap();
        let kink = quadrature(&[0.0, 1.0], &|x| (x - 0.3).abs()).unwrap();
        assert_relative_eq!(cusp, 2.0 / 3.0, max_relative = 1e-13);
        assert_relative_eq!(kink, 0.29, max_relative = 1e-13);
    }

    #[test]
    fn goes_on_until_it_is_right_or_says_that_it_is_not() {
        let teeth = |count: f64| quadrature(&[0.0, 1.0], &|x| (x * count).sin().abs());
        let some = teeth(41.0 * std::f64::consts::PI).unwrap();
        assert_relative_eq!(some, std::f64::consts::FRAC_2_PI, max_relative = 1e-8);
        assert!(matches!(teeth(1e7), Err(Error::NotConverged { .. })));
        assert!(quadrature(&[0.0, 1.0], &|x| (x - 0.5).sqrt()).is_err());
    }
}
