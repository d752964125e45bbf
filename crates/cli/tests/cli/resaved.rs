//! A file as people really save it gives the same answer as the clean one.

use crate::{draws, json, sample};

/// Each kind of input: the command, and a clean file.
pub(crate) fn clean_files() -> Vec<(&'static str, String)> {
    vec![
        ("chain - --target 4", sample("prices.csv")),
        ("chain - --target rain --exact", sample("weather.csv")),
        ("chain - --steps 3", sample("weather-moves.csv")),
        ("chain -", "0.75,0.25\n0.5,0.5\n".into()),
        ("fit - --column rating --by loan", sample("loans.csv")),
        (
            "ruin --claims - --rate 1 --loading 0.2 --surplus 0",
            sample("claims.csv"),
        ),
        ("draws -", draws::one_table()),
        (
            "draws -",
            draws::stan_file(&[0.5, 1.125, 0.25, 0.75, 2.5, 0.125, 1.5, 3.0]),
        ),
    ]
}

fn resaved(clean: &str) -> Vec<Vec<u8>> {
    let each_row = |change: &dyn Fn(&str) -> String| {
        let row = |row: &str| if row.starts_with('#') { row.into() } else { change(row) } + "\n";
        clean.lines().map(row).collect::<String>()
    };
    let texts = [
        clean.replace(',', ";"),
        clean.replace(',', ";").replace('.', ","),
        clean.replace(',', "\t"),
        clean.replace(',', "\t").replace('.', ","),
        clean.replace(',', "   "),
        clean.replace(',', " , "),
        clean.replace(',', ",\t"),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\n\n,,\n"),
        clean.replace('\n', "\r"),
        clean.trim_end().into(),
        format!("\u{FEFF}{clean}"),
        format!("Figures for 2024\n\n{clean}"),
        format!(
            "Our figures, revised\n{}",
            clean.replace(',', ";").replace('.', ",")
        ),
        each_row(&|row| format!(",{row},,")),
        each_row(&|row| format!("\"{}\"", row.replace(',', "\",\"").replace('.', ","))),
    ];
    let utf16 = format!("\u{FEFF}{clean}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    texts
        .map(String::into_bytes)
        .into_iter()
        .chain([utf16])
        .collect()
}

#[test]
fn resaved_files_give_the_same_answers() {
    for (command, clean) in clean_files() {
        let expected = json(command, &clean);
        for file in resaved(&clean) {
            assert_eq!(
                json(command, &file),
                expected,
                "{:.300}",
                String::from_utf8_lossy(&file)
            );
        }
    }
}
