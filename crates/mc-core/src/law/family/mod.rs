//! The named families, one to a file, and the list of what each gives.

mod beta;
mod binomial;
mod exponential;
mod gamma;
mod laplace;
mod normal;
mod observed;
mod pareto;
pub(super) mod parts;
mod poisson;
mod special;
mod student;
mod uniform;
mod weibull;

pub use exponential::{ExpMixture, Phase};
pub use observed::Observed;
pub use pareto::Lomax;

parts::from_statrs! {
    Beta BetaError, Dirac DiracError, Exp ExpError, Gamma GammaError, LogNormal LogNormalError,
    Normal NormalError, Pareto ParetoError, Triangular TriangularError, Uniform UniformError,
    Weibull WeibullError
}

parts::densities! {
    beta: beta(a, b);
    binomial: binomial(trials, probability), binomial_logit(trials, log_odds),
        bernoulli_logit(log_odds), negative_binomial(mean, size);
    exponential: exponential(rate);
    gamma: gamma(shape, rate), inverse_gamma(shape, scale);
    laplace: laplace(location, scale);
    normal: normal(mean, deviation), lognormal(mean, deviation);
    pareto: pareto(scale, shape), lomax(shape, scale);
    poisson: poisson(mean), poisson_log(ln_mean);
    student: student_t(freedom, location, scale), cauchy(location, scale);
    uniform: uniform(min, max), triangular(min, max, mode);
    weibull: weibull(shape, scale);
}
