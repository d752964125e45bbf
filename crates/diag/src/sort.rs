//! Sorting finite values as integers, which is several times faster than comparing floats.

use crate::parallel::Threads;

const SIGN: u64 = 1 << 63;

/// An integer that sorts as `value` does. The two zeros get the same one.
#[inline]
fn key(value: f64) -> u64 {
    let bits = (value + 0.0).to_bits();
    if bits & SIGN == 0 { bits | SIGN } else { !bits }
}

#[inline]
fn value(key: u64) -> f64 {
    f64::from_bits(if key & SIGN == 0 { !key } else { key ^ SIGN })
}

fn sort_keys(keys: &mut [u64], threads: Threads) {
    match threads.limited_to(keys.len()) {
        Threads::One => keys.sort_unstable(),
        Threads::Pool => sort_in_parts(keys, rayon::current_num_threads()),
    }
}

/// Divides the keys at a quantile until each thread has a part. This is faster than rayon's sort,
/// as the parts then get the standard library's newer one.
fn sort_in_parts(keys: &mut [u64], parts: usize) {
    if parts < 2 || Threads::for_size(keys.len()) == Threads::One {
        return keys.sort_unstable();
    }
    let (low, _, high) = keys.select_nth_unstable(keys.len() / parts * (parts / 2));
    rayon::join(
        || sort_in_parts(low, parts / 2),
        || sort_in_parts(high, parts - parts / 2),
    );
}

/// The values in increasing order.
pub(crate) fn sorted(values: &[f64]) -> Vec<f64> {
    let mut keys: Vec<u64> = values.iter().map(|&value| key(value)).collect();
    sort_keys(&mut keys, Threads::Pool);
    keys.into_iter().map(value).collect()
}

/// Values in increasing order, with the position that each came from.
pub(crate) struct Order {
    pub values: Vec<f64>,
    pub positions: Vec<u32>,
}

impl Order {
    /// There must be some values, and fewer than 2³².
    pub fn new(values: &[f64], threads: Threads) -> Self {
        // Each key loses the high bits that all share, and then low bits to make way for its
        // position. The few keys that then seem equal are put right afterwards.
        let first = key(values[0]);
        let varying = values
            .iter()
            .fold(1, |bits, &value| bits | (key(value) ^ first));
        let position_bits = (values.len() as u64).next_power_of_two() - 1;
        let position = |key: u64| (key & position_bits) as usize;
        let pack =
            |at: usize| key(values[at]) << varying.leading_zeros() & !position_bits | at as u64;
        let mut keys = threads.map(values.len(), pack);
        sort_keys(&mut keys, threads);
        let mut sorted = threads.map(keys.len(), |rank| values[position(keys[rank])]);
        for rank in 1..keys.len() {
            if sorted[rank] < sorted[rank - 1] {
                let alike = |other: &&u64| **other ^ keys[rank] <= position_bits;
                let start = rank - keys[..rank].iter().rev().take_while(alike).count();
                let end = rank + keys[rank..].iter().take_while(alike).count();
                keys[start..end].sort_unstable_by_key(|&packed| key(values[position(packed)]));
                for rank in start..end {
                    sorted[rank] = values[position(keys[rank])];
                }
            }
        }
        Self {
            values: sorted,
            positions: threads.map(keys.len(), |rank| position(keys[rank]) as u32),
        }
    }

    /// The order of the distances from `centre`: a merge of the two sides, not another sort.
    pub fn folded(&self, centre: f64) -> Self {
        let count = self.values.len();
        let (mut values, mut positions) = (vec![0.0; count], vec![0; count]);
        // The farthest value left is always at one end or the other.
        let (mut low, mut high) = (0, count - 1);
        for (value, position) in values.iter_mut().zip(&mut positions).rev() {
            let take_low = centre - self.values[low] >= self.values[high] - centre;
            let from = std::hint::select_unpredictable(take_low, low, high);
            (*value, *position) = ((self.values[from] - centre).abs(), self.positions[from]);
            low += usize::from(take_low);
            high = high.wrapping_sub(usize::from(!take_low));
        }
        Self { values, positions }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn orders_match_a_plain_sort() {
        let shapes: [fn(f64) -> f64; 6] = [
            |u| u,
            |u| 1.0 + u * 1e-13,
            |u| (u * 3.0).round(),
            |u| (u * 700.0).exp() * (u * 1e4).sin(),
            |u| if u > 0.999 { 1e300 } else { u * 1e-310 },
            |u| (u * 1.57).tan(),
        ];
        for shape in shapes {
            for count in [1_u32, 2, 33, 1000, 70_000] {
                let wander = |t| shape(f64::from(t).powi(2).sin());
                let values: Vec<f64> = (0..count).map(wander).collect();
                let check = |order: &Order, mut expected: Vec<f64>| {
                    let placed = order.positions.iter().map(|&at| expected[at as usize]);
                    assert!(placed.eq(order.values.iter().copied()));
                    let mut positions = order.positions.clone();
                    positions.sort_unstable();
                    assert!(positions.into_iter().eq(0..count));
                    assert!(order.values == sorted(&expected));
                    expected.sort_by(f64::total_cmp);
                    assert!(order.values == expected);
                };
                let order = Order::new(&values, Threads::Pool);
                let distances = values.iter().map(|value| (value - 0.5).abs());
                check(&order.folded(0.5), distances.collect());
                check(&order, values);
            }
        }
    }
}
