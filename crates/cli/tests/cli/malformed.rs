//! Damaged files end in an answer or in a message, never in a panic or a hang.

use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use crate::{resaved, run, stderr};

const SCRAPS: [&str; 28] = [
    "",
    "",
    ",",
    ",,",
    ";",
    "\t",
    " ",
    "\n",
    "\r",
    "\"",
    "#",
    "\n# ",
    "-",
    "%",
    "/",
    "/0",
    ".",
    "e999",
    "e-999999",
    "e308",
    "NaN",
    "inf",
    "0",
    "99999999999999999999",
    "é",
    "\u{FEFF}",
    "chain",
    "\0",
];

fn damage(clean: &str, rng: &mut SmallRng) -> Vec<u8> {
    let mut bytes = clean.as_bytes()[..clean.len().min(600)].to_vec();
    for _ in 0..rng.random_range(1..=5) {
        let start = rng.random_range(0..=bytes.len());
        let length = [0, 1, 4, 30, 600][rng.random_range(0..5)];
        let end = (start + rng.random_range(0..=length)).min(bytes.len());
        bytes.splice(
            start..end,
            SCRAPS[rng.random_range(0..SCRAPS.len())].bytes(),
        );
    }
    bytes
}

/// `ERGODIC_DAMAGED_FILES` sets how many of each kind are tried.
#[test]
fn damaged_files_never_panic_or_hang() {
    let count = std::env::var("ERGODIC_DAMAGED_FILES").map_or(60, |count| count.parse().unwrap());
    let mut rng = SmallRng::seed_from_u64(1);
    let one_column = ("fit -", "weather\nsun\nrain\nsun\nsun\n".into());
    let wide = (
        "fit - --rows",
        "id,2020,2021,2022\nL1,a,b,a\nL2,b,a,b\nL3,a,a,b\n".into(),
    );
    let dated = (
        "fit - --by id",
        "id,date,state\n1,31/01/2020,a\n1,29/02/2020,b\n1,31/03/2020,a\n".into(),
    );
    let totals = (
        "ruin --claims - --rate 1 --loading 0.2 --surplus 0",
        "kind,loss,count\nA,5,1\nB,7,2\nTotal,12,3\n".into(),
    );
    for (command, clean) in resaved::clean_files()
        .into_iter()
        .chain([one_column, wide, dated, totals])
    {
        for _ in 0..count {
            let file = damage(&clean, &mut rng);
            let output = run(command, &file);
            let (message, file) = (stderr(&output), String::from_utf8_lossy(&file));
            let is_clean = match output.status.code() {
                Some(0) => {
                    let printed = String::from_utf8_lossy(&output.stdout).replace("being NaN", "");
                    file.contains("NaN") || !printed.contains("NaN")
                }
                code => code == Some(1) && message.contains("error: "),
            };
            assert!(
                is_clean,
                "{command}: {}\n{message}for {file:?}",
                output.status
            );
        }
    }
}
