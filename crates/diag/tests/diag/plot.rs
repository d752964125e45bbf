//! What the SVG holds.

use diag::plot::{Layer, Plot};
use diag::{Chains, Draws};

use crate::inputs::{autoregressions, uniforms};

#[test]
fn plots_of_a_million_draws_stay_small() -> diag::Result<()> {
    let (values, noise) = (autoregressions(4, 250_000, 0.9), uniforms(1_000_000));
    let (x, y) = (
        Chains::from_slice(4, &values)?,
        Chains::from_slice(4, &noise)?,
    );
    let plots = [
        x.plot_trace(),
        x.plot_running_mean(),
        x.plot_ranks(),
        x.plot_histogram(),
        x.plot_autocorrelation(usize::MAX)?,
        x.plot_scatter(y)?,
        Plot::new("x", "y").with_layer(Layer::line(
            values.iter().copied().zip(noise.iter().copied()),
        )),
        Plot::new("x", "y").with_layer(Layer::bars(noise.iter().map(|&u| (u, u * u)), 1e-6)),
        Plot::new("x", "y").with_layer(Layer::intervals(noise.iter().map(|&u| (u, -u, u)))),
    ];
    for (index, plot) in plots.iter().enumerate() {
        let bytes = plot.to_svg()?.len();
        assert!(
            (1000..100_000).contains(&bytes),
            "plot {index}: {bytes} bytes"
        );
    }
    let pairs = Draws::from_vec([4, 125_000, 2], values)?.pairs_svg(0..2)?;
    assert!(pairs.len() < 50_000);
    Ok(())
}
