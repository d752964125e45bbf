//! `reproduce-all` and `reproduce NAME`: run worked examples and judge their figures.

mod report;
mod table;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Instant;

use xtask::{Result, in_target, progress_bar, write};

use crate::examples::CHAPTERS;
use crate::lesson::figure::Figure;
use crate::lesson::{Example, Lesson};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The seed that every simulation's own seed comes from
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Threads to use, which never change a result [default: all cores]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// The folder for report.html and results.json [default: target/reproduce]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

/// Runs the example called `name`, or all of them.
pub(crate) fn run(name: Option<&str>, options: &Options) -> Result<()> {
    let examples = choose(name)?;
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(options.threads.map_or(0, usize::from))
        .build()?;

    println!("{}", table::header());
    let start = Instant::now();
    let bar = progress_bar(examples.len());
    let mut lessons = Vec::new();
    for example in bar.wrap_iter(examples.into_iter()) {
        bar.set_message(example.title);
        let lesson = pool.install(|| Lesson::of(example, options.seed));
        bar.suspend(|| print!("{}", table::rows(&lesson)));
        lessons.push(lesson);
    }

    let figures: Vec<_> = lessons
        .iter()
        .flat_map(|lesson| &lesson.figures)
        .map(Figure::to_json)
        .collect();
    let seconds = start.elapsed().as_secs_f64();
    println!("\n{} figures in {seconds:.1} s.", figures.len());
    let folder = options.out.clone();
    let folder = folder.unwrap_or_else(|| in_target("reproduce"));
    let json = serde_json::to_string_pretty(&figures)? + "\n";
    write(&folder, "results.json", &json)?;
    write(
        &folder,
        "report.html",
        &report::page(&lessons, options.seed),
    )?;

    let faults: Vec<_> = lessons.iter().flat_map(Lesson::faults).collect();
    if faults.is_empty() {
        Ok(())
    } else {
        Err(format!("not reproduced:\n  {}", faults.join("\n  ")).into())
    }
}

fn choose(name: Option<&str>) -> Result<Vec<&'static Example>> {
    let mut all = CHAPTERS.iter().flat_map(|chapter| chapter.examples);
    let Some(name) = name else {
        return Ok(all.collect());
    };
    let names: Vec<_> = all.clone().map(|example| example.name).collect();
    let stem = name.split_once('.').map_or(name, |(stem, _)| stem);
    match all.find(|example| example.name == stem) {
        Some(example) => Ok(vec![example]),
        None => Err(format!("no example is called {name}; try {}", names.join(", ")).into()),
    }
}
