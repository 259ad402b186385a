//! How verdicts are ranked, named and counted for a reader.

use poplake_results::{Status, Verdict};

/// A status, with suspect passes set apart. The worst comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grading {
    Regression,
    NotJudged,
    Suspect,
    Improved,
    Pass,
    TooLittleHistory,
}

impl Grading {
    pub fn of(verdict: &Verdict) -> Self {
        match verdict.status {
            Status::Regression => Self::Regression,
            Status::NotJudged => Self::NotJudged,
            Status::Pass if verdict.suspect => Self::Suspect,
            Status::Pass => Self::Pass,
            Status::Improved => Self::Improved,
            Status::TooLittleHistory => Self::TooLittleHistory,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Regression => "regression",
            Self::NotJudged => "not judged",
            Self::Suspect => "suspect",
            Self::Improved => "improved",
            Self::Pass => "pass",
            Self::TooLittleHistory => "too little history",
        }
    }

    pub fn count(self, verdicts: &[Verdict]) -> usize {
        verdicts.iter().filter(|verdict| Self::of(verdict) == self).count()
    }

    fn after_a_number(self) -> &'static str {
        match self {
            Self::Regression => "regressed",
            Self::Pass => "passed",
            Self::TooLittleHistory => "with too little history",
            Self::NotJudged | Self::Suspect | Self::Improved => self.name(),
        }
    }
}

pub fn worst_first<'a>(verdicts: impl IntoIterator<Item = &'a Verdict>) -> Vec<&'a Verdict> {
    let mut ranked = Vec::from_iter(verdicts);
    ranked.sort_by_key(|verdict| Grading::of(verdict));
    ranked
}

/// Such as `1 regressed, 2 passed`.
pub fn tally(verdicts: &[Verdict]) -> String {
    let gradings: Vec<Grading> = worst_first(verdicts).into_iter().map(Grading::of).collect();
    let groups = gradings.chunk_by(|a, b| a == b);
    let parts: Vec<String> = groups.map(|group| format!("{} {}", group.len(), group[0].after_a_number())).collect();
    if parts.is_empty() { "nothing to check".into() } else { parts.join(", ") }
}
