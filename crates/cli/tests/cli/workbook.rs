//! `book.xlsx` has the sheets "Claims", with a title and a total, and "Ratings", with month ends.

use serde_json::json;

use crate::{close, json, notes, refused};

const BOOK: &[u8] = include_bytes!("book.xlsx");

#[test]
fn typed_numbers_and_dates_are_read_from_the_chosen_sheet() {
    let ruin = "ruin --claims - --rate 1 --loading 0.1 --surplus 0";
    // As text, 1.125 would be ambiguous.
    close(&json(ruin, BOOK)["mean_claim"], 2.375, 1e-12);
    assert!(notes(ruin, BOOK).contains("sheet \"Claims\": this is the first of 2 sheets"));
    for sheet in ["ratings", "2"] {
        let answer = json(&format!("fit - --sheet {sheet}"), BOOK);
        assert_eq!(answer["counts"], json!([[1, 1], [0, 0]]));
    }
    refused(
        "fit - --sheet Loans",
        BOOK,
        "no sheet \"Loans\", only \"Claims\", \"Ratings\"",
    );
    refused("fit -", &BOOK[..900], "no .xlsx workbook");
}
