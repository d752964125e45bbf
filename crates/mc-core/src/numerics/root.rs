//! Finding where a function changes sign.

/// The point between `low` ≥ 0 and `high` at which `function` turns from negative to positive, to
/// a few ulp. The ends are not evaluated, and values may be infinite.
///
/// It is the Illinois method, but every third step halves the number of floats left, so that it
/// ends within 200 steps over any range.
pub fn crossing(low: f64, high: f64, mut function: impl FnMut(f64) -> f64) -> f64 {
    let mut ends = [(low.abs(), f64::NEG_INFINITY), (high, f64::INFINITY)];
    let mut last_side = None;
    for step in 1.. {
        let [(a, at_a), (b, at_b)] = ends;
        if b.to_bits().saturating_sub(a.to_bits()) <= 4 {
            break;
        }
        let secant = a + (b - a) * (at_a / (at_a - at_b));
        let x = if step % 3 != 0 && a < secant && secant < b {
            secant
        } else {
            f64::from_bits(a.to_bits().midpoint(b.to_bits()))
        };
        let value = function(x);
        if value == 0.0 {
            return x;
        }
        let side = if value < 0.0 { 0 } else { 1 };
        ends[side] = (x, value);
        if last_side.replace(side) == Some(side) {
            ends[1 - side].1 /= 2.0;
        }
    }
    ends[1].0
}

/// The least integer above `low` and below `high` that `will_do`, or else `high`, by bisection.
/// All that are larger than one that will do must do too.
///
/// # Errors
/// The first that `will_do` gives.
pub fn least_integer<E>(
    mut low: usize,
    mut high: usize,
    mut will_do: impl FnMut(usize) -> Result<bool, E>,
) -> Result<usize, E> {
    while low + 1 < high {
        let middle = low.midpoint(high);
        *(if will_do(middle)? {
            &mut high
        } else {
            &mut low
        }) = middle;
    }
    Ok(high)
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    #[test]
    fn finds_roots_of_any_size_and_jumps() {
        for root in [1e-200, 0.3, 7e150] {
            let smooth = crossing(0.0, f64::MAX, |x| (x / root).powi(3) - 1.0);
            let jump = crossing(0.0, f64::MAX, |x| if x < root { -1.0 } else { 1.0 });
            assert_relative_eq!(smooth / root, 1.0, max_relative = 2e-15);
            assert_relative_eq!(jump / root, 1.0, max_relative = 2e-15);
        }
    }
}
