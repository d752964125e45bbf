//! Text with something between its columns.

use anyhow::{Result, ensure};
use csv::StringRecord;

use super::separator::{self, Separator};
use super::sheet::Span;
use super::{Holds, Row, Sheet};

/// The separator is judged from this many rows, or from a few long ones.
const SAMPLE_ROWS: usize = 100;
const SAMPLE_BYTES: usize = 100_000;

pub fn read(sheet: &mut Sheet, bytes: &[u8]) -> Result<()> {
    ensure!(
        sheet.format.sheet.is_none(),
        sheet.error("--sheet is for .xlsx workbooks")
    );
    let (mut text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n").into();
    }
    if malformed || text.contains('\0') {
        let above = &text[..text.find(['\0', '\u{FFFD}']).unwrap_or(0)];
        let message = "this is not UTF-8 text; save the file as \"CSV UTF-8\" or .xlsx";
        return Err(sheet.error_at(1 + above.matches('\n').count() as u32, message));
    }
    let sample = |separator| {
        let mut sample = Sheet::empty(&sheet.name, &sheet.format, sheet.holds);
        let is_enough = |it: &Sheet| {
            it.spans.len() == SAMPLE_ROWS || it.spans.len() > 5 && it.text.len() > SAMPLE_BYTES
        };
        // A fault is reported once the separator is known.
        let _ = split(&mut sample, &text, separator, is_enough);
        sample
    };
    let separator =
        (sheet.format.separator).unwrap_or_else(|| separator::find(sheet.holds, sample));
    sheet.separator = Some(separator);
    sheet.text.reserve(text.len());
    split(sheet, &text, separator, |_| false)?;
    promote_comment(sheet, separator);
    Ok(())
}

fn reader(text: &str, separator: Separator) -> csv::Reader<&[u8]> {
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).flexible(true);
    builder
        .delimiter(separator.byte())
        .from_reader(text.as_bytes())
}

fn store(sheet: &mut Sheet, line: u32, record: &StringRecord, separator: Separator) -> Span {
    let lengths = record.as_byte_record().iter().map(<[u8]>::len);
    let is_cell = |&length: &usize| length > 0 || separator != Separator::Space;
    sheet.store(line, record.as_slice(), lengths.filter(is_cell))
}

fn split(
    sheet: &mut Sheet,
    text: &str,
    separator: Separator,
    is_enough: fn(&Sheet) -> bool,
) -> Result<()> {
    let (mut reader, mut record) = (reader(text, separator), StringRecord::new());
    while !is_enough(sheet) {
        let start = reader.position().clone();
        if !reader.read_record(&mut record)? {
            break;
        }
        // `csv` starts a record before the blank lines above it.
        let whole = &text[start.byte() as usize..reader.position().byte() as usize];
        let raw = whole.trim_start_matches('\n');
        let line = (start.line() as usize + whole.len() - raw.len()) as u32;
        sheet.ends_in_row = false;
        if let Some(comment) = comment(raw, &record) {
            sheet.comments.push((line, comment.into()));
            continue;
        } else if sheet.format.skips(line) {
            continue;
        }
        let mut span = store(sheet, line, &record, separator);
        span.is_quoted = raw.starts_with('"');
        let row = Row { sheet, span };
        // `csv` takes all that follows an open quote for one last cell.
        if record[record.len() - 1].contains('\n') && raw.matches('"').count() % 2 == 1 {
            return Err(row.cell_error(row.len().max(1) - 1, "the quote is never closed"));
        }
        // This is how pandas writes a missing value in a table of one column.
        if row.extent() > 0 || separator == Separator::None && raw.trim_end() == "\"\"" {
            sheet.spans.push(span);
            sheet.ends_in_row = !raw.ends_with('\n');
        }
    }
    Ok(())
}

/// `# text` is a comment, but `#1` is a label and `#N/A` a fault, which must not vanish.
fn comment<'a>(raw: &'a str, record: &'a StringRecord) -> Option<&'a str> {
    // A spreadsheet saves a comment as a cell, perhaps in quotes, before empty ones.
    let is_cell = record.len() > 1 && record.as_slice().len() == record[0].len();
    let rest = if is_cell { &record[0] } else { raw }.strip_prefix('#')?;
    let is_comment = rest.is_empty() || rest.starts_with([' ', '\t', '\n', '#']);
    is_comment.then(|| rest.trim())
}

/// NumPy writes its header as a comment, just above the numbers.
fn promote_comment(sheet: &mut Sheet, separator: Separator) {
    let Some(&top) = sheet.spans.first() else {
        return;
    };
    let above = (sheet.comments.iter())
        .rfind(|(line, _)| line + 1 == top.line && !sheet.format.skips(*line));
    let header = above.and_then(|(_, text)| reader(text, separator).into_records().next()?.ok());
    if let Some(record) =
        header.filter(|_| sheet.holds == Holds::Numbers && !sheet.format.no_header)
    {
        let span = store(sheet, top.line - 1, &record, separator);
        let [header, top] = [span, top].map(|span| Row { sheet, span });
        if header.is_words() && header.extent() == top.extent() && !top.is_words() {
            sheet.spans.insert(0, span);
        }
    }
}
