//! The transition graph in Graphviz's language.

use std::collections::HashSet;
use std::fmt;

use crate::{Cycle, Process, Scalar, Time};

/// A transition graph that [displays](fmt::Display) as input for Graphviz's `dot`.
///
/// Each class of several states is boxed, and recurrent states of a reducible chain have a double
/// outline. Floats are shown to four significant digits.
#[derive(Debug)]
pub struct Dot<'a, K: Time, T: Scalar = f64> {
    process: &'a Process<K, T>,
    marked: HashSet<(usize, usize)>,
}

impl<K: Time, T: Scalar> Process<K, T> {
    /// The transition graph, for Graphviz.
    ///
    /// ```
    /// let chain = markov::Chain::from_rows([[0.9, 0.1], [0.5, 0.5]])?.with_labels(["dry", "wet"])?;
    /// assert!(chain.dot().to_string().contains(r#"0 -> 1 [label="0.1"];"#));
    /// # Ok::<(), markov::Error>(())
    /// ```
    pub fn dot(&self) -> Dot<'_, K, T> {
        Dot {
            process: self,
            marked: HashSet::new(),
        }
    }
}

impl<K: Time, T: Scalar> Dot<'_, K, T> {
    /// Draws the edges of a cycle in bold red.
    pub fn with_cycle(mut self, cycle: &Cycle<T>) -> Self {
        let states = cycle.states.iter().copied();
        self.marked
            .extend(states.clone().zip(states.cycle().skip(1)));
        self
    }
}

impl<K: Time, T: Scalar> fmt::Display for Dot<'_, K, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let process = self.process;
        let reducible = !process.is_irreducible();
        writeln!(f, "digraph chain {{\n  rankdir=LR;")?;
        for (index, class) in process.classes().enumerate() {
            let boxed = reducible && class.states().len() > 1;
            if boxed {
                writeln!(
                    f,
                    "  subgraph cluster_{index} {{\n  style=rounded; color=grey;"
                )?;
            }
            let outline = if reducible && class.is_closed() {
                ", peripheries=2"
            } else {
                ""
            };
            for &state in class.states() {
                let label = Escaped(&process.states.label(state));
                writeln!(f, "  {state} [label=\"{label}\"{outline}];")?;
            }
            if boxed {
                writeln!(f, "  }}")?;
            }
        }
        for (from, to, weight) in process.graph.edges() {
            let style = match self.marked.contains(&(from, to)) {
                true => ", color=firebrick, fontcolor=firebrick, penwidth=2",
                false => "",
            };
            writeln!(f, "  {from} -> {to} [label=\"{}\"{style}];", brief(weight))?;
        }
        writeln!(f, "}}")
    }
}

fn brief<T: Scalar>(weight: &T) -> String {
    if T::EXACT {
        return weight.to_string();
    }
    match format!("{:.3e}", weight.to_f64()).parse::<f64>() {
        Ok(rounded @ 1e-4..1e6) => rounded.to_string(),
        rounded => format!("{:e}", rounded.unwrap_or(weight.to_f64())),
    }
}

/// Text inside a quoted label. Graphviz expands both backslash escapes and HTML entities there.
struct Escaped<'a>(&'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            '"' | '\\' => write!(f, "\\{character}"),
            '&' => f.write_str("&amp;"),
            '\n' => f.write_str("\\n"),
            _ if character.is_control() => f.write_str("\u{fffd}"),
            _ => write!(f, "{character}"),
        })
    }
}
