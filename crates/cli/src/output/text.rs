//! Numbers, labels and tables for a terminal.

use std::borrow::Borrow;
use std::fmt::Display;

use unicode_width::UnicodeWidthStr;

/// Six significant digits, less any trailing zeros.
pub(crate) fn rounded(value: f64) -> String {
    if value.fract() == 0.0 && value.abs() < 1e6 {
        return (value as i32).to_string();
    }
    let value: f64 = format!("{value:.5e}").parse().unwrap_or(value);
    if value == 0.0 || (1e-4..1e12).contains(&value.abs()) {
        value.to_string()
    } else {
        format!("{value:e}")
    }
}

/// Text from a file, with the characters that would drive a terminal made harmless.
pub(crate) fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{FFFD}")
}

/// A cell as a message shows it: in quotes, and cut short if it is long.
pub(crate) fn quoted(text: &str) -> String {
    match text.char_indices().nth(40) {
        Some((end, _)) => format!("\"{}…\"", &text[..end]),
        None => format!("\"{text}\""),
    }
}

/// "1 state", "2 states", "2 classes".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    let ending = match count {
        1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{count} {noun}{ending}")
}

/// The first few items, with commas between them.
pub(crate) fn listed(items: impl IntoIterator<Item: Display>) -> String {
    let mut items = items.into_iter();
    let shown: Vec<_> = items
        .by_ref()
        .take(12)
        .map(|item| item.to_string())
        .collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// Rows of cells in columns.
pub(crate) fn aligned(rows: &[impl Borrow<[String]>]) -> String {
    /// A longer cell pushes the rest of its own row along, and widens no other.
    const WIDEST: usize = 48;
    let mut widths = vec![0; rows.first().map_or(0, |row| row.borrow().len())];
    for row in rows {
        for (width, cell) in widths.iter_mut().zip(row.borrow()) {
            *width = cell.width().clamp(*width, WIDEST);
        }
    }
    let mut text = String::new();
    for row in rows {
        for (width, cell) in widths.iter().zip(row.borrow()) {
            text += &printable(cell);
            text.extend(std::iter::repeat_n(
                ' ',
                width.saturating_sub(cell.width()) + 2,
            ));
        }
        text.truncate(text.trim_end_matches(' ').len());
        text.push('\n');
    }
    text
}
