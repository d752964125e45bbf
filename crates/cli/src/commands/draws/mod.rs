//! `ergodic draws`

mod report;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use diag::{Draws, ParameterSummary, Summary};
use serde_json::{Value, json};

use crate::input;
use crate::output::json::{number, set, to_text};
use crate::output::{counted, progress, write_file};
use crate::table::Format;

/// Judge MCMC draws: means with their errors, R-hat, effective sample sizes, and what to do
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ergodic draws output_*.csv
  ergodic draws samples.csv --burn-in 500 --parameters mu,theta --report draws.html")]
pub struct Options {
    /// One CSV a chain, one CSV with a `chain` column, or Stan's CSV files
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Also write a page with the summary and plots
    #[arg(long, value_name = "OUT.html")]
    report: Option<PathBuf>,
    /// Read only these parameters; `theta` includes `theta.1` and `theta[1]`
    #[arg(long, value_name = "NAME,..", value_delimiter = ',')]
    parameters: Vec<String>,
    /// Drop this many draws from the start of each chain, besides Stan's warm-up
    #[arg(long, value_name = "N", default_value_t = 0)]
    burn_in: usize,
    #[command(flatten)]
    format: Format,
}

pub fn run(options: &Options, json: bool) -> Result<String> {
    if let Some(path) = &options.report {
        check_report_path(path)?;
    }
    let (draws, divergences) =
        input::draws::read(&options.files, &options.parameters, options.format)?;
    let draws = draws.with_burn_in(options.burn_in).context("--burn-in")?;
    progress(format_args!(
        "summarising {}",
        counted(draws.parameter_count(), "parameter")
    ));
    let summary = draws.summary();
    let warning = (divergences > 0).then(|| {
        format!(
            "Stan marked {} as divergent, so the draws may be biased whatever R-hat says.",
            counted(divergences, "draw")
        )
    });

    if let Some(path) = &options.report {
        progress("plotting");
        write_file(path, &report::page(&draws, &summary, warning.as_deref())?)?;
    }
    Ok(if json {
        to_text(&to_json(&draws, &summary, divergences))
    } else {
        format!("{summary}\n") + &warning.map_or(String::new(), |warning| warning + "\n")
    })
}

/// In `--report output_*.csv` the shell hands us the first chain as the file to overwrite.
fn check_report_path(path: &Path) -> Result<()> {
    let is_html =
        |end: &std::ffi::OsStr| end.eq_ignore_ascii_case("html") || end.eq_ignore_ascii_case("htm");
    ensure!(
        path.extension().is_some_and(is_html) || !path.exists(),
        "--report would replace {}, which is not named as an HTML file",
        path.display()
    );
    Ok(())
}

fn to_json(draws: &Draws, summary: &Summary, divergences: usize) -> Value {
    let parameter = |row: &ParameterSummary| {
        let mut entry = json!({ "name": row.name });
        for (key, figure) in [
            ("mean", Ok(row.mean)),
            ("mcse_mean", row.mcse_mean),
            ("sd", row.sd),
            ("q5", Ok(row.q5)),
            ("median", Ok(row.median)),
            ("q95", Ok(row.q95)),
            ("rhat", row.rhat),
            ("ess_bulk", row.ess_bulk.map(|ess| ess.value)),
            ("ess_tail", row.ess_tail.map(|ess| ess.value)),
        ] {
            set(&mut entry, key, figure.map(number));
        }
        entry["converged"] = row.problem.is_none().into();
        entry
    };
    json!({
        "chains": draws.chain_count(),
        "draws_per_chain": draws.draws_per_chain(),
        "divergences": divergences,
        "converged": summary.is_converged(),
        "advice": summary.advice(),
        "parameters": summary.parameters().iter().map(parameter).collect::<Value>(),
    })
}
