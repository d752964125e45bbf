//! The size of claims: a named law such as `gamma:shape=2,rate=2`, or a file of amounts.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use stochproc::Amount;
use stochproc::law::{Dirac, Exp, Gamma, LogNormal, Lomax, Observed, Pareto, Uniform, Weibull};

use super::totals::{Totals, is_labelled_total};
use crate::output::{listed, note, quoted};
use crate::table::{
    Columns, Format, Row, Source, Table, find_name, looks_like_money, looks_numeric,
};

/// One way to write a law: its name, its parameters' names, and its maker.
type Form = (
    &'static str,
    &'static [&'static str],
    fn(&[f64]) -> Result<Amount>,
);

const FORMS: [Form; 10] = [
    ("exp", &["rate"], |p| Ok(Amount::new(Exp::new(p[0])?)?)),
    ("exp", &["mean"], |p| {
        Ok(Amount::new(Exp::new(p[0].recip())?)?)
    }),
    ("gamma", &["shape", "rate"], |p| {
        Ok(Amount::new(Gamma::new(p[0], p[1])?)?)
    }),
    ("gamma", &["shape", "scale"], |p| {
        Ok(Amount::new(Gamma::new(p[0], p[1].recip())?)?)
    }),
    ("lognormal", &["mu", "sigma"], |p| {
        Ok(Amount::new(LogNormal::new(p[0], p[1])?)?)
    }),
    ("weibull", &["shape", "scale"], |p| {
        Ok(Amount::new(Weibull::new(p[0], p[1])?)?)
    }),
    ("lomax", &["shape", "scale"], |p| {
        Ok(Amount::new(Lomax::new(p[0], p[1])?)?)
    }),
    ("pareto", &["shape", "scale"], |p| {
        Ok(Amount::new(Pareto::new(p[1], p[0])?)?)
    }),
    ("uniform", &["min", "max"], |p| {
        Ok(Amount::new(Uniform::new(p[0], p[1])?)?)
    }),
    ("constant", &["value"], |p| {
        Ok(Amount::new(Dirac::new(p[0])?)?)
    }),
];

const AMOUNT_COLUMNS: &[&str] = &[
    "amount",
    "amounts",
    "claim amount",
    "claim_amount",
    "loss",
    "losses",
    "severity",
];

/// Columns of numbers that are no amounts.
const OTHER_COLUMNS: &[&str] = &["id", "year", "date"];

/// Reads a law or, if `claims` is not written as one, a file.
pub fn read(claims: &str, column: Option<&str>, format: Format) -> Result<Amount> {
    let path = Path::new(claims);
    let (name, parameters) = claims.split_once(':').unwrap_or((claims, ""));
    let name = name.trim().to_lowercase().replace("exponential", "exp");
    let is_law = parameters.contains('=') || FORMS.iter().any(|form| form.0 == name);
    if is_law && !path.exists() {
        return parse_law(&name, parameters).with_context(|| format!("--claims {claims}"));
    }
    let source = Source::read(path)?;
    let table = Table::new(&source, format, Columns::OneOrMore)?;
    let amounts = Observed::new(read_amounts(&table, column)?)
        .map_err(Into::into)
        .and_then(Amount::new);
    amounts.map_err(|error| table.error(error))
}

fn parse_law(name: &str, parameters: &str) -> Result<Amount> {
    let is_known = FORMS.iter().any(|form| form.0 == name);
    let forms = || FORMS.iter().filter(|form| form.0 == name || !is_known);
    let usage = || {
        let written = forms().map(|(name, keys, _)| format!("{name}:{}=..", keys.join("=..,")));
        anyhow!("write {}", written.collect::<Vec<_>>().join(" or "))
    };
    let mut given = Vec::new();
    for pair in parameters.split(',') {
        let (key, value) = pair
            .split_once('=')
            .filter(|_| is_known)
            .ok_or_else(usage)?;
        given.push((key.trim().to_lowercase(), super::argument::number(value)?));
    }
    let value_of = |key: &&str| {
        given
            .iter()
            .find(|(name, _)| name == key)
            .map(|&(_, value)| value)
    };
    for (_, keys, make) in forms().filter(|form| form.1.len() == given.len()) {
        if let Some(values) = keys.iter().map(value_of).collect::<Option<Vec<_>>>() {
            return make(&values);
        }
    }
    bail!(usage())
}

fn read_amounts(table: &Table, column: Option<&str>) -> Result<Vec<f64>> {
    let (names, mut rows) = table.named_columns();
    let top: Vec<Row> = rows.by_ref().take(20).collect();
    let first = top
        .first()
        .ok_or_else(|| table.error("there are no claims below the header"))?;
    let column = find_column(table, &names, &top, column)?;
    let is_zero = |row: &Row| row.cell(0) == "0";
    if names == ["column 1"] && is_zero(first) && table.rows().filter(is_zero).count() == 1 {
        let message = "this 0 may be a claim or pandas' header; head the column \"amount\"";
        return Err(table.row_error(first, message));
    }

    let mut rows = top.into_iter().chain(rows).peekable();
    let (mut amounts, mut totals) = (Vec::new(), Totals::default());
    while let Some(row) = rows.next() {
        if rows.peek().is_none() && !looks_numeric(row.cell(column)) && is_labelled_total(&row) {
            note(table.at(&row, "skipped, as a total"));
            break;
        }
        table.check_width(&row, names.len())?;
        let amount = table.number(&row, column)?;
        ensure!(
            amount >= 0.0,
            table.cell_error(&row, column, format!("the claim {amount} is negative"))
        );
        if totals.is_claim(table, &row, amount) {
            amounts.push(amount);
        }
    }
    totals.finish()?;
    Ok(amounts)
}

/// The column that is asked for, or is named as amounts, or is the only one with numbers.
fn find_column(
    table: &Table,
    names: &[String],
    top: &[Row],
    wanted: Option<&str>,
) -> Result<usize> {
    let find = |wanted: &[&str]| find_name(names.iter().map(String::as_str), wanted);
    let known = || listed(names.iter().map(|name| quoted(name)));
    if let Some(wanted) = wanted {
        let column = find(&[wanted]).or_else(|| top[0].position(wanted));
        return column.ok_or_else(|| {
            table.error(format!(
                "there is no column {}, only {}",
                quoted(wanted),
                known()
            ))
        });
    }
    let may_hold_amounts = |&column: &usize| {
        let name = names[column].to_lowercase();
        let has_numbers = top.iter().any(|row| looks_like_money(row.cell(column)));
        names.len() == 1 || has_numbers && !name.is_empty() && !OTHER_COLUMNS.contains(&&*name)
    };
    let numeric: Vec<_> = (0..names.len()).filter(may_hold_amounts).collect();
    match (find(AMOUNT_COLUMNS), &numeric[..]) {
        (Some(column), _) => Ok(column),
        (None, &[column]) => {
            if names.len() > 1 {
                note(table.error(format_args!("the amounts are read from {}", quoted(&names[column]))));
            }
            Ok(column)
        }
        _ => Err(table.error(format!(
            "which of {} holds the amounts? Say --column, or --separator none if the commas are within numbers",
            known()
        ))),
    }
}
