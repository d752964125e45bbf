//! Draws: one plain CSV a chain, one CSV with a `chain` column, or Stan's CSV.

mod file;
mod stan;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use diag::Draws;
use diag::ndarray::Array3;
use file::DrawsFile;
use rayon::prelude::*;

use super::labels::Labels;
use crate::output::{counted, quoted};
use crate::table::{Columns, Format, Source, Table};

/// Reads the `wanted` parameters, or all if none is named. Also counts Stan's divergent draws.
pub fn read(paths: &[PathBuf], wanted: &[String], format: Format) -> Result<(Draws, usize)> {
    if let Some(twice) = (1..paths.len()).find(|&i| paths[..i].contains(&paths[i])) {
        bail!(
            "{} is given twice, and would count as two chains",
            paths[twice].display()
        );
    }
    let read_file = |path: &PathBuf| read_file(path, wanted, format);
    let files: Vec<_> = paths.par_iter().map(read_file).collect();
    // Collected in order, so that of several faults the same one is always named.
    let files = files.into_iter().collect::<Result<Vec<_>>>()?;

    let (first, names) = (files[0].name.clone(), files[0].parameters.clone());
    let divergences = files.iter().map(|file| file.divergences).sum();
    let (mut chains, mut chain_names) = (Vec::new(), Vec::<String>::new());
    let length = files[0].chains[0].1.len() / names.len();
    let short_names: Labels = files.iter().map(|file| short(&file.name)).collect();
    for file in files {
        let file_name = if short_names.len() == paths.len() {
            short(&file.name)
        } else {
            &file.name
        };
        let columns = match_columns(&file, &names, &first)?;
        for (label, chain) in file.chains {
            let name = match (label, paths.len()) {
                (None, _) => file_name.into(),
                (Some(label), 1) => label,
                (Some(label), _) => format!("{label} of {file_name}"),
            };
            let draws = chain.len() / names.len();
            ensure!(
                draws == length,
                "{}: chain {name} has {}, but chain {} has {length}",
                file.name,
                counted(draws, "draw"),
                chain_names[0]
            );
            chains.push((chain, columns.clone()));
            chain_names.push(name);
        }
    }
    let draws = Draws::new(by_parameter(chains, length, names.len())?)
        .and_then(|draws| draws.with_names(names)?.with_chain_names(chain_names));
    Ok((draws.context(first)?, divergences))
}

/// Joins chains, each given as its rows and the column of each parameter. In memory a parameter's
/// draws then lie side by side, as the diagnostics read them.
fn by_parameter(
    chains: Vec<(Vec<f64>, Vec<usize>)>,
    length: usize,
    width: usize,
) -> Result<Array3<f64>> {
    /// So many rows stay in the cache while their columns are picked out.
    const BLOCK: usize = 64;
    let shape = (chains.len(), width, length);
    let mut values = vec![0.0; chains.len() * width * length];
    let places = values.par_chunks_mut(width * length);
    places.zip(chains).for_each(|(place, (rows, columns))| {
        for (index, block) in rows.chunks(BLOCK * width).enumerate() {
            for (draws, &column) in place.chunks_mut(length).zip(&columns) {
                for (draw, row) in draws[index * BLOCK..].iter_mut().zip(block.chunks(width)) {
                    *draw = row[column];
                }
            }
        }
    });
    Ok(Array3::from_shape_vec(shape, values)?.permuted_axes([0, 2, 1]))
}

/// A path without its folders, which is how a chain is named unless two would then be alike.
fn short(path: &str) -> &str {
    path.rsplit(std::path::is_separator).next().unwrap_or(path)
}

fn read_file(path: &Path, wanted: &[String], format: Format) -> Result<DrawsFile> {
    let source = Source::read(path)?;
    file::read(&Table::new(&source, format, Columns::OneOrMore)?, wanted)
}

/// The column of `file` that holds each of the first file's parameters.
fn match_columns(file: &DrawsFile, names: &[String], first: &str) -> Result<Vec<usize>> {
    if file.parameters == names {
        return Ok((0..names.len()).collect());
    }
    let own: Labels = file.parameters.iter().collect();
    let find = |name: &String| {
        own.find(name).ok_or_else(|| {
            anyhow!(
                "{} has no column {}, which {first} has",
                file.name,
                quoted(name)
            )
        })
    };
    let columns = names.iter().map(find).collect::<Result<Vec<_>>>()?;
    let (found, expected) = (counted(file.parameters.len(), "parameter"), names.len());
    ensure!(
        file.parameters.len() == expected,
        "{} has {found}, but {first} has {expected}",
        file.name
    );
    Ok(columns)
}
