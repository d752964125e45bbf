//! A discrete state: the Ising model on a 32 × 32 torus, one spin changed in place at a time.

use mcmc::{InPlace, Proposed, Run, Sampler};

const SIDE: usize = 32;
const SITES: usize = SIDE * SIDE;

fn neighbours(spins: &[i8], site: usize) -> i8 {
    let (row, column) = (site / SIDE, site % SIDE);
    let at =
        |down: usize, right: usize| spins[(row + down) % SIDE * SIDE + (column + right) % SIDE];
    at(1, 0) + at(SIDE - 1, 0) + at(0, 1) + at(0, SIDE - 1)
}

fn main() -> mcmc::Result<()> {
    println!("temperature  magnetisation           infinite lattice");
    for temperature in [1.5, 2.0, 3.0] {
        let flip = InPlace::new(
            |_: &Vec<i8>, stream| Proposed::symmetric(stream.index(SITES)),
            |spins, &site| -2.0 * f64::from(spins[site] * neighbours(spins, site)) / temperature,
            |spins, site| spins[site] = -spins[site],
        );
        // Measuring costs as much as a pass over the lattice, so do it once a pass.
        let mut sampler = Sampler::new(flip, vec![1; SITES]).with_thinning(SITES as u64);
        let magnetisation = |spins: &Vec<i8>| {
            (spins.iter().map(|&spin| f64::from(spin)).sum::<f64>() / SITES as f64).abs()
        };
        let mean = sampler.estimate(magnetisation, &Run::samples(40_000))?;

        // Onsager and Yang's formula. A finite lattice stays above it when hot.
        let exact = (1.0 - f64::sinh(2.0 / temperature).powi(-4))
            .max(0.0)
            .powf(0.125);
        println!("{temperature:<12} {mean:<23} {exact:.5}");
    }
    Ok(())
}
