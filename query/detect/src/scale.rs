//! Turns a metric's values into scores, in which differences are relative and larger means worse.

use crate::statistics::median;

/// The change as a fraction of the first value's size, unless that is zero.
pub fn relative_change(before: f64, after: f64) -> Option<f64> {
    Some(after / before - 1.0).filter(|change| change.is_finite()).map(|change| change * before.signum())
}

#[derive(Clone, Copy, Debug)]
pub struct Scale {
    /// 1 if lower values are better, else -1.
    sign: f64,
    /// A series that reaches zero has no logarithms, so its scores are multiples of this typical size.
    unit: Option<f64>,
}

impl Scale {
    /// The scale that suits a whole series.
    pub fn of(values: &[f64], is_lower_better: bool) -> Self {
        let sign = if is_lower_better { 1.0 } else { -1.0 };
        if values.iter().all(|value| *value > 0.0) {
            return Self { sign, unit: None };
        }
        let sizes: Vec<f64> = values.iter().map(|value| value.abs()).filter(|size| *size > 0.0).collect();
        Self { sign, unit: Some(if sizes.is_empty() { 1.0 } else { median(&sizes) }) }
    }

    pub fn score(self, value: f64) -> f64 {
        self.sign * self.unit.map_or_else(|| value.ln(), |unit| value / unit)
    }

    pub fn value(self, score: f64) -> f64 {
        let unsigned = self.sign * score;
        // Adding zero turns -0 into 0.
        self.unit.map_or_else(|| unsigned.exp(), |unit| unsigned * unit + 0.0)
    }

    /// A difference of scores as a fraction of `base`, which a base of zero has none of.
    pub fn fraction(self, difference: f64, base: f64) -> Option<f64> {
        let fraction = self.unit.map_or_else(|| difference.exp_m1(), |unit| difference * unit / base.abs());
        Some(fraction).filter(|fraction| fraction.is_finite())
    }
}
