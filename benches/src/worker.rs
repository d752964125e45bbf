//! Peers that run as processes of their own, installed under `target/peers/`.
//!
//! A worker reads one size a line. It answers each with one line of numbers: the seconds
//! taken, then each figure's value and standard error.

use std::env::consts::EXE_SUFFIX;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use crate::{Answer, Figure, Result};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Program {
    /// With the packages that its script imports, besides the peer and NumPy.
    Python(&'static [&'static str]),
    Rust,
}

impl Program {
    /// Installs the peer if need be, and returns the command that starts its worker.
    pub(crate) fn install(self, workload: &str, peer: &str) -> Result<Command> {
        let benches = Path::new(env!("CARGO_MANIFEST_DIR"));
        let sources = benches.join("peers");
        let installed = benches.join("../target/peers");
        match self {
            Self::Python(helpers) => {
                let sources = sources.join("python");
                let python = virtual_environment(&installed.join("venv"))?;
                // One peer at a time, so that one without a wheel leaves the others running.
                finish(
                    Command::new(&python)
                        .args(["-m", "pip", "install", "--disable-pip-version-check"])
                        .args([peer, "numpy"])
                        .args(helpers)
                        .arg("--constraint")
                        .arg(sources.join("requirements.txt")),
                )?;
                let mut worker = Command::new(python);
                worker
                    .arg(sources.join("worker.py"))
                    .arg(format!("{workload}_{peer}").replace('-', "_"))
                    // Both would hold NumPy to slower kernels than it picks for itself.
                    .env_remove("OPENBLAS_CORETYPE")
                    .env_remove("OPENBLAS_L2_SIZE");
                Ok(worker)
            }
            Self::Rust => {
                finish(
                    Command::new(env!("CARGO"))
                        .args(["build", "--release", "--locked", "--target-dir"])
                        .arg(&installed)
                        .current_dir(sources.join(peer)),
                )?;
                let binary = format!("release/{peer}-peer{EXE_SUFFIX}");
                Ok(Command::new(installed.join(binary)))
            }
        }
    }
}

/// Returns the environment's interpreter, after creating the environment if it has no pip.
fn virtual_environment(root: &Path) -> Result<PathBuf> {
    let (system, scripts) = if cfg!(windows) {
        ("python", root.join("Scripts"))
    } else {
        ("python3", root.join("bin"))
    };
    if !scripts.join(format!("pip{EXE_SUFFIX}")).exists() {
        finish(Command::new(system).args(["-m", "venv"]).arg(root))?;
    }
    Ok(scripts.join("python"))
}

/// Runs a command silently. If it fails, the error is its last word.
pub(crate) fn finish(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    let output = command
        .output()
        .map_err(|error| format!("cannot run {program}: {error}"))?;
    if output.status.success() {
        return Ok(());
    }
    let message = String::from_utf8_lossy(&output.stderr);
    Err(match message.trim().lines().last() {
        Some(line) => line.into(),
        None => format!("{program} ended with {}", output.status).into(),
    })
}

/// A running peer. It lives through all rounds, so imports and compilation are paid once.
pub(crate) struct Worker {
    child: Child,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
}

impl Worker {
    pub(crate) fn start(mut command: Command) -> Result<Self> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn()?;
        Ok(Self {
            requests: child.stdin.take().expect("stdin is piped"),
            replies: BufReader::new(child.stdout.take().expect("stdout is piped")),
            child,
        })
    }

    pub(crate) fn run(&mut self, size: usize) -> Result<(f64, Answer)> {
        writeln!(self.requests, "{size}")?;
        let mut reply = String::new();
        self.replies.read_line(&mut reply)?;
        let numbers = reply.split_whitespace().map(|word| Ok(word.parse()?));
        let numbers = numbers.collect::<Result<Vec<f64>>>()?;
        let (seconds, figures) = numbers
            .split_first()
            .ok_or("the peer stopped without an answer")?;
        let (figures, _) = figures.as_chunks();
        let answer = figures.iter().map(|&[v, e]| Figure::new(v, e)).collect();
        Ok((*seconds, answer))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // Either fails only if the worker has gone already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
