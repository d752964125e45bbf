//! What the comments of a Stan CSV file say about its rows.

use anyhow::Result;

use crate::output::quoted;
use crate::table::Table;

/// Which rows at the top are saved warm-up.
pub enum WarmUp {
    /// Those that start before this byte.
    Before(usize),
    Rows(usize),
}

/// A file that is not Stan's has no warm-up.
pub fn warm_up(table: &Table) -> Result<WarmUp> {
    let text = table.text();
    let comments = text
        .lines()
        .take(200)
        .filter_map(|line| line.trim_start_matches('"').strip_prefix('#'));
    let settings: Vec<_> = comments
        .filter_map(|comment| comment.split_once('='))
        .collect();
    // CmdStan writes `#   thin = 1 (Default)`, and RStan `# thin=1`.
    let setting = |names: &[&str]| {
        let (_, value) = settings
            .iter()
            .find(|(name, _)| names.contains(&name.trim()))?;
        value
            .trim()
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .next()
    };
    if setting(&["stan_version_major"]).is_none() && setting(&["save_warmup"]).is_none() {
        return Ok(WarmUp::Rows(0));
    }
    if let Some(method) = setting(&["method"])
        .filter(|method| !["sample", "sampling", "generate_quantities"].contains(method))
    {
        return Err(table.error(format!(
            "Stan's method {} makes no Markov chain",
            quoted(method)
        )));
    }
    let saved =
        setting(&["save_warmup"]).is_some_and(|it| it == "1" || it.eq_ignore_ascii_case("true"));
    if !saved || setting(&["algorithm"]).is_some_and(|it| it.eq_ignore_ascii_case("fixed_param")) {
        return Ok(WarmUp::Rows(0));
    }
    if let Some(end) = text.find("# Adaptation terminated") {
        return Ok(WarmUp::Before(end));
    }
    let count = |names| setting(names)?.parse::<usize>().ok();
    match (
        count(&["num_warmup", "warmup"]),
        count(&["thin"]).unwrap_or(1),
    ) {
        (Some(steps), thin @ 1..) => Ok(WarmUp::Rows(steps.div_ceil(thin))),
        _ => Err(table.error("warm-up was saved, but the comments do not say how much")),
    }
}
