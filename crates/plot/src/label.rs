//! Text: how wide it is, and how numbers are written.

use svg::node::element::Text;
use unicode_width::UnicodeWidthChar;

pub(crate) const SIZE: f64 = 12.0;
pub(crate) const INK: &str = "#333";

/// The width in pixels at the usual size. The viewer's font is unknown, so it errs on the wide side.
pub(crate) fn width(text: &str) -> f64 {
    text.chars().map(char_width).sum()
}

fn char_width(c: char) -> f64 {
    SIZE * match c {
        ' ' | '.' | ',' | ':' | ';' | '\'' | '(' | ')' | '[' | ']' | '/' | '-' => 0.34,
        'i' | 'j' | 'l' | 'f' | 't' | 'r' | 'I' => 0.34,
        'm' | 'w' | 'M' | 'W' | '%' | '@' => 1.0,
        'A'..='Z' | '&' => 0.76,
        _ if c.is_ascii() => 0.59,
        _ => [0.0, 0.7, 1.05][c.width().unwrap_or(1).min(2)],
    }
}

/// As much of `text` as fits in `room` pixels.
pub(crate) fn shortened(text: &str, room: f64) -> String {
    if width(text) <= room {
        return text.to_owned();
    }
    let mut used = SIZE;
    let fits = |&c: &char| {
        used += char_width(c);
        used <= room
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

/// Text whose start, middle or end (the `anchor`) is at x, and whose mid-height is at y.
pub(crate) fn text(content: &str, (x, y): (f64, f64), anchor: &str) -> Text {
    let is_invalid_xml = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    Text::new(content.replace(is_invalid_xml, "\u{fffd}"))
        .set("x", x.round())
        .set("y", (y + 0.35 * SIZE).round())
        .set("text-anchor", anchor)
}

/// A number to three significant digits, without needless zeros.
pub(crate) fn number(value: f64) -> String {
    let rounded: f64 = format!("{value:.2e}").parse().unwrap_or(value);
    let plain = rounded == 0.0 || (1e-4..1e6).contains(&rounded.abs());
    let text = if plain {
        format!("{rounded}")
    } else {
        format!("{rounded:e}")
    };
    text.replace('-', "−")
}

pub(crate) fn power_of_ten(exponent: i32) -> String {
    const RAISED: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
    let raise = |c: char| c.to_digit(10).map_or('⁻', |digit| RAISED[digit as usize]);
    "10".chars()
        .chain(exponent.to_string().chars().map(raise))
        .collect()
}
