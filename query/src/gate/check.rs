//! Judges every gated metric of every selected history.

use std::collections::BTreeSet;

use chrono::TimeDelta;
use poplake_lake::Entry;
use poplake_results::{Definition, Notice, Obstacle, Status, Tag, Verdict};

use super::attendance::{Attendance, attendance, last_sign_of_life, overdue};
use super::cases::{Case, Docket, docket};
use super::explain::explain;
use super::judge::{Judged, judge};
use super::thresholds::{Gate, Thresholds};
use crate::Result;
use crate::engine::Engine;
use crate::select::{Condition, Selector, timestamp};

#[derive(Clone, Debug, Default)]
pub struct CheckOptions {
    pub by: Vec<String>,
    /// The runs that other branches are compared with.
    pub baseline: Vec<Condition>,
    pub max_age: Option<TimeDelta>,
    pub thresholds: Thresholds,
}

pub struct Checked {
    pub verdicts: Vec<Verdict>,
    pub notices: Vec<Notice>,
}

/// The runs must hold every metric that gates, derived and custom ones too.
pub async fn check(
    engine: &Engine,
    runs: &[Entry],
    selector: &Selector,
    options: &CheckOptions,
    definitions: &[Definition],
) -> Result<Checked> {
    let mut docket = docket(runs, selector, &options.by, &options.baseline)?;
    let mut notices = std::mem::take(&mut docket.notices);
    let mut all_judged = Vec::new();
    let mut all_gates = Vec::new();
    for cases in docket.cases.chunk_by(|a, b| a.key == b.key && a.base.is_some() == b.base.is_some()) {
        let standing = Standing::of(&cases[0], &docket, runs, options);
        let gates = options.thresholds.gates(cases[0].key.app.as_deref(), definitions);
        for mut judged in gates.iter().filter_map(|gate| worst(cases, gate)) {
            standing.mark(&mut judged.verdict);
            all_judged.push(judged);
        }
        notices.extend(standing.notices);
        all_gates.extend(gates);
    }
    notices.extend(notices_on_gates(&all_gates, &all_judged));

    let regressions =
        all_judged.iter_mut().filter_map(|judged| Some((&mut judged.verdict.origin, judged.sides.take()?)));
    explain(engine, regressions.collect()).await?;
    Ok(Checked { verdicts: all_judged.into_iter().map(|judged| judged.verdict).collect(), notices })
}

/// Of a history's cases, the first that is a regression, or else the first.
fn worst<'a>(cases: &[Case<'a>], gate: &Gate) -> Option<Judged<'a>> {
    cases.iter().filter_map(|case| judge(case, gate)).min_by_key(|judged| judged.verdict.status != Status::Regression)
}

/// What holds for all verdicts on one history.
struct Standing {
    missed_a_night: bool,
    obstacle: Option<Obstacle>,
    notices: Vec<Notice>,
}

impl Standing {
    fn of(case: &Case, docket: &Docket, runs: &[Entry], options: &CheckOptions) -> Self {
        let attendance = attendance(case, &docket.cases);
        let mut standing = Self {
            missed_a_night: attendance != Attendance::Present,
            obstacle: options.max_age.and_then(|max_age| overdue(case, attendance, max_age)),
            notices: Vec::new(),
        };
        if standing.missed_a_night && standing.obstacle.is_none() {
            let time = timestamp(last_sign_of_life(case));
            standing.notices.push(Notice::MissedNight { key: case.key.clone(), time });
        }
        let has_base = |case: &Case| docket.apps_with_base.contains(&case.key.app);
        if !has_base(case) {
            // One new application among others is no fault of the set-up.
            if docket.cases.iter().any(has_base) {
                standing.notices.push(Notice::NoBaseline { key: case.key.clone() });
            } else {
                standing.obstacle = Some(no_baseline(case, runs, &options.baseline));
            }
        }
        standing
    }

    fn mark(&self, verdict: &mut Verdict) {
        verdict.missed_a_night = self.missed_a_night;
        if self.obstacle.is_some() {
            verdict.obstacle.clone_from(&self.obstacle);
            if verdict.status != Status::Regression {
                verdict.status = Status::NotJudged;
            }
        }
    }
}

fn no_baseline(case: &Case, runs: &[Entry], baseline: &[Condition]) -> Obstacle {
    let of_app = runs.iter().filter(|entry| entry.label("app") == case.key.app.as_deref());
    let branches: BTreeSet<&str> = of_app.filter_map(|entry| entry.label("branch")).collect();
    Obstacle::NoBaseline {
        conditions: baseline.iter().map(Condition::to_string).collect(),
        branches: branches.into_iter().map(str::to_owned).collect(),
    }
}

fn notices_on_gates(gates: &[Gate], judged: &[Judged]) -> Vec<Notice> {
    let measured: BTreeSet<&str> = judged.iter().map(|judged| judged.verdict.metric.as_str()).collect();
    let gated: BTreeSet<&str> = gates.iter().map(Gate::metric).collect();
    let undirected: BTreeSet<&str> = gates.iter().filter(|gate| has_no_direction(gate)).map(Gate::metric).collect();
    let never_measured =
        gated.difference(&measured).map(|metric| Notice::NeverMeasured { metric: (*metric).to_owned() });
    let guessed = undirected.intersection(&measured).map(|metric| Notice::NoDirection { metric: (*metric).to_owned() });
    never_measured.chain(guessed).collect()
}

fn has_no_direction(gate: &Gate) -> bool {
    let definition = gate.definition;
    definition.group == "custom"
        && gate.stated_direction.is_none()
        && !definition.is_lower_better()
        && !definition.has(Tag::HigherIsBetter)
}
