//! Tallies as plain words, which is how they travel between machines.

/// A value that can be written as 64-bit words and read back with the same bits.
pub trait Flat: Sized {
    /// Appends its words.
    fn write(&self, words: &mut Vec<u64>);

    /// Takes its words off the front, if they are there.
    fn read(words: &mut &[u64]) -> Option<Self>;
}

/// Makes a struct [`Flat`], field by field.
macro_rules! flat_fields {
    ($Type:ident { $($field:ident),+ }) => {
        impl $crate::run::Flat for $Type {
            fn write(&self, words: &mut Vec<u64>) {
                $(self.$field.write(words);)+
            }

            fn read(words: &mut &[u64]) -> Option<Self> {
                Some(Self { $($field: $crate::run::Flat::read(words)?),+ })
            }
        }
    };
}
pub(crate) use flat_fields;

macro_rules! one_word {
    ($($Type:ty: $to_word:expr, $from_word:expr;)+) => {$(
        impl Flat for $Type {
            fn write(&self, words: &mut Vec<u64>) {
                words.push($to_word(*self));
            }

            fn read(words: &mut &[u64]) -> Option<Self> {
                $from_word(*words.split_off_first()?)
            }
        }
    )+};
}

one_word! {
    (): |()| 0, |_| Some(());
    u64: u64::from, Some;
    u32: u64::from, |word| u32::try_from(word).ok();
    usize: |size| size as u64, |word| usize::try_from(word).ok();
    f64: f64::to_bits, |word| Some(f64::from_bits(word));
}

impl<T: Flat> Flat for Vec<T> {
    fn write(&self, words: &mut Vec<u64>) {
        self.len().write(words);
        self.iter().for_each(|entry| entry.write(words));
    }

    fn read(words: &mut &[u64]) -> Option<Self> {
        (0..usize::read(words)?).map(|_| T::read(words)).collect()
    }
}

impl<T: Flat, const N: usize> Flat for [T; N] {
    fn write(&self, words: &mut Vec<u64>) {
        self.iter().for_each(|entry| entry.write(words));
    }

    fn read(words: &mut &[u64]) -> Option<Self> {
        let entries: Option<Vec<T>> = (0..N).map(|_| T::read(words)).collect();
        entries?.try_into().ok()
    }
}

impl<A: Flat, B: Flat> Flat for (A, B) {
    fn write(&self, words: &mut Vec<u64>) {
        self.0.write(words);
        self.1.write(words);
    }

    fn read(words: &mut &[u64]) -> Option<Self> {
        Some((A::read(words)?, B::read(words)?))
    }
}

pub(super) fn words_of(value: &impl Flat) -> Vec<u64> {
    let mut words = Vec::new();
    value.write(&mut words);
    words
}
