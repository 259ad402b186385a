//! Whether an efficiency is good enough, which decides its colour.

/// The fractions below which an efficiency is critical or needs attention.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Thresholds {
    pub critical: f64,
    pub attention: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grade {
    Critical,
    Attention,
    Good,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self { critical: 0.60, attention: 0.85 }
    }
}

impl Thresholds {
    pub(crate) fn grade(self, efficiency: f64) -> Grade {
        if efficiency < self.critical {
            Grade::Critical
        } else if efficiency < self.attention {
            Grade::Attention
        } else {
            Grade::Good
        }
    }
}
