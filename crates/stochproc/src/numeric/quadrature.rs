//! Adaptive Gauss-Legendre quadrature of a function that is nowhere negative.

/// The positive nodes of the eight-point rule, with their weights.
const RULE: [(f64, f64); 4] = [
    (0.183_434_642_495_649_8, 0.362_683_783_378_362),
    (0.525_532_409_916_329, 0.313_706_645_877_887_3),
    (0.796_666_477_413_626_7, 0.222_381_034_453_374_48),
    (0.960_289_856_497_536_3, 0.101_228_536_290_376_26),
];
const TOLERANCE: f64 = 1e-14;
/// Rounding in the function can keep the tolerance out of reach.
const MOST_SPLITS: usize = 200;

struct Panel {
    ends: [f64; 2],
    halves: [f64; 2],
    error: f64,
}

/// The integral from the first of `edges` to the last. The edges must be close enough that no
/// peak lies unseen between two.
pub(crate) fn integrate(edges: &[f64], function: impl Fn(f64) -> f64) -> f64 {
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
    let total = |panels: &[Panel]| panels.iter().flat_map(|panel| panel.halves).sum::<f64>();
    let whole = |ends: &[f64]| panel(ends[0], ends[1], rule(ends[0], ends[1]));
    let mut panels: Vec<_> = edges.windows(2).map(whole).collect();
    for _ in 0..MOST_SPLITS {
        let allowed = TOLERANCE * total(&panels);
        let failing = (0..panels.len()).filter(|&k| panels[k].error > allowed);
        let Some(worst) = failing.max_by(|&j, &k| panels[j].error.total_cmp(&panels[k].error))
        else {
            break;
        };
        let Panel { ends, halves, .. } = panels.swap_remove(worst);
        let middle = ends[0].midpoint(ends[1]);
        panels.push(panel(ends[0], middle, halves[0]));
        panels.push(panel(middle, ends[1], halves[1]));
    }
    total(&panels)
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    #[test]
    fn copes_with_a_cusp_and_a_kink() {
        let cusp = integrate(&[0.0, 1.0], f64::sqrt);
        let kink = integrate(&[0.0, 1.0], |x| (x - 0.3).abs());
        assert_relative_eq!(cusp, 2.0 / 3.0, max_relative = 1e-13);
        assert_relative_eq!(kink, 0.29, max_relative = 1e-13);
    }
}
