//! Runs `reproduce` as a user does.

use std::path::Path;
use std::process::Command;

fn results(example: &str, seed: &str, threads: &str) -> String {
    let out = Path::new(env!("CARGO_TARGET_TMPDIR")).join("reproduce");
    let output = Command::new(env!("CARGO_BIN_EXE_xtask"))
        .args(["reproduce", example, "--seed", seed, "--threads", threads])
        .arg("--out")
        .arg(&out)
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    std::fs::read_to_string(out.join("results.json")).unwrap()
}

#[test]
fn results_follow_the_seed_and_not_the_threads() {
    let expected = results("rejection", "1", "1");
    assert!(expected.contains(r#""published": 0.323"#));
    assert_eq!(results("rejection.mean", "1", "2"), expected);
    assert_eq!(results("rejection", "1", "7"), expected);
    assert_ne!(results("rejection", "2", "2"), expected);
}
