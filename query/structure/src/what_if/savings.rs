//! What a run saves as more and more of it is mended.

use std::ops::Add;

use poplake_replay::{Change, Graph};

/// What one more remedy saves.
pub struct Saving {
    /// On the network of the measured run. It errs low, since waits that the trace ties to no other rank remain.
    measured_ns: f64,
    /// It errs high where transfers hide the cause.
    ideal_ns: f64,
}

impl Saving {
    /// Allows for a gain that neither replay can show.
    pub fn with_unseen(self, unseen_ns: f64) -> Self {
        Self { ideal_ns: self.ideal_ns + unseen_ns, ..self }
    }

    /// The figure between the two replays that is nearest to the estimate. It is never below the one that errs low.
    pub fn gain_ns(&self, estimate_ns: f64) -> f64 {
        estimate_ns.min(self.ideal_ns).max(self.measured_ns)
    }
}

impl Add for Saving {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { measured_ns: self.measured_ns + other.measured_ns, ideal_ns: self.ideal_ns + other.ideal_ns }
    }
}

pub struct Savings<'a> {
    pub graph: &'a Graph,
    ideal_runtime_ns: i64,
    /// The most so far.
    measured_ns: i64,
    ideal_ns: i64,
}

impl<'a> Savings<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        Self { graph, ideal_runtime_ns: graph.ideal_runtime_ns(&[]), measured_ns: 0, ideal_ns: 0 }
    }

    /// `changes` are those of all remedies so far, and of the next.
    pub fn add(&mut self, changes: &[Change]) -> Saving {
        let graph = self.graph;
        let (measured_gain_ns, ideal_runtime_ns) =
            rayon::join(|| graph.gain_ns(changes), || graph.ideal_runtime_ns(changes));
        Saving {
            measured_ns: raise(&mut self.measured_ns, measured_gain_ns),
            ideal_ns: raise(&mut self.ideal_ns, self.ideal_runtime_ns - ideal_runtime_ns),
        }
    }
}

/// Returns by how much it has risen.
fn raise(most_ns: &mut i64, saved_ns: i64) -> f64 {
    let rise_ns = (saved_ns - *most_ns).max(0);
    *most_ns += rise_ns;
    rise_ns as f64
}
