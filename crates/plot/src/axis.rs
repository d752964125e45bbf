//! Ranges and ticks.

use crate::error::{Result, require};
use crate::label::{number, power_of_ten};

/// Coordinates beyond this would overflow when ranges are padded.
pub(crate) const LARGEST: f64 = 1e300;

/// What the user asked of an axis.
#[derive(Clone, Debug)]
pub(crate) struct AxisSpec {
    pub label: String,
    pub log: bool,
    pub range: Option<(f64, f64)>,
    /// Whether ticks fall on whole numbers only.
    pub whole: bool,
}

impl AxisSpec {
    pub(crate) fn new(label: String) -> Self {
        Self {
            label,
            log: false,
            range: None,
            whole: false,
        }
    }

    /// The axis that holds `values` with a margin, except at `floor`, where bars stand.
    pub(crate) fn fit(
        &self,
        values: impl Iterator<Item = f64>,
        floor: Option<f64>,
    ) -> Result<Axis> {
        let mut axis = Axis {
            log: self.log,
            whole: self.whole,
            low: f64::INFINITY,
            high: f64::NEG_INFINITY,
        };
        if let Some((from, to)) = self.range {
            (axis.low, axis.high) = (axis.scaled(from), axis.scaled(to));
            let requirement = "within ±1e300, and positive on a logarithmic axis";
            require(
                axis.low.abs() <= LARGEST,
                "the start of an axis",
                from,
                requirement,
            )?;
            require(
                axis.high.abs() <= LARGEST,
                "the end of an axis",
                to,
                requirement,
            )?;
            require(
                axis.low < axis.high,
                "the end of an axis",
                to,
                "above its start",
            )?;
        } else {
            for value in values.chain(floor) {
                let scaled = axis.scaled(value);
                if scaled.is_finite() {
                    (axis.low, axis.high) = (axis.low.min(scaled), axis.high.max(scaled));
                }
            }
            if axis.low > axis.high {
                (axis.low, axis.high) = (0.0, 1.0);
            }
            let margin = 0.04 * axis.span();
            if floor.is_none_or(|floor| axis.scaled(floor) != axis.low) {
                axis.low -= margin;
            }
            axis.high += margin;
        }
        // Ticks need room between neighbouring floats.
        let size = axis.low.abs().max(if self.log { 1.0 } else { 0.0 });
        if axis.span() < (size * 1e-13).max(1.0 / LARGEST) {
            let room = if size < 1e-280 { 1.0 } else { size / 10.0 };
            (axis.low, axis.high) = (axis.low - room, axis.high + room);
        }
        Ok(axis)
    }
}

/// An axis with its ends settled. They are logarithms on a logarithmic axis.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Axis {
    pub log: bool,
    whole: bool,
    low: f64,
    high: f64,
}

/// A value on an axis, and its label.
pub(crate) type Tick = (f64, String);

impl Axis {
    /// An axis on which row `r` of so many is centred on `r`, from the top.
    pub(crate) fn of_rows(count: usize) -> Self {
        Self {
            log: false,
            whole: true,
            low: count as f64 - 0.4,
            high: -0.6,
        }
    }

    fn scaled(&self, value: f64) -> f64 {
        if self.log { value.log10() } else { value }
    }

    pub(crate) fn span(&self) -> f64 {
        (self.high - self.low).abs()
    }

    /// How far along the axis a value is, from 0 to 1. It is not finite if the value has no place.
    pub(crate) fn share(&self, value: f64) -> f64 {
        (self.scaled(value) - self.low) / (self.high - self.low)
    }

    /// Round values on the axis: at most `most`, unless that would leave fewer than two.
    pub(crate) fn ticks(&self, most: usize) -> Vec<Tick> {
        if !self.log {
            return even_ticks(self.low, self.high, most, self.whole);
        }
        let in_decades = |leading: &[f64]| -> Vec<f64> {
            let decades = self.low.floor() as i32..=self.high.ceil() as i32;
            let values = decades.flat_map(|d| leading.iter().map(move |x| x * 10_f64.powi(d)));
            values
                .filter(|&value| (-1e-9..=1.0 + 1e-9).contains(&self.share(value)))
                .collect()
        };
        let (decades, finer) = (in_decades(&[1.0]), in_decades(&[1.0, 2.0, 5.0]));
        if finer.len() < 3 {
            let [low, high] = [self.low, self.high].map(|end| 10_f64.powf(end).min(LARGEST));
            even_ticks(low, high, most.min(5), false)
        } else if decades.len() < 2 || (decades.len() < 4 && finer.len() <= most) {
            finer
                .into_iter()
                .map(|value| (value, number(value)))
                .collect()
        } else {
            let plain = self.low > -4.0 && self.high < 5.0;
            let exponents = even_ticks(self.low - 1e-9, self.high + 1e-9, most, true);
            let tick = |(exponent, _): Tick| {
                let value = 10_f64.powf(exponent);
                (
                    value,
                    if plain {
                        number(value)
                    } else {
                        power_of_ten(exponent as i32)
                    },
                )
            };
            exponents.into_iter().map(tick).collect()
        }
    }
}

/// The multiples of 1, 2 or 5 times a power of ten that lie between `low` and `high`.
fn even_ticks(low: f64, high: f64, most: usize, whole: bool) -> Vec<Tick> {
    let finest = (((high - low) / (most + 4) as f64).log10().floor() as i32).clamp(-305, 300);
    let finest = if whole { finest.max(0) } else { finest };
    let multiples = |(leading, exponent): (f64, i32)| {
        let step = leading * 10_f64.powi(exponent);
        let (first, last) = ((low / step - 1e-9).ceil(), (high / step + 1e-9).floor());
        (
            step,
            exponent,
            first as i64..(last as i64).saturating_add(1),
        )
    };
    let mut steps =
        (finest..finest + 4).flat_map(|e| [1.0, 2.0, 5.0].map(|leading| multiples((leading, e))));
    let mut chosen = multiples((1.0, finest));
    while chosen.2.end - chosen.2.start > most as i64 {
        match steps.next() {
            Some(coarser) if coarser.2.end - coarser.2.start >= 2 => chosen = coarser,
            _ => break,
        }
    }
    let (step, exponent, range) = chosen;
    let largest = low.abs().max(high.abs());
    let label = |value: f64| {
        let text = if value == 0.0 {
            "0".to_owned()
        } else if (largest >= 1e6 && exponent >= 4) || largest < 1e-3 {
            let digits = (value.abs() * (1.0 + 1e-15)).log10().floor() as i32 - exponent;
            format!("{value:.*e}", digits.max(0) as usize)
        } else {
            format!("{value:.*}", (-exponent).max(0) as usize)
        };
        text.replace('-', "−")
    };
    range
        .map(|k| k as f64 * step)
        .map(|value| (value, label(value)))
        .collect()
}
