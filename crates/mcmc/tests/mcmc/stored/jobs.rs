//! The models and samplers of the stored files. `extra` is added to one datum, and is 0 in them.

use mcmc::density::{normal, poisson};
use mcmc::*;

/// The rate is gamma(24, 6), with mean 4.
fn ln_posterior(rate: Lanes, extra: f64) -> Lanes {
    poisson(rate).sum([3.0, 7.0, 4.0, 2.0, 7.0 + extra]) - rate
}

pub(super) fn poisson_model(extra: f64) -> Result<Model<'static>> {
    Model::new(scalar("rate").positive(), move |rate| {
        ln_posterior(rate, extra)
    })?
    .with_chains(8)
}

/// The share is beta(2, 7).
pub(super) fn plain_model(extra: f64) -> Result<Model<'static>> {
    let ln_density = move |p: f64| p.ln() + (6.0 + extra) * (1.0 - p).ln();
    Model::plain(scalar("p").between(0.0, 1.0), ln_density)?.with_chains(3)
}

/// The means are 1/3, 6, −2, and 2 for each `x`.
pub(super) fn wide_model(extra: f64) -> Result<Model<'static>> {
    let parameters = (
        scalar("p").between(0.0, 1.0),
        scalar("above").between(5.0, f64::INFINITY),
        scalar("below").between(f64::NEG_INFINITY, -1.0),
        vector("x", 4),
    );
    let ln_density = move |(p, above, below, x): (Lanes, Lanes, Lanes, &[Lanes])| {
        let mut sum = (1.0 - p).ln() - above + below + normal(2.0 + extra, 1.0).at(x[0]);
        for pair in x.windows(2) {
            sum += normal(pair[0], 0.5).at(pair[1]);
        }
        sum
    };
    Model::new(parameters, ln_density)?.with_chains(4)
}

pub(super) fn poisson_target(extra: f64) -> impl LogDensity<Real = Lanes, State = Lanes> + Clone {
    Target::new(POSITIVE, move |rate| ln_posterior(rate, extra)).unwrap()
}

/// A kernel on one number whose memory can be stored.
pub(super) trait Stored<R: Real>:
    Kernel<Real = R, State = R, Memory: serde::Serialize + serde::de::DeserializeOwned>
{
}

impl<R: Real, K> Stored<R> for K where
    K: Kernel<Real = R, State = R, Memory: serde::Serialize + serde::de::DeserializeOwned>
{
}

pub(super) fn poisson_walk(extra: f64, step: f64) -> Sampler<impl Stored<Lanes>> {
    let walk = RandomWalk::normal(step).unwrap();
    Sampler::new(Metropolis::new(poisson_target(extra), walk), 1.0).with_chains(34)
}

pub(super) fn tempered_scan(extra: f64, step: f64) -> Sampler<impl Stored<Lanes>> {
    let kernel = Tempered::new(poisson_target(extra), [1.0, 0.4], |flat, _| {
        let walk = Metropolis::new(flat.clone(), RandomWalk::normal(step)?);
        Ok(Scan::in_order((walk, Slice::new(flat, 2.0)?)))
    });
    Sampler::new(kernel.unwrap(), 1.0).with_chains(8)
}

/// The state is beta(2, 7).
pub(super) fn plain_walk(extra: f64, step: f64) -> Sampler<impl Stored<f64>> {
    let target = Target::plain((0.0, 1.0), move |&p| {
        Number::ln(p) + (6.0 + extra) * Number::ln(1.0 - p)
    });
    let walk = RandomWalk::uniform(step).unwrap();
    Sampler::new(Metropolis::new(target.unwrap(), walk), 0.1).with_chains(2)
}

/// The state is normal, with mean `2 + 2 extra`.
pub(super) fn gibbs(extra: f64) -> Sampler<impl Stored<Lanes>> {
    let update = Gibbs::new(move |x: &mut Lanes, stream| {
        *x = 1.0 + extra + 0.5 * *x + stream.normal::<Lanes>();
    });
    Sampler::new(update, 0.0).with_chains(8)
}

/// The rate, and a normal number about it.
pub(super) fn within_gibbs(
    extra: f64,
) -> Sampler<
    impl Kernel<
        Real = Lanes,
        State = [Lanes; 2],
        Memory: serde::Serialize + serde::de::DeserializeOwned,
    >,
> {
    let joint = Target::new([POSITIVE, REAL], move |[rate, y]| {
        ln_posterior(rate, extra) + normal(rate, 1.0).at(y)
    });
    let walk = Metropolis::new(joint.unwrap(), RandomWalk::normal(1.0).unwrap().on(0..1));
    let draw =
        Gibbs::new(|[rate, y]: &mut [Lanes; 2], stream| *y = *rate + stream.normal::<Lanes>());
    Sampler::new(Scan::in_order((walk, draw)), [1.0, 1.0]).with_chains(32)
}
