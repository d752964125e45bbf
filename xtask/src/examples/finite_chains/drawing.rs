//! Small chains as tables and pictures.

use markov::Chain;
use maud::{Markup, html};

use crate::{Lesson, Result};

const WIDTH: f64 = 560.0;
const HEIGHT: f64 = 340.0;
const RADIUS: f64 = 20.0;
const INK: &str = "#30363d";
const MARKED: &str = "#d55e00";

type Point = (f64, f64);

/// Adds the transition matrix to the lesson.
pub(super) fn matrix_table(lesson: &mut Lesson, name: &str, chain: &Chain) -> Result<()> {
    let labels = || chain.states().labels();
    let columns: Vec<String> = labels().map(|label| format!("to {label}")).collect();
    let header: Vec<&str> = [name]
        .into_iter()
        .chain(columns.iter().map(String::as_str))
        .collect();
    let rows = labels().zip(chain.to_rows()?).map(|(label, row)| {
        [format!("from {label}")]
            .into_iter()
            .chain(row.into_iter().map(fraction))
    });
    lesson.table(&header, rows);
    Ok(())
}

/// The states in a line, with moves to the right above it and to the left below it. The edges of
/// `cycle` stand out.
pub(super) fn transition_graph(chain: &Chain, cycle: &[usize]) -> String {
    let spacing = WIDTH / chain.states().len() as f64;
    let centre = |state: usize| ((state as f64 + 0.5) * spacing, HEIGHT / 2.0);
    let in_cycle =
        |from, to| (0..cycle.len()).any(|k| (cycle[k], cycle[(k + 1) % cycle.len()]) == (from, to));
    let picture = html! {
        svg xmlns="http://www.w3.org/2000/svg" viewBox={"0 0 " (WIDTH) " " (HEIGHT)} role="img"
            aria-label="Transition graph" font-family="Helvetica, Arial, sans-serif" font-size="14"
            text-anchor="middle" {
            @for (from, to, probability) in chain.edges() {
                @let colour = if in_cycle(from, to) { MARKED } else { INK };
                (arrow(route(centre(from), centre(to), from.abs_diff(to)), fraction(probability), colour))
            }
            @for (state, label) in chain.states().labels().enumerate() {
                @let (x, y) = centre(state);
                circle cx=(x) cy=(y) r=(RADIUS) fill="#e3f0f8" stroke="#0072b2" stroke-width="1.5" {}
                text x=(x) y=(y + 6.0) font-size="17" fill=(INK) { (label) }
            }
        }
    };
    picture.into_string()
}

/// The four control points of the curve between two states that are `span` places apart.
fn route(from: Point, to: Point, span: usize) -> [Point; 4] {
    // Angles are anticlockwise from the right. A longer move leaves more steeply, to clear the rest.
    let (leave, arrive, reach) = match span {
        0 => (112.0, 68.0, 42.0),
        1 => (20.0, 160.0, 30.0),
        _ => (58.0, 122.0, 130.0),
    };
    let turn = if to.0 < from.0 { 180.0 } else { 0.0 };
    let towards = |(x, y): Point, degrees: f64, distance: f64| {
        let (sine, cosine) = f64::to_radians(degrees + turn).sin_cos();
        (x + distance * cosine, y - distance * sine)
    };
    [
        towards(from, leave, RADIUS),
        towards(from, leave, RADIUS + reach),
        towards(to, arrive, RADIUS + reach),
        towards(to, arrive, RADIUS + 8.0),
    ]
}

/// A curve with a head at its end, and a label outside its middle.
fn arrow([a, b, c, d]: [Point; 4], label: String, colour: &str) -> Markup {
    let at = |(x, y): Point| format!("{x:.1} {y:.1}");
    let heading = (d.1 - c.1).atan2(d.0 - c.0).to_degrees();
    let middle = ((a.0 + d.0) / 2.0, (a.1 + 3.0 * (b.1 + c.1) + d.1) / 8.0);
    let baseline = middle.1 + if middle.1 < a.1 { -6.0 } else { 16.0 };
    let thickness = if colour == MARKED { 2.6 } else { 1.3 };
    html! {
        path d={"M" (at(a)) "C" (at(b)) " " (at(c)) " " (at(d))} fill="none" stroke=(colour) stroke-width=(thickness) {}
        path d="M-2 -4.5L8 0L-2 4.5z" transform=(format!("translate({}) rotate({heading:.1})", at(d))) fill=(colour) {}
        text x=(format!("{:.1}", middle.0)) y=(format!("{baseline:.1}")) fill=(colour) { (label) }
    }
}

/// A probability as the simplest fraction that matches it to rounding, or else as a decimal.
fn fraction(probability: f64) -> String {
    let numerator = |denominator: u32| probability * f64::from(denominator);
    match (1..=200).find(|&d| (numerator(d) - numerator(d).round()).abs() < 1e-12) {
        Some(1) => format!("{probability:.0}"),
        Some(denominator) => format!("{:.0}/{denominator}", numerator(denominator)),
        None => format!("{probability:.3}"),
    }
}
