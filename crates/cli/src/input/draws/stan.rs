//! What the comments of a Stan CSV file say about its rows.

use anyhow::{Result, ensure};

use crate::output::quoted;
use crate::table::Sheet;

/// A run's settings. A file that is not Stan's has none.
#[derive(Default)]
pub(super) struct Run {
    pub is_stan: bool,
    /// The rows at the top that are saved warm-up.
    pub warm_up: usize,
    /// The draws that were asked for.
    pub draws: Option<usize>,
    pub max_depth: Option<usize>,
}

pub(super) fn run(sheet: &Sheet) -> Result<Run> {
    let line_of = |text: &str| {
        sheet
            .comments
            .iter()
            .find(|it| it.1.contains(text))
            .map(|it| it.0)
    };
    // CmdStan writes `#   thin = 1 (Default)`, and RStan `# thin=1`.
    let setting = |names: &[&str]| {
        let mut settings = sheet
            .comments
            .iter()
            .filter_map(|(_, text)| text.split_once('='));
        let (_, value) = settings.find(|(name, _)| names.contains(&name.trim()))?;
        value
            .trim()
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .next()
    };
    let count = |names: &[&str]| setting(names)?.parse::<usize>().ok();
    if setting(&["stan_version_major", "save_warmup"]).is_none() {
        return Ok(Run::default());
    }
    // RStan names its method only in its first line.
    let titles = [
        ("Variational Bayes", "variational"),
        ("Point Estimate", "optimize"),
    ];
    let titled = titles
        .into_iter()
        .find_map(|(title, method)| line_of(title).and(Some(method)));
    let method = titled.or(setting(&["method"])).unwrap_or("sample");
    let is_chain = ["sample", "sampling", "generate_quantities"].contains(&method);
    ensure!(
        is_chain,
        sheet.error(format!(
            "Stan's method {} makes no Markov chain",
            quoted(method)
        ))
    );

    let is = |names, values: &[&str]| {
        setting(names).is_some_and(|it| values.contains(&&*it.to_lowercase()))
    };
    let is_saved =
        is(&["save_warmup"], &["1", "true"]) && !is(&["algorithm", "sampler_t"], &["fixed_param"]);
    let (thin, steps) = (
        count(&["thin"]).unwrap_or(1).max(1),
        count(&["num_warmup", "warmup"]),
    );
    let warm_up = match (line_of("Adaptation terminated"), steps) {
        _ if !is_saved => 0,
        (Some(end), _) => sheet
            .rows()
            .skip(1)
            .take_while(|row| row.line() < end)
            .count(),
        (None, Some(steps)) => steps.div_ceil(thin),
        (None, None) => {
            return Err(sheet.error("warm-up was saved, but the comments do not say how much"));
        }
    };
    let draws = count(&["num_samples"]).or_else(|| count(&["iter"])?.checked_sub(steps?));
    Ok(Run {
        is_stan: true,
        warm_up,
        draws: draws.map(|draws| draws.div_ceil(thin)),
        max_depth: count(&["max_depth", "max_treedepth"]),
    })
}
