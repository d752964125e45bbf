//! Runs the study of trust, and prints a row for each input and a table of the families.
//!
//! `cargo run --release -p study [PART OF A NAME] [FIRST SEED]`

use std::process::ExitCode;
use std::time::Instant;

use study::{Input, Score, inputs};

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let wanted = arguments.next().unwrap_or_default();
    let first: u64 = arguments.next().map_or(Ok(0), |seed| seed.parse())?;
    let (all, mut scores, mut faults) = (inputs(), Vec::new(), 0);
    println!("{:72} runs trusted cover far off width seconds", "");
    for input in &all {
        let name = format!("{}: {}", input.family, input.name);
        if !name.contains(&wanted) {
            continue;
        }
        let start = Instant::now();
        let score = input.score(first..first + input.seeds);
        let fault = score.fault(input.is_ordinary, all.len());
        println!(
            "{name:72} {:4} {:7} {:5.1} {:7} {:5.2} {:7.1} {}",
            score.runs,
            score.trusted,
            percent(score.covering, score.trusted),
            score.far_off,
            score.width,
            start.elapsed().as_secs_f64(),
            fault.map_or(String::new(), |fault| format!("{fault:?}"))
        );
        faults += usize::from(fault.is_some());
        scores.push((input, score));
    }
    print_families(&scores);
    println!("\n{} inputs, {faults} at fault", scores.len());
    Ok(ExitCode::from(u8::from(faults > 0)))
}

fn print_families(scores: &[(&Input, Score)]) {
    println!(
        "\n| Family | Inputs | Trusted | Covered | Lowest coverage | Most far off | Least trust, if ordinary |"
    );
    println!("|---|---|---|---|---|---|---|");
    for family in scores.chunk_by(|a, b| a.0.family == b.0.family) {
        let scores = || family.iter().map(|(_, score)| score);
        let total = |count: fn(&Score) -> usize| scores().map(count).sum();
        let often_trusted = scores().filter(|score| score.trusted >= 100);
        let ordinary = family.iter().filter(|(input, _)| input.is_ordinary);
        let cells = [
            Some(percent(total(|s| s.trusted), total(|s| s.runs))),
            Some(percent(total(|s| s.covering), total(|s| s.trusted))),
            (often_trusted.map(|s| percent(s.covering, s.trusted))).reduce(f64::min),
            (scores().map(|s| percent(s.far_off, s.runs))).reduce(f64::max),
            (ordinary.map(|(_, s)| percent(s.trusted, s.runs))).reduce(f64::min),
        ];
        let cell = |share: Option<f64>| share.filter(|share| share.is_finite());
        let cells = cells.map(|share| cell(share).map_or(String::new(), |x| format!("{x:.1}%")));
        println!(
            "| {} | {} | {} |",
            family[0].0.family,
            family.len(),
            cells.join(" | ")
        );
    }
}

fn percent(part: usize, whole: usize) -> f64 {
    100.0 * part as f64 / whole as f64
}
