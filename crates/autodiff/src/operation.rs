//! The operations that a graph is made of: what each computes, and its derivative.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use mc_core::numerics::{normal_quantile, normal_tail};
use mc_core::{Lanes, Number, Truth};

use crate::Expr;

/// The logarithm of the standard normal density at 0.
const LN_NORMAL_PEAK: f64 = -0.918_938_533_204_672_8;

/// A comparison gives 1 or 0. Subtraction and division are sums and products, which fuse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operation {
    Add,
    Multiply,
    /// An adjoint times a partial derivative. It is 0 where the adjoint is, whatever the other, so
    /// that a NaN or an infinity in a branch not taken does not reach the gradient.
    Chain,
    Less,
    AtMost,
    Equal,
    Select,
    Reciprocal,
    Abs,
    Floor,
    Sqrt,
    Apply(Function),
}

/// A function that costs enough to be a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Function {
    Ln,
    Ln1p,
    Exp,
    ExpM1,
    LnGamma,
    /// Only ever a derivative, and so never differentiated.
    Digamma,
    Sin,
    Cos,
    Atan,
    Erf,
    LnNormalCdf,
    NormalQuantile,
}

impl Operation {
    pub(crate) fn arity(self) -> usize {
        match self {
            Self::Select => 3,
            Self::Add | Self::Multiply | Self::Chain => 2,
            Self::Less | Self::AtMost | Self::Equal => 2,
            _ => 1,
        }
    }

    /// Its value, for constants, columns of data and a running program alike.
    #[inline(always)]
    pub(crate) fn value<N: Evaluate>(self, a: &N, b: &N, c: &N) -> N {
        match self {
            Self::Add => *a + *b,
            Self::Multiply => *a * *b,
            Self::Chain => a.equals(0.0).select(0.0, *a * *b),
            Self::Less => a.lt(*b).select(1.0, 0.0),
            Self::AtMost => a.le(*b).select(1.0, 0.0),
            Self::Equal => a.equals(*b).select(1.0, 0.0),
            Self::Select => a.equals(0.0).select(*c, *b),
            Self::Reciprocal => N::from(1.0) / *a,
            Self::Abs => a.abs(),
            Self::Floor => a.floor(),
            Self::Sqrt => a.sqrt(),
            Self::Apply(function) => a.apply(function),
        }
    }

    /// What the operand at `position` gains from the `adjoint` of the `result`.
    pub(crate) fn pull_back(
        self,
        position: usize,
        [a, b, _]: [Expr; 3],
        result: Expr,
        adjoint: Expr,
    ) -> Expr {
        let partial = match (self, position) {
            (Self::Add, _) => return adjoint,
            (Self::Multiply | Self::Chain, _) => [b, a][position],
            (Self::Select, 1) => return a.chain(adjoint),
            (Self::Select, 2) => return (1.0 - a).chain(adjoint),
            (Self::Select | Self::Less | Self::AtMost | Self::Equal | Self::Floor, _) => {
                return 0.0.into();
            }
            (Self::Reciprocal, _) => return -adjoint.chain(result).chain(result),
            (Self::Abs, _) => a.lt(0.0).select(-1.0, 1.0),
            (Self::Sqrt, _) => 0.5 / result,
            (Self::Apply(function), _) => function.derivative(a, result),
        };
        adjoint.chain(partial)
    }
}

/// `f64` or [`Lanes`].
pub(crate) trait Evaluate: Number {
    fn apply(&self, function: Function) -> Self;
}

impl Evaluate for f64 {
    fn apply(&self, function: Function) -> f64 {
        Lanes::splat(*self).apply(function)[0]
    }
}

impl Evaluate for Lanes {
    #[inline(never)]
    fn apply(&self, function: Function) -> Lanes {
        match function {
            Function::Ln => self.ln(),
            Function::Ln1p => self.ln_1p(),
            Function::Exp => self.exp(),
            Function::ExpM1 => self.exp_m1(),
            Function::LnGamma => self.ln_gamma(),
            Function::Digamma => digamma(self),
            Function::Sin => self.sin(),
            Function::Cos => self.cos(),
            Function::Atan => self.map(libm::atan),
            Function::Erf => self.map(libm::erf),
            Function::LnNormalCdf => self.map(ln_normal_cdf),
            Function::NormalQuantile => self.map(|level| match level {
                0.0 => f64::NEG_INFINITY,
                1.0 => f64::INFINITY,
                _ => normal_quantile(level),
            }),
        }
    }
}

impl Function {
    /// At `x`, where its value is `y`.
    fn derivative(self, x: Expr, y: Expr) -> Expr {
        let ln_normal = |z: Expr| LN_NORMAL_PEAK - 0.5 * z * z;
        match self {
            Self::Ln => 1.0 / x,
            Self::Ln1p => 1.0 / (1.0 + x),
            Self::Exp => y,
            Self::ExpM1 => x.exp(),
            Self::LnGamma => x.apply(Self::Digamma),
            Self::Digamma => f64::NAN.into(),
            Self::Sin => x.cos(),
            Self::Cos => -x.sin(),
            Self::Atan => 1.0 / (1.0 + x * x),
            Self::Erf => FRAC_2_SQRT_PI * (-x * x).exp(),
            // Far out, the two logarithms would cancel.
            Self::LnNormalCdf => x.lt(-1e4).select(-x - 1.0 / x, (ln_normal(x) - y).exp()),
            Self::NormalQuantile => (-ln_normal(y)).exp(),
        }
    }
}

/// The derivative of ln Γ at a positive number: the asymptotic series, ten steps up the recurrence.
fn digamma(x: &Lanes) -> Lanes {
    mc_core::engine::fuse(mc_core::formula!(|| {
        let mut steps = Lanes::splat(0.0);
        for step in 0..5 {
            // Two terms share one division.
            let (a, b) = (
                x.min(1e150) + f64::from(2 * step),
                x.min(1e150) + f64::from(2 * step + 1),
            );
            steps += (a + b) / (a * b);
        }
        let (far, mut series) = (*x + 10.0, Lanes::splat(0.0));
        let inverse = 1.0 / far;
        for term in [
            -691.0 / 32760.0,
            1.0 / 132.0,
            -1.0 / 240.0,
            1.0 / 252.0,
            -1.0 / 120.0,
            1.0 / 12.0,
        ] {
            series = (series + term) * inverse.square();
        }
        far.ln() - 0.5 * inverse - series - steps
    }))
}

fn ln_normal_cdf(x: f64) -> f64 {
    match x {
        0.0.. => libm::log1p(-normal_tail(x)),
        -30.0.. => libm::log(libm::erfc(-x * FRAC_1_SQRT_2) / 2.0),
        _ => {
            // Laplace's continued fraction for the density over the tail.
            let ratio = (1..12).rev().fold(-x, |rest, k| f64::from(k) / rest - x);
            LN_NORMAL_PEAK - 0.5 * x * x - libm::log(ratio)
        }
    }
}
