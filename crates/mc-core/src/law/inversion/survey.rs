//! Finding where a law has its mass, at whatever place and scale.

use super::pieces::{between, probability};
use crate::error::{not_a_law, not_finite};
use crate::search::{Extent, search};
use crate::{Lanes, Result, Stream};

/// The search goes no further out, so that no distance overflows.
const FARTHEST: f64 = 1e300;
/// A finite domain is also searched at so many even steps.
const EVEN_STEPS: u32 = 1024;
/// An infinite one is searched this many times in each doubling of the distance, from 2⁻⁴ to 2³².
const STEPS_A_DOUBLING: i32 = 32;
/// The points of the finer search, which then finds a unit bump 100,000 away.
const FINE_POINTS: u64 = 40_000;
const MOST_HILLS: usize = 256;
/// A cell whose mass is surely this far below another's, in logarithms, is left out.
const NEGLIGIBLE: f64 = 50.0;
/// The share of the mass that may lie closer to an end than `f64` can tell apart from it.
const UNREACHABLE_SHARE: f64 = 1e-6;
/// A distribution function this near 0 or 1 has arrived.
const ARRIVED: f64 = 1e-15;

/// Points at distances from `anchor` that double, on both sides and at every scale.
fn ladder(anchor: f64) -> impl Iterator<Item = f64> {
    let shortest = (anchor.abs() * f64::EPSILON).max(1.0 / FARTHEST);
    let distances = std::iter::successors(Some(shortest), |distance| Some(2.0 * distance));
    let sides = (distances.take_while(|&distance| distance < 2.0 * FARTHEST))
        .flat_map(move |distance| [anchor - distance, anchor + distance]);
    sides.chain([anchor])
}

/// The points of the first search, in order, from `low` to `high`.
fn first_points(low: f64, high: f64) -> Vec<f64> {
    let mut points = vec![low, high];
    points
        .extend((1..EVEN_STEPS).map(|k| between(low, high, f64::from(k) / f64::from(EVEN_STEPS))));
    let ends = [low, high].into_iter().filter(|end| end.abs() < FARTHEST);
    points.extend(ends.chain([0.0]).flat_map(ladder));
    let anchor = 0f64.clamp(low, high);
    for step in -4 * STEPS_A_DOUBLING..32 * STEPS_A_DOUBLING {
        let distance = libm::exp2(f64::from(step) / f64::from(STEPS_A_DOUBLING));
        points.extend([anchor - distance, anchor + distance]);
    }
    points.retain(|x| (low..=high).contains(x));
    points.sort_by(f64::total_cmp);
    points.dedup();
    points
}

/// The cells that hold a density's mass, each nearly monotone, and the log of their rough mass.
pub(super) fn of_density(
    domain: (f64, f64),
    ln_density: &dyn Fn(f64) -> f64,
) -> Result<(Vec<(f64, f64)>, f64)> {
    // The ends themselves are never evaluated: they may be poles.
    let inside = |end: f64, inwards: f64| {
        let step = (end.abs() * f64::EPSILON / 2.0).max(1.0 / FARTHEST) * (1.0 + f64::EPSILON);
        (end + inwards * step.min(FARTHEST)).clamp(-FARTHEST, FARTHEST)
    };
    let (low, high) = (inside(domain.0, 1.0), inside(domain.1, -1.0));
    if low >= high {
        return Err(not_a_law("the domain is too narrow or too far out", None));
    }
    let seen = |x: f64| (x, ln_density(x));
    let mut points: Vec<_> = first_points(low, high).into_iter().map(seen).collect();
    forgive_far_tails(&mut points)?;
    add_hidden_peaks(&mut points, ln_density);
    let mut tops: Vec<_> = hills(&points).map(|hill| top(hill, ln_density)).collect();
    tops.sort_by(|a, b| b.1.total_cmp(&a.1));
    let flanks = tops.iter().take(MOST_HILLS).flat_map(|&(x, height)| {
        // Where the hill is still level, and once it has fallen away, there is nothing to learn.
        let rungs = ladder(x).filter(|x| (low..=high).contains(x)).map(seen);
        let rungs = rungs.skip_while(move |rung| rung.1 > height - 0.01);
        rungs
            .take(40)
            .filter(|rung| rung.1 < f64::INFINITY)
            .chain([(x, height)])
    });
    points.extend(flanks);
    points.sort_by(|a, b| a.0.total_cmp(&b.0));
    points.dedup_by_key(|point| point.0);

    let ln_bound =
        |pair: &[(f64, f64)]| pair[0].1.max(pair[1].1) + libm::log(pair[1].0 - pair[0].0);
    let ln_unit = points
        .windows(2)
        .map(ln_bound)
        .fold(f64::NEG_INFINITY, f64::max);
    if ln_unit == f64::NEG_INFINITY {
        return Err(not_a_law(
            "no mass was found in the domain; narrow it",
            None,
        ));
    }
    let share = |ln_mass: f64| libm::exp(ln_mass - ln_unit);
    let total: f64 = points.windows(2).map(|pair| share(ln_bound(pair))).sum();
    let last = points.len() - 1;
    for (end, (x, height), inner) in [(domain.0, points[0], 1), (domain.1, points[last], last - 1)]
    {
        let beyond = if end.is_finite() {
            (end - x).abs()
        } else {
            FARTHEST
        };
        let is_open = end.is_infinite() || height > points[inner].1 + 0.01;
        if is_open && share(height + libm::log(beyond)) > UNREACHABLE_SHARE * total {
            let fault = "its mass is infinite, or lies beyond what f64 can reach,";
            return Err(not_a_law(fault, Some(end)));
        }
    }
    let kept = points
        .windows(2)
        .filter(|pair| ln_bound(pair) > ln_unit - NEGLIGIBLE);
    Ok((kept.map(|pair| (pair[0].0, pair[1].0)).collect(), ln_unit))
}

/// Adds the peaks that a finer search finds between the `points`.
fn add_hidden_peaks(points: &mut Vec<(f64, f64)>, ln_density: &dyn Fn(f64) -> f64) {
    let range = points[0].0..=points[points.len() - 1].0;
    let inside = |x: f64| match range.contains(&x) {
        true => ln_density(x),
        false => f64::NEG_INFINITY,
    };
    let extent = Extent::around(0f64.clamp(*range.start(), *range.end()), 1.0);
    let on_lanes = |x: &[Lanes]| x[0].map(inside);
    for peak in search(
        &on_lanes,
        &[extent],
        &[],
        FINE_POINTS,
        &mut Stream::new(0, 0),
    )
    .peaks
    {
        let (x, height) = (peak.shape.centre()[0], peak.ln_density);
        let next = points
            .partition_point(|point| point.0 < x)
            .clamp(1, points.len() - 1);
        // One that the points already show would only move the table's cells.
        let is_shown =
            hills(&points[next.saturating_sub(2)..points.len().min(next + 2)]).count() > 0;
        if !is_shown && height > points[next - 1].1.max(points[next].1) {
            points.insert(next, (x, height));
        }
    }
}

/// A formula may overflow into NaN far out, where the density has long been negligible. That counts
/// as no density; a NaN or +∞ anywhere else is an error.
fn forgive_far_tails(points: &mut [(f64, f64)]) -> Result<()> {
    let is_valid = |point: &(f64, f64)| point.1 < f64::INFINITY;
    let valid = points.iter().copied().filter(is_valid);
    let peak = valid.fold(f64::NEG_INFINITY, |peak, point| peak.max(point.1));
    let has_died = |point: &(f64, f64)| point.1 < peak - 2.0 * NEGLIGIBLE;
    let first = points
        .iter()
        .position(is_valid)
        .filter(|&k| has_died(&points[k]));
    let last = points
        .iter()
        .rposition(is_valid)
        .filter(|&k| has_died(&points[k]));
    let (first, last) = (first.unwrap_or(0), last.unwrap_or(points.len() - 1));
    let faults = points[first..=last].iter().filter(|point| !is_valid(point));
    // The fault nearest 1 in size is the easiest to read.
    let oddness = |x: f64| libm::log(x.abs()).abs();
    if let Some(&(x, value)) = faults.min_by(|a, b| oddness(a.0).total_cmp(&oddness(b.0))) {
        return Err(not_finite("log density", value, x));
    }
    for point in points.iter_mut().filter(|point| !is_valid(point)) {
        point.1 = f64::NEG_INFINITY;
    }
    Ok(())
}

/// Each three points of which the middle one is highest, by more than rounding.
fn hills(points: &[(f64, f64)]) -> impl Iterator<Item = &[(f64, f64)]> {
    points.windows(3).filter(|three| {
        let [before, middle, after] = [0, 1, 2].map(|k| three[k].1);
        middle > before
            && middle >= after
            && middle - before.min(after) > 1e-9 * middle.abs().max(1.0)
    })
}

/// Climbs a hill, by halving the wider side of the highest point so far.
fn top(hill: &[(f64, f64)], ln_density: &dyn Fn(f64) -> f64) -> (f64, f64) {
    let (mut low, mut best, mut high) = (hill[0].0, hill[1], hill[2].0);
    for _ in 0..120 {
        let x = match high - best.0 > best.0 - low {
            true => between(best.0, high, 0.5),
            false => between(low, best.0, 0.5),
        };
        let height = ln_density(x);
        let is_higher = height > best.1 && height < f64::INFINITY;
        match (is_higher, x > best.0) {
            (true, true) => (low, best) = (best.0, (x, height)),
            (true, false) => (high, best) = (best.0, (x, height)),
            (false, true) => high = x,
            (false, false) => low = x,
        }
    }
    best
}

/// The cells over which a distribution function rises. Halving them finds all its mass.
pub(super) fn of_cdf(domain: (f64, f64), cdf: &dyn Fn(f64) -> f64) -> Result<Vec<(f64, f64)>> {
    let anchor = 0f64.clamp(domain.0, domain.1);
    let reach = |end: f64, direction: f64, limit: f64| {
        let (mut x, mut distance) = (end, 1.0 / FARTHEST);
        while x.is_infinite() {
            let further = anchor + direction * distance;
            if (probability(cdf, further)? - limit).abs() <= ARRIVED {
                x = further;
            } else if distance > FARTHEST {
                let fault = "the distribution function does not reach 0 or 1";
                return Err(not_a_law(fault, Some(end)));
            }
            distance *= 2.0;
        }
        Ok(x.clamp(-FARTHEST, FARTHEST))
    };
    let (low, high) = (reach(domain.0, -1.0, 0.0)?, reach(domain.1, 1.0, 1.0)?);
    // An atom at the lower end belongs to the law, if the function can be asked about it.
    let low = match probability(cdf, low.next_down()) {
        Ok(below) if below < probability(cdf, low)? - 1e-10 => low.next_down(),
        _ => low,
    };
    let rise = probability(cdf, high)? - probability(cdf, low)?;
    if rise < 1e-4 {
        let fault = "the distribution function rises by less than 1e-4 in the domain";
        return Err(not_a_law(fault, None));
    }
    let middle = anchor.clamp(low, high);
    let cells = [(low, middle), (middle, high)].into_iter();
    Ok(cells.filter(|(from, to)| from < to).collect())
}
