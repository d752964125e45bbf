//! A chain's analysis for a terminal.

use markov::{Class, Cycle};

use super::{Analysis, Shown};
use crate::output::{aligned, counted, listed, printable, rounded};

/// So many classes, and so many states of a cycle, are shown. JSON has them all.
const MOST_SHOWN: usize = 30;

pub(super) fn of<T: Shown>(analysis: &Analysis<T>) -> String {
    let mut parts = vec![classes(analysis), reversibility(analysis), states(analysis)];
    let from_start = analysis.hitting.iter().filter_map(|answer| {
        Some(format!(
            "{} {}",
            answer.heading,
            answer.from_start.as_ref()?.text()
        ))
    });
    if let figures @ [_, ..] = &from_start.collect::<Vec<_>>()[..] {
        parts.push(format!(
            "From {}: {}.\n",
            start(analysis),
            figures.join("; ")
        ));
    }
    if let Err(reason) = &analysis.stationary {
        parts.push(format!("No stationary laws: {reason}.\n"));
    }
    if let Some(bound) = analysis.error_bound {
        parts.push(format!(
            "Found by iteration, to a relative error of at most {bound:.1e}.\n"
        ));
    }
    parts.join("\n")
}

fn start<T: Shown>(analysis: &Analysis<T>) -> String {
    printable(&listed(analysis.names(&analysis.from)))
}

fn classes<T: Shown>(analysis: &Analysis<T>) -> String {
    let chain = &analysis.file.chain;
    let kind = |class: Class| match (class.is_closed(), class.states().len(), class.period()) {
        (false, ..) => "transient".into(),
        (true, 1, _) => "absorbing".into(),
        (true, _, Some(period @ 2..)) => format!("closed, period {period}"),
        (true, ..) => "closed, aperiodic".to_string(),
    };
    let mut rows = vec![["class", "kind", "states"].map(String::from)];
    for (class, number) in chain.classes().zip(1..=MOST_SHOWN) {
        rows.push([
            number.to_string(),
            kind(class),
            listed(analysis.names(class.states())),
        ]);
    }
    let (states, count) = (
        counted(chain.states().len(), "state"),
        chain.classes().len(),
    );
    let more = if count > MOST_SHOWN { "...\n" } else { "" };
    format!(
        "{states} in {}.\n\n{}{more}",
        counted(count, "class"),
        aligned(&rows)
    )
}

fn reversibility<T: Shown>(analysis: &Analysis<T>) -> String {
    let Some(cycle) = &analysis.cycle else {
        return "Reversible: every cycle is as likely as its reverse.\n".into();
    };
    let Cycle {
        states,
        forward,
        backward,
        ln_forward,
        ln_backward,
        ..
    } = cycle;
    let mut path: Vec<_> = analysis.names(states).take(MOST_SHOWN).collect();
    path.extend((states.len() > MOST_SHOWN).then_some("..."));
    path.push(path[0]);
    let path = printable(&path.join(" → "));
    // On a long cycle the products underflow, and on a nearly balanced one they round alike.
    if forward.text() == backward.text() {
        let ln_ratio = rounded(ln_forward - ln_backward);
        return format!(
            "Not reversible: {path} is likelier than its reverse, by a log ratio of {ln_ratio}.\n"
        );
    }
    format!(
        "Not reversible: {path} has probability {}, and its reverse {}.\n",
        forward.text(),
        backward.text()
    )
}

/// A row for each state. Stationary laws share a column, since each lives on its own class.
fn states<T: Shown>(analysis: &Analysis<T>) -> String {
    let chain = &analysis.file.chain;
    let labels = analysis.file.labels.as_slice();
    let mut columns = vec![("state".to_string(), labels.to_vec())];
    if !chain.is_irreducible() {
        let mut numbers = vec![String::new(); labels.len()];
        for (class, number) in chain.classes().zip(1..) {
            for &state in class.states() {
                numbers[state] = number.to_string();
            }
        }
        columns.push(("class".into(), numbers));
    }
    let texts = |values: &[T]| values.iter().map(T::text).collect();
    if let Ok(masses) = &analysis.stationary {
        let heading = if chain.closed_classes().count() > 1 {
            "stationary in its class"
        } else {
            "stationary"
        };
        columns.push((heading.into(), texts(masses)));
    }
    for answer in &analysis.hitting {
        columns.push((answer.heading.into(), texts(&answer.by_state)));
    }
    if let Some((steps, law)) = &analysis.law_after {
        columns.push((format!("step {steps} from {}", start(analysis)), texts(law)));
    }

    let mut rows = vec![Vec::new(); labels.len() + 1];
    for (heading, cells) in columns {
        let cells = [heading].into_iter().chain(cells);
        rows.iter_mut()
            .zip(cells)
            .for_each(|(row, cell)| row.push(cell));
    }
    aligned(&rows)
}
