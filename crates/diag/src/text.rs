//! Users' names, made safe to show.

/// A name without the control characters that would break a line, command a terminal or
/// make an SVG invalid.
pub(crate) fn printable(name: &str) -> String {
    name.replace(
        |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'),
        "\u{fffd}",
    )
}
