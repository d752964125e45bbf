//! The labels of states, and how they are matched and kept as text.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::HashMap;

/// Labels, numbered in order of first appearance.
#[derive(Default)]
pub struct Labels {
    list: Vec<String>,
    numbers: HashMap<String, usize>,
    /// By lower-case spelling; `None` where two labels share one, as `AA` and `Aa` do.
    caseless: OnceCell<HashMap<String, Option<usize>>>,
}

impl Labels {
    /// The label's number, which is the next free one if the label is new.
    pub fn add(&mut self, label: &str) -> usize {
        self.numbers.get(label).copied().unwrap_or_else(|| {
            self.caseless.take();
            self.numbers.insert(label.into(), self.list.len());
            self.list.push(label.into());
            self.list.len() - 1
        })
    }

    /// The number of this label or, failing that, of the only one that differs just in letter case.
    pub fn find(&self, label: &str) -> Option<usize> {
        let exact = self.numbers.get(label).copied();
        exact.or_else(|| *self.caseless().get(&label.to_lowercase())?)
    }

    /// Two labels that differ only in letter case.
    pub fn case_twins(&self) -> Option<[&str; 2]> {
        let is_twin = |label: &&String| self.caseless()[&label.to_lowercase()].is_none();
        let first = self.list.iter().find(is_twin)?;
        let same =
            |label: &&String| *label != first && label.to_lowercase() == first.to_lowercase();
        Some([first, self.list.iter().find(same)?])
    }

    fn caseless(&self) -> &HashMap<String, Option<usize>> {
        self.caseless.get_or_init(|| {
            let mut numbers = HashMap::new();
            for (number, label) in self.list.iter().enumerate() {
                let entry = numbers.entry(label.to_lowercase());
                entry
                    .and_modify(|shared| *shared = None)
                    .or_insert(Some(number));
            }
            numbers
        })
    }

    /// Puts labels that are all whole numbers in ascending order. Returns each label's new number.
    pub fn sort_if_numbers(&mut self) -> Vec<usize> {
        let old = self.list.clone();
        if old.iter().all(|label| label.parse::<i64>().is_ok()) {
            self.list
                .sort_by_cached_key(|label| label.parse::<i64>().ok());
            self.caseless.take();
            for (number, label) in self.list.iter().enumerate() {
                self.numbers.entry(label.clone()).insert_entry(number);
            }
        }
        old.iter().map(|label| self.numbers[label]).collect()
    }

    pub fn as_slice(&self) -> &[String] {
        &self.list
    }

    pub fn len(&self) -> usize {
        self.list.len()
    }
}

impl<S: AsRef<str>> FromIterator<S> for Labels {
    fn from_iter<I: IntoIterator<Item = S>>(labels: I) -> Self {
        let mut all = Self::default();
        for label in labels {
            all.add(label.as_ref());
        }
        all
    }
}

/// A label as a CSV cell. An apostrophe stops a spreadsheet from running it as a formula.
pub fn to_cell(label: &str) -> Cow<'_, str> {
    if is_formula(label) {
        format!("'{label}").into()
    } else {
        label.into()
    }
}

/// The inverse of [`to_cell`].
pub fn from_cell(cell: &str) -> &str {
    cell.strip_prefix('\'')
        .filter(|rest| is_formula(rest))
        .unwrap_or(cell)
}

fn is_formula(label: &str) -> bool {
    let bare = label.trim_start_matches('\'');
    bare.starts_with(['=', '+', '-', '@']) && bare.parse::<i64>().is_err()
}
