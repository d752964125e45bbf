//! Iteration, for chains whose fill would not fit, with a proven bound on every entry's error.
//!
//! One well-visited state, the anchor, is set aside. The systems on the other states are then well
//! conditioned however rare the exits are, and the anchor is removed last, as in state reduction.

use mc_core::engine::vectorize;

use super::{Side, Solved, krylov::Triangles};
use crate::{
    Error, Result,
    graph::Graph,
    number::{Number, dot, normalise},
};

/// Refinement stops at this bound on the relative error.
const GOAL: f64 = 1e-13;
/// A solve that stalls above this bound fails.
const ACCEPTABLE: f64 = 1e-9;
/// The Krylov steps that one solve may take.
const MAX_STEPS: usize = 4000;
const MAX_ROUNDS: usize = 60;
/// One correction may shrink an entry by this factor and no more, which keeps it positive.
const LEAST_SHRINK: f64 = 1e-7;
/// Entries are kept above this, and a solution that needs less fails.
const LEAST_VALUE: f64 = 1e-290;

pub(super) struct Iteration {
    anchor: usize,
    right: Equations,
    left: Equations,
    /// The weight from each state into the anchor, and from the anchor to each.
    into_anchor: Vec<f64>,
    from_anchor: Vec<f64>,
    /// The time in each state for a unit of time in the anchor, between two visits to it.
    excursion: Vec<f64>,
    excursion_bound: f64,
    /// The weight with which the anchor leaves the block, once all other states are removed.
    pivot: f64,
}

impl Iteration {
    pub fn new<T: Number>(inner: &Graph<T>, exits: &[T]) -> Result<Self> {
        let len = inner.len();
        let exits: Vec<f64> = exits.iter().map(T::approximate).collect();
        let outflow = |state: usize| {
            let weights = inner.weights(state).iter().map(T::approximate);
            weights.fold(Precise::from(exits[state]), Precise::plus)
        };
        let diagonal: Vec<Precise> = (0..len).map(outflow).collect();
        let mut left = Equations {
            weights: inner.reversed_with(0.0, T::approximate),
            diagonal,
        };

        // A few sweeps towards the balance show roughly where the chain spends its time.
        let mut guess: Vec<f64> = left.diagonal.iter().map(|d| 1.0 / d.high).collect();
        let nothing = vec![0.0; len];
        for _ in 0..2 + (len as f64).cbrt() as usize / 8 {
            left.sweep(&nothing, &mut guess);
            normalise(&mut guess);
        }
        let flow = |state: usize| guess[state] * left.diagonal[state].high;
        let anchor = (0..len).max_by(|&a, &b| flow(a).total_cmp(&flow(b)));
        let anchor = anchor.expect("a block has states");
        let scale = guess[anchor];
        crate::number::divide(&mut guess, &scale);

        let (mut into_anchor, mut from_anchor) = (nothing.clone(), nothing);
        (left.weights.row(anchor)).for_each(|(from, &weight)| into_anchor[from] = weight);
        (inner.row(anchor)).for_each(|(to, weight)| from_anchor[to] = weight.approximate());
        let mut others = Graph::new();
        for from in 0..len {
            let row = inner
                .row(from)
                .filter(|&(to, _)| from != anchor && to != anchor);
            others.push_row(row.map(|(to, weight)| (to, weight.approximate())));
        }
        // The anchor keeps its place, with the equation `x = b`.
        left.diagonal[anchor] = Precise::from(1.0);
        left.weights = others.reversed();
        let right = Equations {
            weights: others,
            diagonal: left.diagonal.clone(),
        };

        from_anchor[anchor] = 1.0;
        into_anchor[anchor] = 1.0;
        let (excursion, excursion_bound) = left.solve(&from_anchor, guess)?;
        Ok(Self {
            anchor,
            right,
            left,
            into_anchor,
            from_anchor,
            pivot: dot(&excursion, &exits),
            excursion,
            excursion_bound,
        })
    }

    pub fn excursion<N: Number>(&self) -> Solved<N> {
        Solved {
            values: self.excursion.iter().map(|&x| N::from_f64(x)).collect(),
            error_bound: Some(self.excursion_bound),
        }
    }

    /// Solves in place, and returns the bound on the relative error.
    pub fn solve<N: Number>(&self, side: Side, values: &mut [N]) -> Result<f64> {
        let ones = || vec![1.0; values.len()];
        // What each entry of the right-hand side adds to the anchor's value.
        let (shares, share_bound) = match side {
            Side::Right => (self.excursion.clone(), self.excursion_bound),
            Side::Left => self.right.solve(&self.into_anchor, ones())?,
        };
        if self.pivot < LEAST_VALUE {
            return Err(Error::NotConverged {
                reached: f64::INFINITY,
            });
        }
        let mut at_anchor = N::zero();
        for (value, &share) in values.iter().zip(&shares) {
            at_anchor.add_product(value, &N::from_f64(share));
        }
        let at_anchor = at_anchor.over(&N::from_f64(self.pivot));

        // The rest is solved in units of the anchor's value.
        let (equations, link, guess) = match side {
            Side::Right => (&self.right, &self.into_anchor, ones()),
            Side::Left => (&self.left, &self.from_anchor, self.excursion.clone()),
        };
        let mut known: Vec<f64> = (values.iter().zip(link))
            .map(|(value, link)| value.over(&at_anchor).approximate() + link)
            .collect();
        known[self.anchor] = 1.0;
        let (solution, bound) = equations.solve(&known, guess)?;
        for (value, x) in values.iter_mut().zip(solution) {
            *value = at_anchor.times(&N::from_f64(x));
        }
        // The two long sums above add rounding of their own.
        let rounding = 2.0 * f64::EPSILON * (values.len() as f64).sqrt();
        Ok(bound + share_bound + self.excursion_bound + rounding)
    }
}

/// `diagonal[i] x[i] − Σ weights[i][j] x[j] = b[i]`, where the solution is positive.
struct Equations {
    weights: Graph<f64>,
    diagonal: Vec<Precise>,
}

impl Equations {
    /// A Gauss-Seidel sweep in each direction. It only adds, so it repairs tiny entries.
    fn sweep(&self, known: &[f64], x: &mut [f64]) {
        for state in (0..x.len()).chain((0..x.len()).rev()) {
            let inflow: f64 = self.weights.row(state).map(|(j, w)| w * x[j]).sum();
            x[state] = ((known[state] + inflow) / self.diagonal[state].high).max(LEAST_VALUE);
        }
    }

    /// The equations' left side less `known`, free of cancellation.
    fn excess(&self, known: impl Fn(usize) -> f64, x: &[Precise]) -> Vec<f64> {
        let mut excess = vec![0.0; x.len()];
        vectorize(
            #[inline(always)]
            || {
                for (state, excess) in excess.iter_mut().enumerate() {
                    let diagonal = self.diagonal[state];
                    let mut total = Precise::from(-known(state))
                        .plus_product(diagonal.high, x[state])
                        .plus(diagonal.low * x[state].high);
                    for (j, weight) in self.weights.row(state) {
                        total = total.plus_product(-weight, x[j]);
                    }
                    *excess = total.high;
                }
            },
        );
        excess
    }

    /// The solution and the bound on its relative error, by iterative refinement.
    ///
    /// Each correction is solved in units of the current solution, so that small entries count as
    /// much as large ones. The matrix `A` has a non-negative inverse. So given any `y` with
    /// `A y > 0`, a residual within `c A y` proves that the error is within `c y`.
    fn solve(&self, known: &[f64], mut scale: Vec<f64>) -> Result<(Vec<f64>, f64)> {
        self.sweep(known, &mut scale);
        let mut x: Vec<Precise> = scale.iter().map(|&x| x.into()).collect();
        let mut witness: Option<Witness> = None;
        let (mut steps, mut reached, mut settled) = (MAX_STEPS, f64::INFINITY, false);

        for _ in 0..MAX_ROUNDS {
            let unit = |state: usize| self.diagonal[state].high * scale[state];
            let matrix = std::cell::LazyCell::new(|| {
                Triangles::new(&self.weights, |i, j, weight| weight * scale[j] / unit(i))
            });
            let excess = self.excess(|state| known[state], &x);
            if settled && witness.is_none() {
                witness = Witness::find(self, &matrix, &scale, &mut steps);
            }
            let before = reached;
            reached = (witness.as_ref()).map_or(reached, |witness| witness.bound(&excess, &x));
            let stalled = reached <= ACCEPTABLE && reached > before / 2.0;
            if reached <= GOAL || stalled || steps == 0 {
                break;
            }

            let residual = (0..x.len()).map(|i| -excess[i] / unit(i)).collect();
            let reduction = if reached.is_finite() {
                GOAL / reached / 100.0
            } else {
                0.0
            };
            let corrections = matrix.solve(residual, reduction.max(1e-10), &mut steps);
            settled = corrections.iter().all(|change| change.abs() < 0.5);
            for ((x, scale), change) in x.iter_mut().zip(&mut scale).zip(&corrections) {
                *x = x.plus(*scale * change.max(LEAST_SHRINK - 1.0));
                *scale = x.high;
            }
            if corrections
                .iter()
                .any(|change| *change < LEAST_SHRINK - 1.0)
            {
                self.sweep(known, &mut scale);
                x = scale.iter().map(|&x| x.into()).collect();
            }
            if !scale.iter().all(|x| x.is_finite()) {
                return Err(Error::NotConverged { reached });
            }
            // A large correction that left the solution positive may still have been accurate.
            settled |= corrections.iter().all(|change| *change > -0.999);
            reached = if settled { reached } else { f64::INFINITY };
        }
        let excess = self.excess(|state| known[state], &x);
        match witness.map_or(f64::INFINITY, |witness| witness.bound(&excess, &x)) {
            reached if reached <= ACCEPTABLE => Ok((scale, reached)),
            reached => Err(Error::NotConverged { reached }),
        }
    }
}

/// A positive vector whose image under the equations is positive.
struct Witness {
    vector: Vec<Precise>,
    image: Vec<f64>,
}

impl Witness {
    fn find(
        equations: &Equations,
        matrix: &Triangles,
        scale: &[f64],
        steps: &mut usize,
    ) -> Option<Self> {
        let len = scale.len();
        let scaled = matrix.solve(vec![1.0; len], 0.01 / (len as f64).sqrt(), steps);
        let vector: Vec<Precise> = scaled
            .iter()
            .zip(scale)
            .map(|(y, s)| (y * s).into())
            .collect();
        let image = equations.excess(|_| 0.0, &vector);
        let near_goal = |i: usize| image[i] > 0.1 * equations.diagonal[i].high * scale[i];
        (0..len).all(near_goal).then_some(Self { vector, image })
    }

    /// The bound on the relative error of `x`, once rounded to `f64`.
    fn bound(&self, excess: &[f64], x: &[Precise]) -> f64 {
        let greatest = |ratio: &dyn Fn(usize) -> f64| {
            let ratios = (0..x.len()).map(|state| ratio(state).abs());
            ratios.max_by(f64::total_cmp).unwrap_or(0.0)
        };
        let bound = greatest(&|i| excess[i] / self.image[i])
            * greatest(&|i| self.vector[i].high / x[i].high);
        if bound.is_nan() {
            f64::INFINITY
        } else {
            bound + 4.0 * f64::EPSILON
        }
    }
}

/// The unevaluated sum of two `f64`s, good to about 32 digits.
#[derive(Clone, Copy)]
struct Precise {
    high: f64,
    low: f64,
}

impl From<f64> for Precise {
    #[inline(always)]
    fn from(high: f64) -> Self {
        Self { high, low: 0.0 }
    }
}

impl Precise {
    /// `a + b` with its rounding error (Knuth's two-sum).
    #[inline(always)]
    fn sum(a: f64, b: f64) -> Self {
        let high = a + b;
        let from_b = high - a;
        let low = (a - (high - from_b)) + (b - from_b);
        Self { high, low }
    }

    #[inline(always)]
    fn plus(self, term: f64) -> Self {
        let sum = Self::sum(self.high, term);
        Self::sum(sum.high, sum.low + self.low)
    }

    #[inline(always)]
    fn plus_product(self, factor: f64, other: Self) -> Self {
        let product = factor * other.high;
        let rest = factor.mul_add(other.high, -product) + factor * other.low;
        let sum = Self::sum(self.high, product);
        Self::sum(sum.high, sum.low + self.low + rest)
    }
}
