//! A file or standard input, read whole.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::line_at;
use crate::output::progress;

const MOST_BYTES: u64 = 2_000_000_000;

pub struct Source {
    name: String,
    bytes: Vec<u8>,
}

impl Source {
    /// Reads a file, or standard input if the path is `-`.
    pub fn read(path: &Path) -> Result<Self> {
        let (name, bytes) = if path == "-" {
            ("standard input".into(), read_limited(io::stdin(), 0))
        } else {
            (path.display().to_string(), read_file(path))
        };
        let bytes = bytes.with_context(|| format!("cannot read {name}"))?;
        progress(format_args!("reading {name}"));
        Ok(Self { name, bytes })
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn text(&self) -> Result<Cow<'_, str>> {
        let (text, _, malformed) = encoding_rs::UTF_8.decode(&self.bytes);
        if malformed || text.contains('\0') {
            let line = line_at(&text, text.find(['\0', '\u{FFFD}']).unwrap_or(0));
            bail!(
                "{}, line {line}: this is not UTF-8 text; save the file as \"CSV UTF-8\"",
                self.name
            );
        }
        // `csv` ends a row at a lone carriage return, but not a comment.
        Ok(if text.contains('\n') {
            text
        } else {
            text.replace('\r', "\n").into()
        })
    }
}

fn read_file(path: &Path) -> Result<Vec<u8>> {
    let file = File::open(path)?;
    read_limited(&file, file.metadata()?.len())
}

fn read_limited(input: impl Read, expected: u64) -> Result<Vec<u8>> {
    let too_large = format!("it is over the limit of {} GB", MOST_BYTES / 1_000_000_000);
    ensure!(expected <= MOST_BYTES, too_large);
    let mut bytes = Vec::with_capacity(expected as usize);
    let length = input.take(MOST_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(length as u64 <= MOST_BYTES, too_large);
    Ok(bytes)
}
