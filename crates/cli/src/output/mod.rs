//! Everything that leaves the program: answers, notes, errors, progress and files.

pub(crate) mod json;
mod text;

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::process::ExitCode;
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Context, Result};
use atomic_write_file::AtomicWriteFile;
use indicatif::{ProgressBar, ProgressStyle};
pub(crate) use text::{aligned, counted, listed, printable, quoted, rounded};

/// Drawn on standard error, and only if that is a terminal.
static PROGRESS: LazyLock<ProgressBar> = LazyLock::new(|| {
    let style = ProgressStyle::with_template("{spinner} {msg} ({elapsed})");
    ProgressBar::new_spinner().with_style(style.expect("the template is valid"))
});

/// Shows what the program is busy with.
pub(crate) fn progress(message: impl Display) {
    if !PROGRESS.is_hidden() {
        if PROGRESS.message().is_empty() {
            PROGRESS.enable_steady_tick(Duration::from_millis(100));
        }
        PROGRESS.set_message(printable(&message.to_string()));
    }
}

/// Tells the user of something that was assumed or changed.
pub(crate) fn note(message: impl Display) {
    PROGRESS.suspend(|| tell("note", message));
}

fn tell(kind: &str, message: impl Display) {
    // If standard error is closed, there is nobody to tell.
    let _ = writeln!(
        io::stderr(),
        "{kind}: {}",
        printable(&format!("{message:#}"))
    );
}

/// Prints the answer or the error. A reader that has stopped listening is no error.
pub(crate) fn finish(answer: Result<String>) -> ExitCode {
    PROGRESS.finish_and_clear();
    let printed = answer.and_then(|answer| match io::stdout().write_all(answer.as_bytes()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    });
    match printed {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            tell("error", error);
            ExitCode::FAILURE
        }
    }
}

/// Replaces a file in one step, so that a failure leaves the old one whole.
pub(crate) fn write_file(path: &Path, contents: &str) -> Result<()> {
    let write = || {
        let mut file = AtomicWriteFile::open(path)?;
        file.write_all(contents.as_bytes())?;
        file.commit()
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
