//! The table of figures on the terminal.

use std::fmt::Display;

use crate::lesson::Lesson;

pub(super) fn header() -> String {
    row("figure", ["ours", "exact", "gap", "published"], "")
}

/// A line for each figure. The first also gives the example's time.
pub(super) fn rows(lesson: &Lesson) -> String {
    let mut time = format!("{:5.2} s", lesson.seconds);
    let lines = lesson.figures.iter().map(|figure| {
        let verdict = figure.fault().map_or("ok", |_| "FAIL");
        let end = format!("{verdict:<4} {}", std::mem::take(&mut time));
        row(&figure.id, figure.cells(), &end) + "\n"
    });
    lines.collect()
}

fn row(id: &str, [ours, exact, gap, published]: [impl Display; 4], end: &str) -> String {
    let line = format!("{id:<26}{ours:<23}{exact:<19}{gap:>9}  {published:<10}{end}");
    line.trim_end().into()
}
