use serde_json::Value;

use crate::{close, json, refused, text};

/// Four chains of 100 draws from the minimal standard generator.
fn uniform_chains() -> Vec<Vec<f64>> {
    let mut state = 1_u64;
    let mut next = || {
        state = state * 48271 % 2147483647;
        state as f64 / 2147483647.0
    };
    (0..4).map(|_| (0..100).map(|_| next()).collect()).collect()
}

/// The chains in one table, interleaved.
pub fn one_table() -> String {
    let chains = uniform_chains();
    let rows = (0..400).map(|i| format!("{},{},{},7\n", i % 4 + 1, i / 4, chains[i % 4][i / 4]));
    "chain,draw,u,fixed\n".to_string() + &rows.collect::<String>()
}

/// A chain as CmdStan writes it, after three saved warm-up rows.
pub fn stan_file(draws: &[f64]) -> String {
    let rows: String = draws.iter().map(|u| format!("-1,0.9,0,{u}\n")).collect();
    format!(
        "# stan_version_major = 2\n# method = sample (Default)\n#     num_warmup = 5\n\
         #     save_warmup = true\n#     thin = 2\nlp__,accept_stat__,divergent__,u\n\
         {}# Adaptation terminated\n# 0.5, 0.7\n{rows}# \n#  Elapsed Time: 0.01 seconds\n",
        "-9,0.1,1,50\n".repeat(3)
    )
}

/// The figures are those of R's `posterior`.
#[track_caller]
fn check_reference(parameter: &Value) {
    assert_eq!(parameter["name"], "u");
    close(&parameter["rhat"], 0.9984747856, 1e-9);
    close(&parameter["ess_bulk"], 395.6547416, 1e-9);
    close(&parameter["ess_tail"], 331.3103061, 1e-9);
    close(&parameter["mcse_mean"], 0.01430481375, 1e-9);
}

fn judge_files(write: impl Fn(usize, &[f64]) -> String) -> Value {
    let folder = tempfile::tempdir().unwrap();
    let mut arguments = String::from("draws");
    for (index, chain) in uniform_chains().iter().enumerate() {
        let path = folder.path().join(format!("{index}.csv"));
        std::fs::write(&path, write(index, chain)).unwrap();
        arguments += &format!(" {}", path.display());
    }
    json(&arguments, "")
}

#[test]
fn a_chain_column_gives_the_reference_and_a_constant_gives_a_reason() {
    let answer = json("draws -", one_table());
    check_reference(&answer["parameters"][0]);
    check_reference(&json("draws - --parameters U", one_table())["parameters"][0]);
    let fixed = &answer["parameters"][1];
    assert!(fixed["rhat"].is_null() && fixed["rhat_reason"].is_string());
    assert_eq!(
        json("draws - --burn-in 30", one_table())["draws_per_chain"],
        70
    );
}

#[test]
fn columns_of_separate_files_are_matched_by_name() {
    let answer = judge_files(|index, chain| {
        let row = |u| {
            if index == 2 {
                format!("1,{u}\n")
            } else {
                format!("{u},1\n")
            }
        };
        if index == 2 { "k,u\n" } else { "u,k\n" }.to_string()
            + &chain.iter().map(row).collect::<String>()
    });
    check_reference(&answer["parameters"][0]);
}

#[test]
fn stans_warm_up_and_sampler_columns_are_left_out() {
    for marker in ["# Adaptation terminated", "#"] {
        let answer =
            judge_files(|_, chain| stan_file(chain).replace("# Adaptation terminated", marker));
        check_reference(&answer["parameters"][1]);
        assert_eq!(answer["divergences"], 0);
    }
    let divergent = stan_file(&[0.1, 0.2]).replace("0.9,0,", "0.9,1,");
    assert!(text("draws -", divergent).contains("2 draws as divergent"));
    refused("draws -", stan_file(&[]), "no draws");
    refused(
        "draws -",
        stan_file(&[0.1]).replace("sample (Default)", "optimize"),
        "no Markov chain",
    );
}

#[test]
fn faults_are_named_with_their_place() {
    refused(
        "draws -",
        "a,b\n1,2\n3,nan\n",
        "line 3, column 2: \"nan\" is not finite",
    );
    refused("draws -", "a\n#DIV/0!\n3\n", "line 2, column 1");
    refused("draws -", "0,25\n-1,5\n", "add a header");
    refused("draws -", "a,b\nNA,2\n3,4\n", "line 2, column 1");
    refused("draws -", "a,b\n1,2\n3,4\n5", "line 4: expected 2 cells");
    refused(
        "draws -",
        "chain,a\n1,2\n1,3\n2,4",
        "chain 2 has 1 draw, but chain 1 has 2",
    );
    refused("draws -", "draw,a\n2,0.5\n1,0.7", "out of order");
    refused("draws -", "a;b\n1,234;2\n5,678;3", "--decimal");
    close(
        &json("draws - --decimal comma", "a;b\n1,234;2\n5,678;3")["parameters"][0]["mean"],
        3.456,
        1e-15,
    );
    close(
        &json("draws - --parameters a", "a.1,ab\n1,2\n3,nan\n")["parameters"][0]["mean"],
        2.0,
        0.0,
    );
}

#[test]
fn the_report_keeps_names_as_text_and_outlives_a_failed_run() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("report.html");
    let arguments = format!("draws - --report {}", path.display());
    text(&arguments, one_table().replace("fixed", "<script>"));
    let page = std::fs::read_to_string(&path).unwrap();
    assert!(page.contains("<svg") && page.contains("&lt;script&gt;") && !page.contains("<script"));

    refused(&arguments, "a\n1\nnan", "not finite");
    assert_eq!(std::fs::read_to_string(&path).unwrap(), page);

    let data = folder.path().join("chain.csv");
    std::fs::write(&data, "a\n1\n").unwrap();
    refused(
        &format!("draws - --report {}", data.display()),
        one_table(),
        "would replace",
    );
}
