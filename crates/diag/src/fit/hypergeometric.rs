//! Averages under the hypergeometric law.

/// The mean of `f`, which lies in [0, 1], at the number of marked items among those drawn.
/// Weights spread from the mode until they no longer count, however small the mean is.
pub(super) fn hypergeometric_mean(
    items: usize,
    marked: usize,
    drawn: usize,
    f: impl Fn(usize) -> f64,
) -> f64 {
    let (least, most) = ((marked + drawn).saturating_sub(items), marked.min(drawn));
    let mode = ((drawn + 1) * (marked + 1) / (items + 2)).clamp(least, most);
    // The chances of t + 1 and of t, in proportion.
    let odds = |t: usize| {
        let (above, below) = (
            (marked - t) * (drawn - t),
            (t + 1) * (items + t + 1 - marked - drawn),
        );
        (above as f64, below as f64)
    };
    let (mut sum, mut total) = (f(mode), 1.0);
    for upwards in [true, false] {
        let (mut t, mut weight) = (mode, 1.0);
        while t != if upwards { most } else { least }
            && weight > f64::EPSILON * sum + f64::MIN_POSITIVE
        {
            let (above, below) = odds(if upwards { t } else { t - 1 });
            (t, weight) = if upwards {
                (t + 1, weight * (above / below))
            } else {
                (t - 1, weight * (below / above))
            };
            sum += weight * f(t);
            total += weight;
        }
    }
    sum / total
}
