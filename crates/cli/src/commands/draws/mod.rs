//! `ergodic draws`

mod report;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use diag::{Draws, ParameterSummary, Problem, Summary, Undefined};
use serde_json::{Value, json};

use crate::input;
use crate::input::draws::{Flags, Sample, Selection};
use crate::output::json::{number, set, to_text};
use crate::output::{counted, note, printable, progress, write_file};
use crate::table::Format;

/// Judge MCMC draws: means with their errors, R-hat, effective sample sizes, and what to do
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ergodic draws output_*.csv
  ergodic draws emcee.csv --chains 32
  ergodic draws samples.csv --burn-in 500 --parameters mu,theta --report draws.html")]
pub(crate) struct Options {
    /// One file a chain, or one with several chains
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Also write a page with the summary and plots
    #[arg(long, value_name = "OUT.html")]
    report: Option<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    format: Format,
}

pub(crate) fn run(options: &Options, json: bool) -> Result<String> {
    if let Some(path) = &options.report {
        check_report_path(path)?;
    }
    let Sample {
        draws,
        not_finite,
        flags,
    } = input::draws::read(&options.files, &options.selection, &options.format)?;
    progress(format_args!(
        "summarising {}",
        counted(draws.parameter_count(), "parameter")
    ));
    let summary = draws.summary().with_not_finite(not_finite);
    let warnings = warnings(&flags, &draws, &summary);

    if let Some(path) = &options.report {
        progress("plotting");
        write_file(path, &report::page(&draws, &summary, &warnings)?)?;
    }
    Ok(if json {
        flags.unfinished.iter().for_each(note);
        to_text(&to_json(&draws, &summary, &flags, &warnings))
    } else {
        warnings
            .iter()
            .fold(format!("{summary}\n"), |text, warning| {
                text + &printable(warning) + "\n"
            })
    })
}

/// What the summary does not know of: the sampler's own flags, and this command's options.
fn warnings(flags: &Flags, draws: &Draws, summary: &Summary) -> Vec<String> {
    let mut warnings = flags.unfinished.clone();
    let period = |row: &ParameterSummary| match row.problem {
        Some(Problem::Periodic { period }) if draws.chain_count() == 1 => Some(period),
        _ => None,
    };
    if let Some(period) = summary.parameters().iter().find_map(period) {
        warnings.push(format!("To split the rows, say --chains {period}."));
    }
    if flags.divergences > 0 {
        warnings.push(format!(
            "The sampler marked {} as divergent, so the draws may be biased whatever R-hat says.",
            counted(flags.divergences, "draw")
        ));
    }
    if flags.deepest_trees > 0 {
        let draws = draws.chain_count() * draws.draws_per_chain();
        let trees = match flags.deepest_trees {
            count if count < draws => format!("{count} of {draws} trees"),
            _ => "Every tree".into(),
        };
        warnings.push(format!("{trees} reached the greatest depth, which slows mixing. Raise that depth, or reparameterise."));
    }
    warnings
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

fn to_json(draws: &Draws, summary: &Summary, flags: &Flags, warnings: &[String]) -> Value {
    let parameter = |row: &ParameterSummary| {
        let mut entry = json!({ "name": row.name });
        let is_finite = match row.sd {
            Err(reason @ Undefined::NotFinite { .. }) => Err(reason),
            _ => Ok(()),
        };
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
            set(&mut entry, key, is_finite.and(figure).map(number));
        }
        for (key, ess) in [
            ("ess_bulk_capped", row.ess_bulk),
            ("ess_tail_capped", row.ess_tail),
        ] {
            entry[key] = ess.is_ok_and(|ess| ess.capped).into();
        }
        entry["constant"] = row.is_constant().into();
        set(
            &mut entry,
            "converged",
            is_finite.map(|()| row.problem.is_none()),
        );
        entry
    };
    json!({
        "chains": draws.chain_count(),
        "draws_per_chain": draws.draws_per_chain(),
        "divergences": flags.divergences,
        "trees_at_max_depth": flags.deepest_trees,
        "converged": summary.is_converged(),
        "advice": summary.advice(),
        "warnings": warnings,
        "footnotes": summary.footnotes(),
        "parameters": summary.parameters().iter().map(parameter).collect::<Value>(),
    })
}
