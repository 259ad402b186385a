//! Which night of each history is judged, and against which others.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use chrono::{DateTime, Utc};
use poplake_lake::{Arrival, Entry};
use poplake_results::{HistoryKey, Notice};

use crate::compare::history::{self, Night, PER_RUN_LABELS};
use crate::select::{Condition, Selector, answers_to};
use crate::{Error, Result};

/// One history up to the night that is judged.
pub struct Case<'a> {
    pub key: HistoryKey,
    /// Oldest first, and never empty.
    pub nights: Vec<Night<'a>>,
    /// For a branch: the nights of its base, up to where it left that.
    pub base: Option<Vec<Night<'a>>>,
}

impl<'a> Case<'a> {
    pub fn tonight(&self) -> &Night<'a> {
        &self.nights[self.nights.len() - 1]
    }
}

/// The runs that a selector means.
pub struct Selection<'a>(HashSet<&'a str>);

impl<'a> Selection<'a> {
    pub fn new(runs: &'a [Entry], selector: &Selector) -> Result<Self> {
        for wanted in &selector.runs {
            let mut named = runs.iter().filter(|entry| answers_to(entry, wanted)).peekable();
            if named.peek().is_some() && !named.any(history::counts) {
                return Err(Error::Unusable(format!(
                    "{wanted} cannot be checked: it is partial, excluded or a simulation"
                )));
            }
        }
        let mut candidates: Vec<&Entry> = runs.iter().filter(|entry| history::counts(entry)).collect();
        // So that `--last` means the latest measurements, whatever the age of their commits.
        candidates.sort_by_key(|entry| history::place(entry));
        let selected = selector.pick(candidates)?;
        if selected.is_empty() {
            let cause = "there is nothing to check: the selection holds no complete, measured run";
            return Err(Error::Unusable(cause.to_owned()));
        }
        Ok(Self(selected.into_iter().map(|entry| entry.manifest.run_id.as_str()).collect()))
    }

    pub fn has(&self, entry: &Entry) -> bool {
        self.0.contains(entry.manifest.run_id.as_str())
    }

    /// The index of the last night with a selected run.
    pub fn newest(&self, nights: &[Night]) -> Option<usize> {
        nights.iter().rposition(|night| night.runs.iter().any(|entry| self.has(entry)))
    }
}

#[derive(Default)]
pub struct Docket<'a> {
    /// A history may have two in a row: see [`own_cases`].
    pub cases: Vec<Case<'a>>,
    /// The applications of which some run meets the baseline's conditions.
    pub apps_with_base: BTreeSet<Option<String>>,
    pub notices: Vec<Notice>,
}

/// The selector says which runs are judged. Their predecessors come from all runs.
pub fn docket<'a>(runs: &'a [Entry], selector: &Selector, by: &[String], baseline: &[Condition]) -> Result<Docket<'a>> {
    let selection = Selection::new(runs, selector)?;
    let grouped = history::group(comparable(runs, selector, baseline), by);
    let is_base = |entry: &Entry| baseline.iter().all(|condition| condition.holds(entry));
    let bases = grouped.histories(is_base);
    let branches = grouped.histories(|entry| !is_base(entry));

    let mut docket = Docket::default();
    docket.notices.extend(grouped.set_apart_by.iter().map(|label| Notice::SetApart { label: (*label).to_owned() }));
    for (key, nights) in bases.iter().chain(&branches) {
        docket.notices.extend(selection.newest(nights).and_then(|last| history::unlike_repeats(key, &nights[last])));
    }
    let mut base_of = BTreeMap::new();
    for (key, nights) in bases {
        let nights = by_command(&nights);
        docket.cases.extend(own_cases(&key, &nights, &selection));
        docket.apps_with_base.insert(key.app.clone());
        base_of.insert(HistoryKey { branch: None, ..key }, nights);
    }
    for (key, nights) in branches {
        let base = base_of.get(&HistoryKey { branch: None, ..key.clone() }).map_or(&[][..], Vec::as_slice);
        let cases = own_cases(&key, &by_command(&nights), &selection);
        docket.cases.extend(cases.into_iter().map(|case| against_base(case, base)));
    }
    Ok(docket)
}

/// A condition that picks out the runs to judge must not hide what they are judged against.
fn comparable<'a>(runs: &'a [Entry], selector: &Selector, baseline: &[Condition]) -> Vec<&'a Entry> {
    let picks_runs = |key: &str| PER_RUN_LABELS.contains(&key) || baseline.iter().any(|base| base.key == key);
    let narrowing: Vec<&Condition> =
        selector.conditions.iter().filter(|condition| !picks_runs(&condition.key)).collect();
    runs.iter().filter(|entry| narrowing.iter().all(|condition| condition.holds(entry))).collect()
}

/// Earlier repeats must not outvote what a later command has measured.
fn by_command<'a>(nights: &[Night<'a>]) -> Vec<Night<'a>> {
    let mut split: Vec<Night> = nights.iter().flat_map(Night::split_by_command).collect();
    split.sort_by_key(Night::place);
    split
}

/// The newest selected night against those before it, unless runs of an older commit have arrived since.
///
/// If that commit was measured before, the branch went back to it, and those runs are tonight's. If not, it may have
/// been rebased or back-filled, so both nights are judged.
fn own_cases<'a>(key: &HistoryKey, nights: &[Night<'a>], selection: &Selection) -> Vec<Case<'a>> {
    let Some(newest) = selection.newest(nights) else { return Vec::new() };
    let nights = &nights[..=newest];
    let case = |nights| Case { key: key.clone(), nights, base: None };
    let Some(late) = late_arrivals(nights, selection) else { return vec![case(nights.to_vec())] };

    let mut earlier = nights.to_vec();
    for night in &mut earlier {
        night.runs.retain(|entry| !late.runs.iter().any(|late| std::ptr::eq(*late, *entry)));
    }
    earlier.retain(|night| !night.runs.is_empty());
    let is_known_commit = earlier.iter().any(|night| night.commit() == late.commit());
    let late_case = case([earlier.as_slice(), &[late]].concat());
    if is_known_commit { vec![late_case] } else { vec![late_case, case(earlier)] }
}

/// The runs that came last, if their time puts them before the last night and nothing shows that they are older.
fn late_arrivals<'a>(nights: &[Night<'a>], selection: &Selection) -> Option<Night<'a>> {
    let (newest, earlier) = nights.split_last()?;
    let newest = &newest.last().manifest;
    let is_late = |entry: &&Entry| {
        let manifest = &entry.manifest;
        let was_recorded_earlier =
            manifest.facts.recorded.zip(newest.facts.recorded).is_some_and(|(own, new)| own < new);
        manifest.ingested > newest.ingested
            && manifest.arrival == Arrival::Unstated
            && !was_recorded_earlier
            && selection.has(entry)
    };
    let of_commits = earlier.iter().filter(|night| night.commit().is_some());
    let late = of_commits.map(|night| Night { runs: night.runs.iter().copied().filter(is_late).collect() });
    late.filter(|night| !night.runs.is_empty()).max_by_key(|night| night.last().manifest.ingested)
}

/// What the base has gained or lost since the branch left it is not the branch's doing.
fn against_base<'a>(mut case: Case<'a>, base: &[Night<'a>]) -> Case<'a> {
    let tonight = case.tonight().last();
    let merge_base = tonight.label("merge_base");
    let merge_time = tonight.label("merge_base_time").and_then(|time| time.parse::<DateTime<Utc>>().ok());
    let measured = base.iter().rposition(|night| merge_base.is_some() && night.commit() == merge_base);
    let before = merge_time.map(|time| base.iter().rposition(|night| night.first().manifest.time <= time));
    let shared = match (measured, before) {
        (Some(last), _) | (None, Some(Some(last))) => last + 1,
        // A branch older than all measurements has nothing better than the first of them.
        (None, Some(None)) => base.len().min(poplake_detect::Rule::default().min_history),
        (None, None) => base.len(),
    };
    case.nights.retain(|night| night.last().label("merge_base") == merge_base);
    Case { base: Some(base[..shared].to_vec()), ..case }
}
