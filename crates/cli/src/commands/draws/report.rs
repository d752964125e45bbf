//! The page that `--report` writes. It needs no other file and runs no script.

use anyhow::Result;
use diag::{Chains, Draws, Summary};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use rayon::prelude::*;

use crate::output::counted;

/// So many parameters are plotted, those with a problem first.
const MOST_PLOTTED: usize = 24;
const MOST_PAIRED: usize = 4;
const MOST_LAGS: usize = 50;

pub(super) fn page(draws: &Draws, summary: &Summary, warnings: &[String]) -> Result<String> {
    let rows = summary.parameters();
    let mut plotted: Vec<usize> = (0..rows.len())
        .filter(|&index| !rows[index].mean.is_nan())
        .collect();
    plotted.sort_by_key(|&index| (rows[index].problem.is_none(), rows[index].is_constant()));
    plotted.truncate(MOST_PLOTTED);
    let panels = plotted
        .par_iter()
        .map(|&index| plots(draws.parameter(&rows[index].name)?));
    let panels = panels.collect::<Result<Vec<_>>>()?;
    let paired = plotted
        .iter()
        .filter_map(|&index| {
            draws
                .names()
                .iter()
                .position(|name| *name == rows[index].name)
        })
        .take(MOST_PAIRED);
    let pairs = (plotted.len() > 1)
        .then(|| draws.pairs_svg(paired))
        .transpose()?;

    let table = summary.table();
    let size = format!(
        "{} of {}",
        counted(draws.chain_count(), "chain"),
        counted(draws.draws_per_chain(), "draw")
    );
    let page = html! {
        (DOCTYPE)
        html lang="en-GB" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "Diagnostics of " (size) }
                style { (PreEscaped(include_str!("report.css"))) }
            }
            body {
                h1 { "Diagnostics of " (size) }
                @if summary.is_converged() {
                    p.verdict.good { "R-hat and the effective sample sizes show no problem." }
                } @else {
                    p.verdict.bad { "Do not rely on the rows in red." }
                }
                @for warning in warnings { p.verdict.bad { (warning) } }
                @for paragraph in summary.advice() { p { (paragraph) } }
                div.scroll {
                    table {
                        tr { @for heading in &table[0] { th { (heading) } } }
                        @for (cells, row) in table[1..].iter().zip(rows) {
                            tr.bad[row.problem.is_some()] { @for cell in cells { td { (cell) } } }
                        }
                    }
                }
                @for footnote in summary.footnotes() { p.faint { (footnote) } }
                p.faint {
                    "Chains that have mixed overlap in the trace and are level in the rank plot."
                    @if rows.len() > plotted.len() {
                        " Only " (plotted.len()) " parameters are plotted, those with a problem \
                        first; --parameters chooses others."
                    }
                }
                @for (&index, panel) in plotted.iter().zip(panels) {
                    h2.bad[rows[index].problem.is_some()] { (rows[index].name) }
                    (panel)
                }
                @if let Some(pairs) = pairs { h2 { "Pairs" } div.pairs { (PreEscaped(pairs)) } }
            }
        }
    };
    Ok(page.into_string())
}

fn plots(chains: Chains) -> Result<Markup> {
    let mut plots = vec![
        chains.plot_trace(),
        chains.plot_histogram(),
        chains.plot_ranks(),
    ];
    // A constant has no autocorrelation, and the table says so.
    plots.extend(chains.plot_autocorrelation(MOST_LAGS.min(chains.draws_per_chain() / 2)));
    Ok(html! { div.plots { @for plot in plots { (PreEscaped(plot.to_svg()?)) } } })
}
