//! One sheet of an Excel workbook.

use std::io::Cursor;

use anyhow::{Result, ensure};
use calamine::{Data, Reader, SheetVisible, Xlsx};

use super::sheet::MOST_BYTES;
use super::{Sheet, name};
use crate::output::quoted;

/// An .xlsx file is a ZIP archive.
pub(super) fn is_workbook(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04")
}

pub(super) fn read(sheet: &mut Sheet, bytes: &[u8]) -> Result<()> {
    let mut book = Xlsx::new(Cursor::new(bytes))
        .map_err(|error| anyhow::anyhow!("this is no .xlsx workbook ({error})"))?;
    let names = book.sheet_names();
    ensure!(!names.is_empty(), "the workbook has no sheet");
    let is_shown = |it: &calamine::Sheet| it.visible == SheetVisible::Visible;
    let chosen = match &sheet.format.sheet {
        Some(wanted) => name::find(&names, wanted, "sheet")?,
        None => book
            .sheets_metadata()
            .iter()
            .position(is_shown)
            .unwrap_or(0),
    };
    if names.len() > 1 {
        sheet.name += &format!(", sheet {}", quoted(&names[chosen]));
        if sheet.format.sheet.is_none() {
            sheet.note(format!(
                "this is the first of {} sheets; --sheet chooses another",
                names.len()
            ));
        }
    }

    // Cells are taken as they come, since one stray cell far away would make a full grid huge.
    let mut cells = book.worksheet_cells_reader(&names[chosen])?;
    let (mut line, mut row) = (0, Vec::<String>::new());
    loop {
        let cell = cells.next_cell()?;
        let position = cell.as_ref().map(|cell| cell.get_position());
        if position.is_none_or(|(index, _)| index + 1 != line) && !row.is_empty() {
            let span = sheet.copy(line, row.drain(..));
            sheet.spans.push(span);
            ensure!(
                sheet.size() <= MOST_BYTES,
                "the sheet is over the limit of 2 GB"
            );
        }
        let Some((cell, (index, column))) = cell.zip(position) else {
            return Ok(());
        };
        let text = spelled(cell.get_value().clone().into());
        line = index + 1;
        if !text.trim().is_empty() && !sheet.format.skips(line) {
            row.resize(row.len().max(column as usize + 1), String::new());
            row[column as usize] = text;
        }
    }
}

/// A cell as text that can be read only one way.
fn spelled(value: Data) -> String {
    match value {
        Data::DateTime(time) if time.is_datetime() => {
            let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
            let clock = format!("{hour:02}:{minute:02}:{second:02}");
            match time.as_f64() {
                ..1.0 => clock,
                _ if clock == "00:00:00" => format!("{year}-{month:02}-{day:02}"),
                _ => format!("{year}-{month:02}-{day:02} {clock}"),
            }
        }
        Data::Float(number) if super::number::is_ambiguous(&number.to_string()) => {
            format!("{number}e0")
        }
        value => value.to_string(),
    }
}
