//! `reproduce-all` and `reproduce NAME`: run worked examples and judge their figures.

mod report;
mod table;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Instant;

use clap::{Arg, ArgMatches, arg, value_parser};
use xtask::{Result, in_target, progress_bar, write};

use crate::examples::CHAPTERS;
use crate::lesson::figure::Figure;
use crate::lesson::{Example, Lesson};

pub(crate) fn options() -> [Arg; 3] {
    [
        arg!(--seed <N> "The seed that every simulation's own seed comes from")
            .value_parser(value_parser!(u64))
            .default_value("1"),
        arg!(--threads <N> "Threads to use, which never change a result [default: all cores]")
            .value_parser(value_parser!(NonZeroUsize)),
        arg!(--out <DIR> "The folder for report.html and results.json [default: target/reproduce]")
            .value_parser(value_parser!(PathBuf)),
    ]
}

/// Runs the example called `name`, or all of them.
pub(crate) fn run(name: Option<&String>, options: &ArgMatches) -> Result<()> {
    let examples = choose(name)?;
    let seed = *options.get_one("seed").expect("it has a default");
    let threads = options.get_one("threads").copied();
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(threads.map_or(0, NonZeroUsize::get))
        .build()?;

    println!("{}", table::header());
    let start = Instant::now();
    let bar = progress_bar(examples.len());
    let mut lessons = Vec::new();
    for example in bar.wrap_iter(examples.into_iter()) {
        bar.set_message(example.title);
        let lesson = pool.install(|| Lesson::of(example, seed));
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
    let usual = in_target("reproduce");
    let folder = options.get_one("out").unwrap_or(&usual);
    let json = serde_json::to_string_pretty(&figures)? + "\n";
    write(folder, "results.json", &json)?;
    write(folder, "report.html", &report::page(&lessons, seed))?;

    let faults: Vec<_> = lessons.iter().flat_map(Lesson::faults).collect();
    if faults.is_empty() {
        Ok(())
    } else {
        Err(format!("not reproduced:\n  {}", faults.join("\n  ")).into())
    }
}

fn choose(name: Option<&String>) -> Result<Vec<&'static Example>> {
    let mut all = CHAPTERS.iter().flat_map(|chapter| chapter.examples);
    let Some(name) = name else {
        return Ok(all.collect());
    };
    let names: Vec<_> = all.clone().map(|example| example.name).collect();
    let stem = name.split_once('.').map_or(&name[..], |(stem, _)| stem);
    match all.find(|example| example.name == stem) {
        Some(example) => Ok(vec![example]),
        None => Err(format!("no example is called {name}; try {}", names.join(", ")).into()),
    }
}
