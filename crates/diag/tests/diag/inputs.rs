//! Generated draws.

/// Lehmer's generator from the state 1, which is easy to match in any language.
pub(crate) fn uniforms(count: usize) -> Vec<f64> {
    let states = std::iter::successors(Some(1_u64), |state| Some(state * 48271 % 2_147_483_647));
    states
        .skip(1)
        .take(count)
        .map(|state| state as f64 / 2_147_483_647.0)
        .collect()
}

/// Chains laid end to end, in which each draw is `rho` times the last plus uniform noise.
pub(crate) fn autoregressions(chains: usize, draws: usize, rho: f64) -> Vec<f64> {
    let mut values = uniforms(chains * draws);
    for chain in values.chunks_mut(draws) {
        let mut last = 0.0;
        for value in chain {
            last = rho * last + (*value - 0.5);
            *value = last;
        }
    }
    values
}

/// Replaces each value by a function of its chain, its place in the chain and itself.
pub(crate) fn altered(
    mut values: Vec<f64>,
    draws: usize,
    f: impl Fn(usize, usize, f64) -> f64,
) -> Vec<f64> {
    for (at, value) in values.iter_mut().enumerate() {
        *value = f(at / draws, at % draws, *value);
    }
    values
}

/// Independent standard normal draws, by Box and Muller's method.
pub(crate) fn normals(count: usize) -> Vec<f64> {
    let normal =
        |pair: &[f64]| (-2.0 * pair[0].ln()).sqrt() * (std::f64::consts::TAU * pair[1]).cos();
    uniforms(2 * count).chunks(2).map(normal).collect()
}
