//! Pieces that have a number in place of a name.
//!
//! A cell that kept each number apart would grow with the trace. So it sums only two things, as if they were names: the
//! time of its pieces, and that time weighted by their levels. Their ratio is the cell's level.

pub const TIME: u32 = 0;
pub const WEIGHTED_TIME: u32 = 1;
/// In the order of those numbers.
pub const SUMS: [&str; 2] = ["time", "weighted time"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scale {
    /// In ns, in steps of 4 %.
    Length,
    /// In steps of 0.02.
    Ipc,
}

impl Scale {
    const STEPS_PER_DOUBLING: f32 = 16.0;
    const STEPS_PER_UNIT: f32 = 50.0;

    pub(crate) fn step(self, level: f32) -> i32 {
        match self {
            Self::Length => (Self::STEPS_PER_DOUBLING * level.log2()).round() as i32,
            Self::Ipc => (Self::STEPS_PER_UNIT * level).round() as i32,
        }
    }

    pub(crate) fn text(self, step: i32) -> String {
        match self {
            Self::Length => format!("{:.0}", (step as f32 / Self::STEPS_PER_DOUBLING).exp2()),
            Self::Ipc => format!("{:.2}", step as f32 / Self::STEPS_PER_UNIT),
        }
    }
}
