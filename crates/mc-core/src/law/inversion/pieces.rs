//! Fitting polynomials to a quantile function, halving each interval until one is accurate.

use crate::Result;
use crate::error::{not_a_law, not_finite};

pub(super) const DEGREE: usize = 5;
/// Chebyshev's extrema on the unit interval.
const NODES: [f64; DEGREE + 1] = [0.0, 0.095_491_5, 0.345_491_5, 0.654_508_5, 0.904_508_5, 1.0];
/// The error allowed at the test points, as a share of all mass: half of what is promised.
const TOLERANCE: f64 = 5e-11;
/// And as a share of the piece's own, which keeps the shape of the far tails.
const OWN_TOLERANCE: f64 = 1e-4;
/// A smooth density needs a few hundred attempts, and each jump a hundred more.
const MOST_ATTEMPTS: usize = 2_000_000;

/// What gives the mass of an interval.
pub(super) enum Measure<'a> {
    /// A log density, and the logarithm of the unit of mass.
    Density(&'a dyn Fn(f64) -> f64, f64),
    Cdf(&'a dyn Fn(f64) -> f64),
}

impl Measure<'_> {
    fn mass(&self, from: f64, to: f64) -> Result<f64> {
        match *self {
            Self::Density(ln_density, ln_unit) => {
                // Lobatto's rule, whose nodes at the ends let no jump hide near them.
                const INNER: f64 = 0.172_673_164_646_011_43;
                const RULE: [(f64, f64); 5] = [
                    (0.0, 9.0),
                    (INNER, 49.0),
                    (0.5, 64.0),
                    (1.0 - INNER, 49.0),
                    (1.0, 9.0),
                ];
                let (ln_scale, mut sum) = (libm::log(to - from) - ln_unit, 0.0);
                for (node, weight) in RULE {
                    let x = between(from, to, node);
                    let ln_value = ln_density(x);
                    if ln_value.is_nan() || ln_value == f64::INFINITY {
                        return Err(not_finite("log density", ln_value, x));
                    }
                    sum += weight * libm::exp(ln_value + ln_scale);
                }
                Ok(sum / 180.0)
            }
            Self::Cdf(cdf) => match (probability(cdf, from)?, probability(cdf, to)?) {
                (below, above) if above >= below - TOLERANCE => Ok((above - below).max(0.0)),
                _ => Err(not_a_law("the distribution function falls", Some(to))),
            },
        }
    }

    /// The mass below which there is only rounding, or nothing that a uniform draw could reach.
    fn negligible(&self, total: f64) -> f64 {
        match self {
            Self::Density(..) => 1e-17 * total,
            Self::Cdf(_) => 1e-14,
        }
    }
}

pub(super) fn probability(cdf: &dyn Fn(f64) -> f64, x: f64) -> Result<f64> {
    match cdf(x) {
        p if p.is_nan() => Err(not_finite("distribution function", p, x)),
        p if (-TOLERANCE..=1.0 + TOLERANCE).contains(&p) => Ok(p),
        _ => Err(not_a_law(
            "the distribution function is not from 0 to 1",
            Some(x),
        )),
    }
}

/// The point this `fraction` of the way, which is exactly an end for 0 and 1.
pub(super) fn between(from: f64, to: f64, fraction: f64) -> f64 {
    if fraction < 1.0 {
        to.min(from + (to - from) * fraction)
    } else {
        to
    }
}

/// The quantile function over one interval.
pub(super) struct Fit {
    pub mass: f64,
    pub coefficients: [f64; DEGREE + 1],
}

#[inline(always)]
pub(super) fn evaluate(&[a, b, c, d, e, f]: &[f64; DEGREE + 1], t: f64) -> f64 {
    let upper = t.mul_add(f, e).mul_add(t, d);
    upper.mul_add(t, c).mul_add(t, b).mul_add(t, a)
}

/// An interval from the survey, with its rough mass.
type Cell = (f64, f64, f64);

/// Fits all `cells`, in order.
pub(super) fn fit(measure: &Measure, cells: &[(f64, f64)]) -> Result<Vec<Fit>> {
    let weighed = |&(from, to): &(f64, f64)| Ok((from, to, measure.mass(from, to)?));
    let cells = cells.iter().map(weighed).collect::<Result<Vec<Cell>>>()?;
    let mut total = cells.iter().map(|cell| cell.2).sum();
    loop {
        let fits = fit_to_share_of(total, measure, &cells)?;
        let found: f64 = fits.iter().map(|fit| fit.mass).sum();
        if !found.is_normal() {
            return Err(not_a_law("no finite mass was found in the domain", None));
        }
        // The first total is rough, and too large a one makes the tolerances too loose.
        if found > 0.9 * total {
            return Ok(fits);
        }
        total = found;
    }
}

fn fit_to_share_of(total: f64, measure: &Measure, cells: &[Cell]) -> Result<Vec<Fit>> {
    let negligible = measure.negligible(total);
    let (mut waiting, mut fits) = (Vec::from_iter(span_of(cells)), Vec::new());
    for _ in 0..MOST_ATTEMPTS {
        let Some((from, to, cells)) = waiting.pop() else {
            return Ok(fits);
        };
        let nodes = NODES.map(|node| between(from, to, node));
        let mut below = [0.0; DEGREE + 1];
        for node in 0..DEGREE {
            below[node + 1] = below[node] + measure.mass(nodes[node], nodes[node + 1])?;
        }
        let (mass, middle) = (below[DEGREE], between(from, to, 0.5));
        let allowed = (TOLERANCE * total)
            .min(OWN_TOLERANCE * mass)
            .max(negligible);
        let coefficients = interpolate(below.map(|part| part / mass), nodes);
        let fit = Fit { mass, coefficients };
        if cells.len() > 1 {
            // One piece may span many cells only if it sees all the mass that the survey saw.
            let surveyed: f64 = cells.iter().map(|cell| cell.2).sum();
            if (mass - surveyed).abs() <= allowed / 4.0
                && is_accurate(&fit, measure, nodes, below, allowed)?
            {
                fits.push(fit);
            } else {
                let (first, second) = cells.split_at(cells.len() / 2);
                waiting.extend([second, first].into_iter().flat_map(span_of));
            }
        } else if middle == from || middle == to || mass <= negligible {
            // A jump of a distribution function is an atom at the upper end.
            let start = if mass <= negligible { from } else { to };
            let coefficients = [start, to - start, 0.0, 0.0, 0.0, 0.0];
            fits.extend((mass > 0.0).then_some(Fit { mass, coefficients }));
        } else if is_accurate(&fit, measure, nodes, below, allowed)? {
            fits.push(fit);
        } else {
            waiting.extend([(middle, to, cells), (from, middle, cells)]);
        }
    }
    let place = waiting.last().map(|span| span.0);
    Err(not_a_law("it is too rough or too noisy to tabulate", place))
}

fn span_of(cells: &[Cell]) -> Option<(f64, f64, &[Cell])> {
    Some((cells.first()?.0, cells.last()?.1, cells))
}

/// Tests the quadrature as a whole, and the polynomial between each two nodes.
fn is_accurate(
    fit: &Fit,
    measure: &Measure,
    nodes: [f64; DEGREE + 1],
    below: [f64; DEGREE + 1],
    allowed: f64,
) -> Result<bool> {
    let (from, to) = (nodes[0], nodes[DEGREE]);
    let rounding = 2.0 * f64::EPSILON * from.abs().max(to.abs()) / (to - from) * fit.mass;
    if (measure.mass(from, to)? - fit.mass).abs() > allowed / 4.0 + rounding {
        return Ok(false);
    }
    for node in 0..DEGREE {
        let wanted = (below[node + 1] - below[node]) / 2.0;
        let x = evaluate(&fit.coefficients, (below[node] + wanted) / fit.mass);
        if !(nodes[node]..=nodes[node + 1]).contains(&x)
            || (measure.mass(nodes[node], x)? - wanted).abs() > allowed + rounding
        {
            return Ok(false);
        }
    }
    Ok(true)
}

/// The coefficients of the polynomial through these points, by Newton's divided differences.
fn interpolate(at: [f64; DEGREE + 1], mut values: [f64; DEGREE + 1]) -> [f64; DEGREE + 1] {
    for order in 1..=DEGREE {
        for k in (order..=DEGREE).rev() {
            values[k] = (values[k] - values[k - 1]) / (at[k] - at[k - order]);
        }
    }
    for order in (0..DEGREE).rev() {
        for k in order..DEGREE {
            values[k] -= at[order] * values[k + 1];
        }
    }
    values
}
