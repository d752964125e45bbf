//! What a block of samples or a row of chains reports.

use super::Flat;

/// A partial result that can absorb the one that follows it.
///
/// Counts and sums add; vectors and tuples merge entry by entry; [`Kept`] concatenates.
pub trait Tally: Flat + Clone + Send + Sync {
    /// Absorbs the tally of later samples.
    fn merge(&mut self, later: Self);

    /// Appends the words that a share of format 1 holds of it.
    fn write_format_1(&self, words: &mut Vec<u64>) {
        self.write(words);
    }

    /// Takes those words off the front, if they are there.
    fn read_format_1(words: &mut &[u64]) -> Option<Self> {
        Self::read(words)
    }
}

impl Tally for () {
    fn merge(&mut self, (): Self) {}
}

impl Tally for u64 {
    fn merge(&mut self, later: Self) {
        *self += later;
    }
}

impl Tally for f64 {
    fn merge(&mut self, later: Self) {
        *self += later;
    }
}

/// The shorter vector counts as having nothing in its missing entries.
impl<T: Tally> Tally for Vec<T> {
    fn merge(&mut self, later: Self) {
        let mut later = later.into_iter();
        for (entry, later) in self.iter_mut().zip(&mut later) {
            entry.merge(later);
        }
        self.extend(later);
    }
}

impl<A: Tally, B: Tally> Tally for (A, B) {
    fn merge(&mut self, later: Self) {
        self.0.merge(later.0);
        self.1.merge(later.1);
    }
}

/// Values that are kept in order, not summed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Kept<T = f64>(pub Vec<T>);

impl<T: Flat> Flat for Kept<T> {
    fn write(&self, words: &mut Vec<u64>) {
        self.0.write(words);
    }

    fn read(words: &mut &[u64]) -> Option<Self> {
        Vec::read(words).map(Self)
    }
}

impl<T: Flat + Clone + Send + Sync> Tally for Kept<T> {
    fn merge(&mut self, mut later: Self) {
        self.0.append(&mut later.0);
    }
}

/// A whole tally whose second part is not in shares of format 1, and reads as its default there.
#[derive(Clone, Debug, PartialEq)]
pub struct Extended<A, B>(pub A, pub B);

impl<A: Flat, B: Flat> Flat for Extended<A, B> {
    fn write(&self, words: &mut Vec<u64>) {
        self.0.write(words);
        self.1.write(words);
    }

    fn read(words: &mut &[u64]) -> Option<Self> {
        Some(Self(A::read(words)?, B::read(words)?))
    }
}

impl<A: Tally, B: Tally + Default> Tally for Extended<A, B> {
    fn merge(&mut self, later: Self) {
        self.0.merge(later.0);
        self.1.merge(later.1);
    }

    fn write_format_1(&self, words: &mut Vec<u64>) {
        self.0.write(words);
    }

    fn read_format_1(words: &mut &[u64]) -> Option<Self> {
        Some(Self(A::read(words)?, B::default()))
    }
}
