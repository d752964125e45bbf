//! The law of the total claims in a period, by FFT.

use mc_core::engine::require;
use mc_core::numerics::{Complex64, crossing};

use crate::error::{require_level, require_size};
use crate::numeric::{Circle, scale_geometrically};
use crate::{Amount, Result};

/// A window starts this many deviations below the mean. Less than 1e-17 lies below that.
const DEVIATIONS: f64 = 9.0;
/// Windows are added, each this much wider than the last, until little enough lies beyond.
const WIDENING: f64 = 8.0;
const LAST_TAIL: f64 = 1e-10;
const WRAP_AROUND: f64 = 1e-7;
/// Rounding to a lattice adds to the variance: under 0.01% with this many cells to a claim.
const CELLS_PER_CLAIM: f64 = 50.0;
const FEWEST_CELLS: f64 = 16_384.0;
const MOST_CELLS: f64 = 1_048_576.0;
/// With so few amounts, each atom of the total is heavy enough to be worth the finest lattice.
const FEW_ATOMS: usize = 100;

/// The law of the total Z of the claims in a period.
///
/// Each claim is shared between its two neighbours on a fine lattice, so as to keep its mean.
/// Quantiles and shortfalls are usually right to five digits, and probabilities to about 1e-6, or
/// to 0.1% of a small tail. Tails below 1e-10 are not resolved. Observed amounts with no common
/// unit above a millionth of the total leave atoms off the lattice, and each is then spread over
/// levels that agree with it to about four digits.
///
/// ```
/// use stochproc::{CompoundPoisson, law::LogNormal};
///
/// let year = CompoundPoisson::new(5000.0, LogNormal::new(7.0, 1.5)?)?.total(1.0)?;
/// let (value_at_risk, shortfall) = (year.quantile(0.995)?, year.expected_shortfall(0.995)?);
/// assert!(year.mean() < value_at_risk && value_at_risk < shortfall);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct TotalClaims {
    mean: f64,
    variance: f64,
    /// A heavy tail needs a coarser lattice than the body, so each window serves where the last ends.
    windows: Vec<Window>,
}

impl TotalClaims {
    pub(super) fn new(count: f64, amounts: &Amount) -> Result<Self> {
        let times_count = |moment: f64| if count > 0.0 { count * moment } else { 0.0 };
        let typical = amounts.typical();
        let (mut width, mut cells) = body(count, amounts, typical)?;
        let mut windows = vec![Window::new(count, amounts, width, cells)?];
        // Small totals need a finer lattice than the body's, if there are any.
        let mut narrow = width;
        while narrow > typical && windows[0].tail(0.0) - windows[0].tail(narrow / 32.0) > LAST_TAIL
        {
            narrow /= WIDENING;
            windows.insert(0, Window::new(count, amounts, narrow, FEWEST_CELLS)?);
        }
        while windows[windows.len() - 1].tail(f64::INFINITY) > LAST_TAIL && width < 1e150 {
            width *= WIDENING;
            windows.push(Window::new(count, amounts, width, cells)?);
            // The further out, the smoother the tail.
            cells = (cells / 4.0).max(FEWEST_CELLS);
        }
        Ok(Self {
            mean: times_count(amounts.mean()),
            variance: times_count(amounts.mean_square()?),
            windows,
        })
    }

    /// The mean, which may be infinite.
    pub fn mean(&self) -> f64 {
        self.mean
    }

    /// The variance, which may be infinite.
    pub fn variance(&self) -> f64 {
        self.variance
    }

    /// The chance that the total is at most `level`.
    ///
    /// # Errors
    /// A level that is negative or not finite.
    pub fn cdf(&self, level: f64) -> Result<f64> {
        require_size("the level", level)?;
        Ok(1.0 - self.window(|window| level <= window.end()).tail(level))
    }

    /// The least total that is not exceeded with chance `level`: the value at risk.
    ///
    /// # Errors
    /// A level that is not between 1e-8 and 1 − 1e-8.
    pub fn quantile(&self, level: f64) -> Result<f64> {
        Ok(self.locate(level)?.1)
    }

    /// The mean of the quantiles above `level`, which is infinite if the mean is.
    ///
    /// # Errors
    /// As [`quantile`](Self::quantile).
    pub fn expected_shortfall(&self, level: f64) -> Result<f64> {
        let (window, quantile) = self.locate(level)?;
        let excess = (self.mean - window.mean_up_to(quantile)).max(0.0);
        Ok(quantile + excess / (1.0 - level))
    }

    fn window(&self, will_do: impl Fn(&Window) -> bool) -> &Window {
        let last = &self.windows[self.windows.len() - 1];
        self.windows.iter().find(|w| will_do(w)).unwrap_or(last)
    }

    fn locate(&self, level: f64) -> Result<(&Window, f64)> {
        require_level("the level", level)?;
        let is_resolved = (1e-8..=1.0 - 1e-8).contains(&level);
        require(is_resolved, "the level", level, "between 1e-8 and 1 - 1e-8")?;
        let window = self.window(|window| window.tail(f64::INFINITY) <= 1.0 - level);
        let misfit = |total: f64| {
            if window.tail(total) > 1.0 - level {
                -1.0
            } else {
                1.0
            }
        };
        let position = crossing(0.0, window.end(), misfit) / window.mesh;
        Ok((window, snapped(position) * window.mesh))
    }
}

/// The width of a window that holds the body of the law, and the cells that it needs.
fn body(count: f64, amounts: &Amount, typical: f64) -> Result<(f64, f64)> {
    let mut width = typical;
    loop {
        let capped = amounts.capped(width);
        let deviation = (count * capped.mean_square()?).sqrt();
        let needed = 2.0 * (count * capped.mean()).min(DEVIATIONS * deviation);
        if width >= needed {
            let claim = (capped.mean_square()? / libm::exp(amounts.ln_survival(0.0))).sqrt();
            let cells = CELLS_PER_CLAIM * width / claim;
            return Ok((width, cells.clamp(FEWEST_CELLS, MOST_CELLS)));
        }
        width = 1.1 * needed;
    }
}

/// The law of the total over one range, at equally spaced nodes.
#[derive(Clone, Debug, PartialEq)]
struct Window {
    mesh: f64,
    /// The first node, in cells from 0.
    first: f64,
    /// The chances of reaching each node, and of exceeding it. They differ at an atom.
    tails: Vec<[f64; 2]>,
    /// What spreading the mass at 0 to one side adds to the mean, in cells.
    lift: f64,
}

impl Window {
    fn new(count: f64, amounts: &Amount, width: f64, cells: f64) -> Result<Self> {
        let capped = amounts.capped(width);
        let (mean, square) = (capped.mean(), capped.mean_square()?);
        let (mesh, atoms) = aligned(amounts, width, cells);
        let cells = (width / mesh).ceil() as usize + 1;
        let variance = count * (square + mesh * mean.min(mesh / 4.0));
        let first = ((count * mean - DEVIATIONS * variance.sqrt()) / mesh)
            .floor()
            .max(0.0);
        let (mut reaches, mut lift) = (1.0, 0.0);
        let node = |(index, mass): (usize, f64)| {
            let position = first + index as f64;
            let atom = atoms
                .mass(count, position)
                .map_or(mass, |atom| atom.min(mass));
            // What is not an atom was drawn in from both sides of the node, except at 0.
            let from_below = if position > 0.0 {
                (mass - atom) / 2.0
            } else {
                lift = (mass - atom) / 2.0;
                0.0
            };
            let tails = [reaches - from_below, reaches - from_below - atom];
            reaches -= mass;
            tails.map(|tail| tail.clamp(0.0, 1.0))
        };
        let masses = lattice_law(count, amounts, mesh, first, cells);
        let tails = masses.into_iter().enumerate().map(node).collect();
        Ok(Self {
            mesh,
            first,
            tails,
            lift,
        })
    }

    fn end(&self) -> f64 {
        (self.first + (self.tails.len() - 1) as f64) * self.mesh
    }

    /// The chance of exceeding `total`, or the end of the window if that is less.
    fn tail(&self, total: f64) -> f64 {
        let position = snapped(total.min(self.end()) / self.mesh) - self.first;
        if position < 0.0 {
            return 1.0;
        }
        let (left, right) = (position.floor() as usize, position.ceil() as usize);
        let start = self.tails[left][1];
        start + position.fract() * (self.tails[right][0] - start)
    }

    /// The mean of the smaller of the total and `cap`.
    fn mean_up_to(&self, cap: f64) -> f64 {
        let position = (snapped(cap / self.mesh) - self.first).max(0.0);
        let whole = &self.tails[..=position as usize];
        let cells: f64 = whole.windows(2).map(|ends| ends[0][1] + ends[1][0]).sum();
        let rest = position.fract() * (whole[whole.len() - 1][1] + self.tail(cap));
        (self.first + (cells + rest) / 2.0 - self.lift * position.min(1.0)) * self.mesh
    }
}

/// A position on the lattice, put on a node if only rounding keeps it off.
fn snapped(position: f64) -> f64 {
    match (position - position.round()).abs() <= 1e-13 * position.max(1.0) {
        true => position.round(),
        false => position,
    }
}

/// The lattice law of the total at `cells` nodes from `first` on. If T generates the tail of a
/// claim, exp(−count (1 − z) T) generates that law.
fn lattice_law(count: f64, amounts: &Amount, mesh: f64, first: f64, cells: usize) -> Vec<f64> {
    let tail = |cell: usize| amounts.area(cell as f64 * mesh, (cell + 1) as f64 * mesh) / mesh;
    let circle = Circle::new(3 * cells).damped(0.0, WRAP_AROUND);
    let points = circle.points();
    let (mut values, _) = circle.evaluate((0..cells).map(tail).collect());
    circle.for_each(&mut values, |value, one_minus_z| {
        let exponent = -count * one_minus_z * *value - first * circle.ln_radius();
        *value = match exponent.re {
            ..-60.0 => Complex64::ZERO,
            _ => {
                let (sine, cosine) = libm::sincos(exponent.im);
                Complex64::new(cosine, sine) * libm::exp(exponent.re)
            }
        };
    });
    let mut masses = circle.interpolate(values);
    masses.rotate_left((first % points as f64) as usize);
    masses.truncate(cells);
    scale_geometrically(&mut masses, 1.0 / points as f64, -circle.ln_radius());
    masses
}

/// Where the total has atoms.
enum Atoms {
    /// Every claim is a whole number of cells.
    Everywhere,
    /// At multiples of the limit, which is `cells` cells: where every claim is 0 or at the limit.
    AtLimits { cells: f64, paid: f64, full: f64 },
}

impl Atoms {
    /// The atom at a node, or nothing if all of the node's mass is one.
    fn mass(&self, count: f64, position: f64) -> Option<f64> {
        let &Self::AtLimits { cells, paid, full } = self else {
            return None;
        };
        let claims = position / cells;
        let ln_ways = || claims * libm::log(count * full) - libm::lgamma(claims + 1.0);
        Some(match position {
            0.0 => libm::exp(-count * paid),
            _ if claims >= 1.0 && claims.fract() == 0.0 => libm::exp(ln_ways() - count * paid),
            _ => 0.0,
        })
    }
}

/// A mesh of about `cells` to the `width` that has the claims' atoms on its nodes, if there is one.
fn aligned(amounts: &Amount, width: f64, cells: f64) -> (f64, Atoms) {
    let (largest, wanted) = (amounts.largest(), width / cells);
    if let Some(atoms) = amounts.atoms() {
        let mut finest = wanted / 4.0;
        if atoms.len() <= FEW_ATOMS {
            finest = finest.min(width / MOST_CELLS);
        }
        // The continued fraction of the atom in units says how finely to divide the unit.
        let divisor = |unit: f64, (atom, _): (f64, f64)| {
            let (ratio, slack) = (atom / unit, 1e-13 * largest / unit);
            let (mut rest, mut parts, mut before) = (ratio, 1.0, 0.0);
            while unit / parts > finest {
                if (parts * ratio - (parts * ratio).round()).abs() <= slack * parts {
                    return Some(unit / parts);
                }
                rest = rest.fract().recip();
                (parts, before) = (rest.floor() * parts + before, parts);
            }
            None
        };
        if let Some(unit) = { atoms }.try_fold(largest, divisor) {
            return (unit, Atoms::Everywhere);
        }
    }
    let fits = largest.is_finite() && largest >= wanted;
    let cells = if fits {
        (largest / wanted).ceil()
    } else {
        f64::INFINITY
    };
    let atoms = Atoms::AtLimits {
        cells,
        paid: libm::exp(amounts.ln_survival(0.0)),
        full: libm::exp(amounts.ln_survival(largest.min(f64::MAX) * (1.0 - 1e-12))),
    };
    (if fits { largest / cells } else { wanted }, atoms)
}
