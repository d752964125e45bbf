//! Straight lines from the centre, and random points far from it.

use super::{Foothold, Terrain};
use crate::{LANES, Lanes, Stream};

/// The distances that a ray covers, in scales.
const RAY: (f64, f64) = (0.5, 1e6);
/// The distances of random points.
const FAR: (f64, f64) = (3.0, 3e4);
const MOST_ROWS_A_RAY: u64 = 1024;
const MOST_RAYS: u64 = 256;
const MOST_HUMPS: usize = 63;

/// The points at which rays, in so many `rows` of points, reach a top after a dip.
pub(super) fn humps(terrain: &Terrain, rows: u64, stream: &mut Stream) -> Vec<Foothold> {
    let dimension = terrain.dimension();
    let rays = match dimension {
        1 => 2,
        _ => (rows / 4).max(rows.min(2 + 2 * dimension as u64)),
    };
    let rays = rays.clamp(2, MOST_RAYS);
    let points = (rows / rays).clamp(1, MOST_ROWS_A_RAY) as usize * LANES;
    let gap = libm::log(RAY.1 / RAY.0) / (points - 1) as f64;
    let (mut humps, mut row) = (Vec::new(), vec![Lanes::default(); dimension]);
    for ray in 0..rays as usize {
        let direction = direction(ray, dimension, stream);
        let offset: f64 = stream.uniform();
        let (mut distances, mut heights) = (Vec::<f64>::new(), Vec::<f64>::new());
        for first in (0..points).step_by(LANES) {
            let steps = Lanes::from_fn(|lane| (first + lane) as f64 + offset);
            let distance = (steps * gap).exp() * RAY.0;
            for ((x, extent), slope) in row.iter_mut().zip(terrain.extents).zip(&direction) {
                *x = distance * (slope * extent.scale) + extent.centre;
            }
            distances.extend(distance.as_array());
            heights.extend(terrain.at(&row).as_array());
        }
        for top in tops(&heights) {
            let (distance, axes) = (distances[top], terrain.extents.iter().zip(&direction));
            let place =
                axes.map(|(extent, slope)| distance * (slope * extent.scale) + extent.centre);
            let widths = terrain
                .scales()
                .into_iter()
                .map(|scale| scale * distance * gap / 2.0);
            humps.push((
                heights[top],
                Foothold::new(place.collect(), widths.collect()),
            ));
        }
    }
    humps.sort_by(|a, b| b.0.total_cmp(&a.0));
    humps
        .into_iter()
        .map(|(_, hump)| hump)
        .take(MOST_HUMPS)
        .collect()
}

/// Both ways along the diagonal, along each axis, and then at random.
fn direction(ray: usize, dimension: usize, stream: &mut Stream) -> Vec<f64> {
    let sign = if ray.is_multiple_of(2) { 1.0 } else { -1.0 };
    let slope = |axis| match ray / 2 {
        0 => sign,
        line if line <= dimension => sign * f64::from(axis + 1 == line),
        _ => stream.normal(),
    };
    (0..dimension).map(slope).collect()
}

/// Where the heights have risen from a dip, by more than rounding could, and rise no further.
fn tops(heights: &[f64]) -> Vec<usize> {
    let (mut tops, mut dip) = (Vec::new(), None);
    for (index, &height) in heights.iter().enumerate().skip(1) {
        if height < heights[index - 1] || height == f64::NEG_INFINITY {
            dip = Some(height);
        } else if heights.get(index + 1).is_none_or(|&next| next <= height)
            && dip.is_some_and(|dip| height - dip > 1e-3 + 1e-9 * height.abs())
        {
            tops.push(index);
            dip = None;
        }
    }
    tops
}

/// Points in random directions and on all scales, drawn in where the density is nothing.
pub(super) fn far_points(terrain: &Terrain, count: usize, stream: &mut Stream) -> Vec<Foothold> {
    let mut points = Vec::new();
    while points.len() < count {
        let direction: Vec<Lanes> = terrain.extents.iter().map(|_| stream.normal()).collect();
        let mut distance = (stream.uniform::<Lanes>() * libm::log(FAR.1 / FAR.0)).exp() * FAR.0;
        let row = |distance: Lanes| -> Vec<Lanes> {
            let axes = terrain.extents.iter().zip(&direction);
            axes.map(|(extent, &slope)| distance * slope * extent.scale + extent.centre)
                .collect()
        };
        for _ in 0..3 {
            let is_finite = terrain.at(&row(distance)).is_finite();
            distance = is_finite.select(distance, distance / 8.0);
        }
        let row = row(distance);
        points.extend((0..LANES).map(|lane| {
            let widths = terrain
                .scales()
                .into_iter()
                .map(|scale| scale * distance[lane] / 4.0);
            Foothold::new(row.iter().map(|x| x[lane]).collect(), widths.collect())
        }));
    }
    points.truncate(count);
    points
}

/// How much of the straight way from the centre to a place comes before the density turns to
/// rounding noise, as it does where huge terms cancel. What lies beyond may look smooth again, but
/// is not the density that its author meant.
pub(super) fn horizon(terrain: &Terrain, place: &[f64]) -> f64 {
    const POINTS: usize = 4 * LANES;
    let offset = |axis: usize| place[axis] - terrain.extents[axis].centre;
    let distances = (0..place.len()).map(|axis| offset(axis).abs() / terrain.extents[axis].scale);
    let gap = libm::log(distances.fold(2.0, f64::max)) / POINTS as f64;
    let ways: Vec<f64> = (0..POINTS)
        .map(|point| libm::exp(-gap * (POINTS - point) as f64))
        .collect();
    let heights = terrain.at_each(3 * POINTS, &|point, axis| {
        let way = ways[point / 3] * (1.0 + 1e-9 * (point % 3) as f64);
        terrain.extents[axis].centre + way * offset(axis)
    });
    let is_noisy = |(_, three): &(&f64, &[f64])| {
        let bend = (three[0] - 2.0 * three[1] + three[2]).abs();
        bend.is_finite() && bend > 1e-3 + 1e-6 * three[1].abs()
    };
    // The three points are so close that a true jump does not fall between them.
    let first = ways.iter().zip(heights.chunks(3)).find(is_noisy);
    first.map_or(f64::INFINITY, |(&way, _)| way)
}
