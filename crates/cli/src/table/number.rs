//! Numbers as people write them: `0,25`, `1,234.50`, `1 234,50 €`, `−3`.

const CURRENCIES: [char; 5] = ['$', '€', '£', '¥', '₹'];
/// What groups thousands and never marks decimals.
const GAPS: [char; 5] = [' ', '\u{A0}', '\u{202F}', '\'', '’'];

/// A decimal mark.
#[derive(Clone, Copy, PartialEq, Debug, clap::ValueEnum)]
pub enum Mark {
    Point,
    Comma,
}

#[derive(Debug, PartialEq)]
pub(super) enum Fault {
    NotANumber,
    Ambiguous,
}

impl std::fmt::Display for Fault {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::NotANumber => "is not a number",
            Self::Ambiguous => {
                "may have decimals or thousands; say --decimal point or --decimal comma"
            }
        })
    }
}

/// Respells a number as Rust writes it. The file's `mark` is asked for only if the number could
/// be read both ways.
pub(super) fn respell(text: &str, mark: impl FnOnce() -> Option<Mark>) -> Result<String, Fault> {
    match (read(text, Mark::Point), read(text, Mark::Comma)) {
        (Some(point), Some(comma)) if point != comma => match mark().ok_or(Fault::Ambiguous)? {
            Mark::Point => Ok(point),
            Mark::Comma => Ok(comma),
        },
        (point, comma) => point.or(comma).ok_or(Fault::NotANumber),
    }
}

/// The mark of a number that can be read only one way.
pub(super) fn shown_mark(cell: &str) -> Option<Mark> {
    let cell = cell.trim_end_matches('%');
    match (read(cell, Mark::Point), read(cell, Mark::Comma)) {
        (Some(_), None) => Some(Mark::Point),
        (None, Some(_)) => Some(Mark::Comma),
        _ => None,
    }
}

/// A quick test for numbers like 1.234, which Rust reads but which may be thousands.
#[inline]
pub(super) fn is_ambiguous(cell: &str) -> bool {
    matches!(cell.as_bytes(), [first, .., b'.', _, _, _] if *first != b'0')
}

/// A quick test for digits around at most one point, which need no respelling.
pub(super) fn is_plain(text: &str) -> bool {
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let (whole, decimals) = text.split_once('.').unwrap_or((text, "0"));
    is_digits(whole) && is_digits(decimals) && !is_ambiguous(text)
}

/// Whether the cell is a number with a comma in it.
pub(super) fn has_comma(cell: &str) -> bool {
    cell.contains(',') && respell(cell.trim_end_matches('%'), || Some(Mark::Comma)).is_ok()
}

/// Whether the cell is meant as a number. A mistyped one (`12O0`) counts, so that it is reported
/// and not passed over as a heading.
pub fn looks_numeric(cell: &str) -> bool {
    let count = |test: fn(char) -> bool| cell.chars().filter(|&c| test(c)).count();
    let (digits, letters) = (count(char::is_numeric), count(char::is_alphabetic));
    let starts_well = !cell.starts_with(char::is_alphabetic);
    let stands_for_one = [
        "nan", "inf", "-inf", "na", "n/a", "#n/a", "#div/0!", "#value!", "#ref!", "#num!",
    ];
    digits > letters && starts_well
        || stands_for_one
            .iter()
            .any(|word| cell.eq_ignore_ascii_case(word))
}

/// Whether the cell is meant as a number, perhaps after a currency's code, as in `R$ 1200`.
pub fn looks_like_money(cell: &str) -> bool {
    let after_code = |(code, rest): (&str, &str)| code.len() <= 3 && looks_numeric(rest.trim());
    looks_numeric(cell) || cell.split_once(is_padding).is_some_and(after_code)
}

/// What a column's cells say of its numbers like 1.200.
#[derive(Clone, Copy, Default)]
pub(super) struct Hints {
    has_three_decimals: bool,
    has_whole: bool,
    has_money: bool,
}

impl Hints {
    pub fn add(&mut self, cell: &str) {
        let number = cell.trim_matches(is_padding);
        self.has_three_decimals |= is_ambiguous(number);
        self.has_money |= is_ambiguous(number) && number != cell;
        self.has_whole |= matches!(number.parse(), Ok(1..1000_u16));
    }

    /// Money seldom has three decimals, and neither has a column with none in other rows. Where
    /// commas part the columns, they are seldom the decimal mark.
    pub fn suggest_thousands(self, is_comma_separated: bool) -> bool {
        self.has_money || self.has_three_decimals && self.has_whole && !is_comma_separated
    }
}

/// Whether a character may stand beside a number without changing it.
fn is_padding(c: char) -> bool {
    c.is_whitespace() || CURRENCIES.contains(&c)
}

/// The number in Rust's spelling, if it is one when `mark` is the decimal mark.
fn read(text: &str, mark: Mark) -> Option<String> {
    let (decimal, grouping) = match mark {
        Mark::Point => ('.', ','),
        Mark::Comma => (',', '.'),
    };
    let text = text.trim_matches(is_padding);
    let (sign, text) = match text.strip_prefix(['-', '−']) {
        Some(rest) => ("-", rest.trim_start_matches(CURRENCIES)),
        None => ("", text.strip_prefix('+').unwrap_or(text)),
    };
    let (whole, rest) = text.split_at(text.find([decimal, 'e', 'E']).unwrap_or(text.len()));

    let mut plain = String::with_capacity(text.len() + 1) + sign;
    for (index, group) in whole
        .split(|c| c == grouping || GAPS.contains(&c))
        .enumerate()
    {
        let fits = match index {
            0 => group == whole || (1..=3).contains(&group.len()) && !group.starts_with('0'),
            _ => group.len() == 3,
        };
        if !fits || !group.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        plain += group;
    }
    if rest.contains(grouping) {
        return None;
    }
    plain.extend(rest.chars().map(|c| match c {
        '−' => '-',
        _ if c == decimal => '.',
        _ => c,
    }));
    plain.parse::<f64>().is_ok().then_some(plain)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_that_read_one_way_need_no_mark() {
        for (text, plain) in [
            ("0,125", "0.125"),
            (",5", ".5"),
            ("1,234.50", "1234.50"),
            ("1.234,50 €", "1234.50"),
            ("1\u{A0}234,5", "1234.5"),
            ("1'234'567", "1234567"),
            ("-$1,234,567", "-1234567"),
            ("−1,5E−03", "-1.5E-03"),
        ] {
            assert_eq!(respell(text, || None).as_deref(), Ok(plain));
        }
    }

    #[test]
    fn three_digits_after_one_mark_are_never_guessed() {
        assert_eq!(respell("1,234", || None), Err(Fault::Ambiguous));
        assert_eq!(respell("1,234", || Some(Mark::Point)).unwrap(), "1234");
        assert_eq!(respell("1,234", || Some(Mark::Comma)).unwrap(), "1.234");
    }

    #[test]
    fn near_misses_are_not_numbers() {
        for text in [
            "",
            "-",
            "1,2,3",
            "01.02.2024",
            "12 34",
            "1e",
            "nan",
            "inf",
            "--1",
            "12O0",
        ] {
            assert_eq!(respell(text, || None), Err(Fault::NotANumber), "{text}");
        }
    }
}
