//! Staffing a call centre: `cargo run --release -p stochproc --example call_centre`.
//!
//! Erlang's formulas plan each hour as if it lasted for ever and calls were exponential. A
//! simulated day, with lognormal calls and queues that carry over, then tests the plan.

use stochproc::law::{Exp, LogNormal};
use stochproc::{Mmc, Period, Queue, Run};

/// From 8:00. All times are in seconds.
const CALLS_AN_HOUR: [f64; 9] = [90.0, 200.0, 340.0, 310.0, 220.0, 260.0, 280.0, 190.0, 80.0];
const HOUR: f64 = 3600.0;
const MEAN_CALL: f64 = 180.0;
const MEAN_PATIENCE: f64 = 150.0;
/// The goal is to answer this share of calls within this time.
const GOAL: (f64, f64) = (0.8, 20.0);

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (mut periods, mut plans) = (Vec::new(), Vec::new());
    for calls in CALLS_AN_HOUR {
        let patient = Mmc::new(calls / HOUR, 1.0 / MEAN_CALL)?;
        let hasty = patient.with_patience(MEAN_PATIENCE)?;
        let agents = hasty.servers_for(GOAL.0, GOAL.1)?;
        let planned = hasty.with_servers(agents)?.solve()?.service_level(GOAL.1)?;
        plans.push((calls, patient.servers_for(GOAL.0, GOAL.1)?, agents, planned));
        periods.push(Period::new(HOUR, calls / HOUR)?.with_servers(agents)?);
    }

    let calls = LogNormal::new(MEAN_CALL.ln() - 0.32, 0.8)?;
    let centre =
        Queue::from_periods(periods, calls)?.with_patience(Exp::new(1.0 / MEAN_PATIENCE)?)?;
    let day = centre.simulate(&Run::samples(2000))?;

    println!("hour  calls  Erlang C  Erlang A  planned  simulated          95% wait at most");
    for (hour, (plan, report)) in (8..).zip(plans.into_iter().zip(day.periods())) {
        let (calls, erlang_c, erlang_a, planned) = plan;
        let (level, wait) = (report.service_level(GOAL.1)?, report.wait_quantile(0.95)?);
        println!(
            "{hour:>4}  {calls:>5}  {erlang_c:>8}  {erlang_a:>8}  {planned:>7.3}  {level:<17}  {wait}"
        );
    }
    println!("\nThe whole day:\n{}", day.measures());
    Ok(())
}
