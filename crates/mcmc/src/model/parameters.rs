//! Named parameters, and how a log density sees them.

use mc_core::Real;

use crate::REAL;

/// One named parameter: a [`scalar`] or a [`vector`].
#[derive(Clone, Debug)]
pub struct Parameter<Length> {
    name: String,
    length: Length,
    range: (f64, f64),
}

/// One number, which a log density receives by value.
pub fn scalar(name: impl Into<String>) -> Parameter<()> {
    Parameter {
        name: name.into(),
        length: (),
        range: REAL,
    }
}

/// `length` numbers, named `name[0]`, `name[1]`, …, which a log density receives as a slice.
pub fn vector(name: impl Into<String>, length: usize) -> Parameter<usize> {
    Parameter {
        name: name.into(),
        length,
        range: REAL,
    }
}

impl<Length> Parameter<Length> {
    /// Keeps it above 0.
    #[must_use]
    pub fn positive(self) -> Self {
        self.between(0.0, f64::INFINITY)
    }

    /// Keeps it strictly between two bounds, either of which may be infinite.
    #[must_use]
    pub fn between(self, low: f64, high: f64) -> Self {
        Self {
            range: (low, high),
            ..self
        }
    }
}

/// A [`Parameter`], or a tuple of up to eight. Tuples may nest.
pub trait Parameters: Sync {
    /// What the log density receives: the same shape, with numbers and slices for parameters.
    type View<'a, R: Real>;

    /// How many numbers there are.
    fn dimension(&self) -> usize;
    /// Appends the name and the range of each number.
    fn list(&self, numbers: &mut Vec<(String, (f64, f64))>);
    /// Takes its numbers off the front of `values`. Panics if there are too few.
    fn take<'a, R: Real>(&self, values: &mut &'a [R]) -> Self::View<'a, R>;
}

impl Parameters for Parameter<()> {
    type View<'a, R: Real> = R;

    fn dimension(&self) -> usize {
        1
    }

    fn list(&self, numbers: &mut Vec<(String, (f64, f64))>) {
        numbers.push((self.name.clone(), self.range));
    }

    #[inline(always)]
    fn take<R: Real>(&self, values: &mut &[R]) -> R {
        *values
            .split_off_first()
            .expect("each parameter has a value")
    }
}

impl Parameters for Parameter<usize> {
    type View<'a, R: Real> = &'a [R];

    fn dimension(&self) -> usize {
        self.length
    }

    fn list(&self, numbers: &mut Vec<(String, (f64, f64))>) {
        numbers
            .extend((0..self.length).map(|index| (format!("{}[{index}]", self.name), self.range)));
    }

    #[inline(always)]
    fn take<'a, R: Real>(&self, values: &mut &'a [R]) -> &'a [R] {
        values
            .split_off(..self.length)
            .expect("each parameter has a value")
    }
}

macro_rules! tuples {
    ($($($P:ident $index:tt),+;)+) => {$(
        impl<$($P: Parameters),+> Parameters for ($($P,)+) {
            type View<'a, R: Real> = ($($P::View<'a, R>,)+);

            fn dimension(&self) -> usize {
                0usize$(.saturating_add(self.$index.dimension()))+
            }

            fn list(&self, numbers: &mut Vec<(String, (f64, f64))>) {
                $(self.$index.list(numbers);)+
            }

            #[inline(always)]
            fn take<'a, R: Real>(&self, values: &mut &'a [R]) -> Self::View<'a, R> {
                ($(self.$index.take(values),)+)
            }
        }
    )+};
}

tuples! {
    A 0, B 1;
    A 0, B 1, C 2;
    A 0, B 1, C 2, D 3;
    A 0, B 1, C 2, D 3, E 4;
    A 0, B 1, C 2, D 3, E 4, F 5;
    A 0, B 1, C 2, D 3, E 4, F 5, G 6;
    A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7;
}
