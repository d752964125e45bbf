//! Ruin probabilities and queues, by formula and by simulation.
//!
//! ```
//! use stochproc::{Insurer, Mmc, Premium, Queue, Run, law::{Exp, LogNormal}};
//!
//! let insurer = Insurer::new(100.0, LogNormal::new(7.0, 1.0)?, Premium::Loading(0.2))?;
//! println!("capital for a 1% chance of ruin: {}", insurer.capital(0.01)?);
//!
//! let solved = Mmc::new(0.8, 1.0)?.solve()?.measures();
//! let simulated = Queue::new(Exp::new(0.8)?, Exp::new(1.0)?)?.simulate(&Run::samples(1_000_000))?;
//! assert!(simulated.measures().mean_wait.agrees_with(solved.mean_wait));
//! # Ok::<(), stochproc::Error>(())
//! ```
//!
//! | To find | Use |
//! |---|---|
//! | The chance of ruin, ever or by a horizon, or the capital that avoids it | [`Insurer`] |
//! | The law of the total claims in a period | [`CompoundPoisson`] |
//! | Waits, losses and staffing by formula | [`Mmc`], [`Mg1`] |
//! | The same for any laws, a day with a rush hour, or a recorded trace | [`Queue`] |
//! | Single servers in series, at about a nanosecond a customer | [`Tandem`] |
//! | Stations joined by random routes | [`Network`] |
//!
//! Claims and times follow any of the laws in [`law`]. A seed gives the same bits on any number
//! of threads and at any vector width.

#![cfg_attr(not(test), warn(clippy::disallowed_methods))]

mod amount;
mod bounded;
mod error;
mod histogram;
pub mod law;
mod numeric;
mod queue;
mod ruin;
mod supply;

pub use amount::{Amount, IntoAmount};
pub use bounded::{Bounded, RuinMethod};
pub use error::{Error, Result};
pub use mc_core::{Estimate, Lanes, Law, Progress, Run, Stop, Verdict, formula};
pub use queue::{
    IntoTiming, Jackson, Measures, Mg1, Mmc, MmcSolution, Network, NetworkReport, Period, Queue,
    QueueReport, Stage, Tandem, TandemReport, Timing,
};
pub use ruin::{
    Accuracy, Claim, CompoundPoisson, Insurer, Premium, RuinCurve, Ruins, Sampled, TotalClaims,
};
