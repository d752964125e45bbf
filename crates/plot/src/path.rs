//! Compact path data, with no more detail than the eye can see.

use std::collections::{BTreeMap, HashSet};

/// A place in tenths of a pixel, which is smooth on any screen and short to write.
pub(crate) type Spot = (i64, i64);
pub(crate) const PER_PIXEL: f64 = 10.0;

/// A line that doubles back is cut down to this many vertices.
const MOST_VERTICES: usize = 10_000;
/// Of a larger cloud, this many dots are drawn, and then those that stand apart.
const SAMPLED_DOTS: usize = 3000;
/// More bars than this are merged where they start in the same column of pixels.
const MOST_BOXES: usize = 1000;

/// SVG path data in relative steps.
#[derive(Default)]
pub(crate) struct PathData {
    pub text: String,
    pen: Spot,
}

impl PathData {
    /// Adds a line through the spots. A single spot makes a dot.
    pub(crate) fn stroke(&mut self, spots: &[Spot]) {
        for (index, &(x, y)) in spots.iter().enumerate() {
            let (dx, dy) = (x - self.pen.0, y - self.pen.1);
            self.text += &match (index, dx < 0) {
                (0, _) => format!("m{dx}"),
                (_, true) => format!("{dx}"),
                (_, false) => format!(" {dx}"),
            };
            self.text += &if dy < 0 {
                format!("{dy}")
            } else {
                format!(" {dy}")
            };
            self.pen = (x, y);
        }
        if spots.len() == 1 {
            self.text += "h0";
        }
    }
}

/// The vertices that matter. Within one column of pixels, those are the highest and the lowest.
pub(crate) fn thin_line(spots: &[Spot]) -> Vec<Spot> {
    let column = |spot: &Spot| spot.0.div_euclid(PER_PIXEL as i64);
    let mut kept = Vec::new();
    for run in spots.chunk_by(|a, b| column(a) == column(b)) {
        let height = |&index: &usize| run[index].1;
        let extremes = [
            (0..run.len()).min_by_key(height),
            (0..run.len()).max_by_key(height),
        ];
        let [lowest, highest] = extremes.map(Option::unwrap_or_default);
        let mut chosen = [0, lowest, highest, run.len() - 1];
        chosen.sort_unstable();
        kept.extend(chosen.map(|index| run[index]));
    }
    kept.dedup();
    let (last, step) = (
        kept.last().copied(),
        kept.len().div_ceil(MOST_VERTICES).max(1),
    );
    let mut kept: Vec<Spot> = kept.into_iter().step_by(step).chain(last).collect();
    kept.dedup();
    kept
}

/// An even sample of the dots, which shows their density, and any that fall in an empty patch.
/// `share` is the part of the allowance that goes to this layer.
pub(crate) fn thin_dots(spots: &[Spot], share: f64) -> Vec<Spot> {
    let step = spots
        .len()
        .div_ceil(((SAMPLED_DOTS as f64 * share) as usize).max(1))
        .max(1);
    let patch = |&(x, y): &Spot| (x / 100, y / 100);
    let mut kept: Vec<Spot> = spots.iter().copied().step_by(step).collect();
    let mut covered: HashSet<Spot> = kept.iter().map(patch).collect();
    kept.extend(spots.iter().filter(|spot| covered.insert(patch(spot))));
    kept
}

/// Outlines of rectangles, each from its foot on the left round to its foot on the right.
pub(crate) fn thin_boxes(outlines: Vec<[Spot; 4]>) -> Vec<[Spot; 4]> {
    if outlines.len() <= MOST_BOXES {
        return outlines;
    }
    let mut columns = BTreeMap::new();
    for [(left, foot), (_, head), (right, _), _] in outlines {
        let left = left - left % PER_PIXEL as i64;
        let (end, top, bottom) =
            columns
                .entry(left)
                .or_insert((left + PER_PIXEL as i64, head, head));
        (*end, *top, *bottom) = (
            right.max(*end),
            foot.min(head).min(*top),
            foot.max(head).max(*bottom),
        );
    }
    let outline =
        |(left, (right, top, bottom))| [(left, bottom), (left, top), (right, top), (right, bottom)];
    columns.into_iter().map(outline).collect()
}
