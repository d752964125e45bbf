use serde_json::json;

use crate::{json, refused, run, stderr, text};

#[test]
fn interleaved_sequences_are_fitted_and_piped_into_chain() {
    let fit = "fit loans.csv --column rating --by loan";
    assert_eq!(
        json(fit, "")["counts"],
        json!([[2, 3, 0], [2, 1, 1], [0, 0, 0]])
    );
    for form in ["", " --list"] {
        let matrix = text(&format!("{fit} --never-left stay{form}"), "");
        let answer = json("chain - --target default --exact", matrix);
        assert_eq!(answer["hit_time"], json!(["9", "22/3", "0"]));
    }
}

#[test]
fn the_row_of_a_state_never_left_is_the_users_choice() {
    let answer = json("fit -", "a b a b c");
    assert_eq!(
        answer["matrix"],
        json!([[0., 1., 0.], [0.5, 0., 0.5], null])
    );
    assert!(answer["matrix_reason"].is_string());
    refused("fit -", "a b a b c", "never leave \"c\"");
    assert_eq!(
        json("fit - --never-left uniform", "a b a b c")["matrix"][2][0],
        1.0 / 3.0
    );
}

#[test]
fn every_layout_gives_the_same_counts() {
    for (options, table) in [
        ("", "a\nb\na\na\nb"),
        ("", "weather\na\nb\na\na\nb"),
        ("", "Our log\nState\na\nb\na\na\nb"),
        ("", "a,b,a,a,b"),
        ("", "1\n2\n1\n1\n2"),
        ("", "state\nGrade 1\nGrade 2\nGrade 1\nGrade 1\nGrade 2"),
        ("", "\"\",\"x\"\n1,a\n2,b\n3,a\n4,a\n5,b"),
        ("", "state\na\nb\na\nNA\na\na\nb"),
        ("", "state\na\nb\na\nnan\na\na\nb"),
        ("", "state\r\na\r\nb\r\na\r\n\"\"\r\na\r\na\r\nb"),
        ("", "0\na\nb\n\na\na\nb"),
        (" --rows", "a b a\na a b"),
        (" --rows", "a b\nb a\na a b"),
        (" --rows", "loan,2020,2021,2022\nL1,a,b,a\nL2,a,a,b"),
        (
            " --rows",
            "Ratings\nloan,2020,2021,2022\nL1,a,b,a\nL2,a,a,b",
        ),
        (" --rows", "L1,a,b\nL2,b,a\nL3,a,a,b"),
        (" --rows", ",0,1,2\n0,1,2,1\n1,1,1,2"),
        (" --rows --by id", "id,1,2,3\n1,1,2,1\n2,1,1,2"),
        (" --rows --by 1", "1,1,2,1\n2,1,1,2"),
        (" --column 2", "1,a\n2,b\n3,a\n4,a\n5,b"),
        (" --by id", "id;s\n1;a\n2;a\n1;b\n2;a\n1;a\n2;b"),
        (" --ignore-case", "a\nb\nA\na\nB"),
    ] {
        assert_eq!(
            json(&format!("fit -{options}"), table)["counts"],
            json!([[1, 2], [1, 0]]),
            "{table}"
        );
    }
}

#[test]
fn what_is_ambiguous_is_said() {
    refused("fit loans.csv", "", "Say --column");
    refused("fit loans.csv --column grade", "", "no column \"grade\"");
    refused("fit -", "new\ntrial\npaid\npaid", "--no-header");
    assert!(stderr(&run("fit -", "new\npaid\npaid")).contains("\"new\" is read as a header"));
    assert_eq!(
        json("fit - --no-header", "new\npaid\npaid")["states"],
        json!(["new", "paid"])
    );
    assert!(stderr(&run("fit -", "AA Aa AA")).contains("--ignore-case"));
    let many: String = (0..3000).map(|state| format!("{state}\n")).collect();
    refused("fit -", many, "limit of 2000");
}

#[test]
fn labels_are_no_formulas_and_survive_the_round_trip() {
    let labels = ["=1+1", "@x", "'=y", "-1", "a, \"b\"", "# c"];
    let cell = |label: &&str| format!("\"{}\"\n", label.replace('"', "\"\"").replace('\'', "''"));
    let matrix = text(
        "fit -",
        labels.iter().chain(&labels).map(cell).collect::<String>(),
    );
    assert!(matrix.starts_with(",'=1+1,'@x,''=y,-1,"), "{matrix}");
    assert_eq!(json("chain -", matrix)["states"], json!(labels));
}
