//! Verdicts and notices as sentences.

use poplake_results::{Notice, Obstacle, Origin, Status, Verdict};

use crate::number::format_optional;
use crate::text::capitalised;

/// One line that states the verdict and, for a regression, its commits, factor and place.
pub fn summary(verdict: &Verdict) -> String {
    let mut summary = match verdict.status {
        Status::Regression => format!("{}, {}", movement(verdict), origin(&verdict.origin)),
        Status::Improved => movement(verdict),
        Status::Pass => pass(verdict),
        Status::TooLittleHistory => format!(
            "Too little history to judge: {} earlier points, and {} are needed",
            verdict.baseline_points, verdict.needed_points
        ),
        Status::NotJudged => return capitalised(&obstacle(verdict).unwrap_or_default()),
    };
    match obstacle(verdict) {
        Some(obstacle) => summary += &format!("; but {obstacle}"),
        None if verdict.missed_a_night => summary += "; but it has missed the latest night",
        None => {}
    }
    summary
}

fn pass(verdict: &Verdict) -> String {
    match &verdict.accepted {
        Some(acceptance) => {
            let reason = acceptance.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
            format!("{} was accepted as the new normal{reason}", verdict.label)
        }
        None if verdict.suspect => {
            format!("{}, which is suspect: it may be noise, and another night or a repeat will tell", movement(verdict))
        }
        None => format!("{}, which is within the threshold", movement(verdict)),
    }
}

fn movement(Verdict { label, value, baseline, change, unit, .. }: &Verdict) -> String {
    let Some(change) = change else {
        let [value, baseline] = [*value, *baseline].map(|number| format_optional(number, *unit));
        return format!("{label} is {value} against a baseline of {baseline}");
    };
    let side = if value >= baseline { "above" } else { "below" };
    format!("{label} is {:.1} % {side} its baseline", 100.0 * change.abs())
}

fn origin(origin: &Origin) -> String {
    let mut text = beginning(origin);
    let places = [("region", &origin.region), ("phase", &origin.phase)];
    if let Some(factor) = &origin.factor {
        text += &format!("; the factor is {factor}");
    }
    for (kind, name) in places {
        text.extend(name.as_ref().map(|name| format!(", in {kind} {name}")));
    }
    if let Some(range) = &origin.range {
        text += &format!("; bisect {range}");
    }
    if !origin.label_changes.is_empty() {
        text += &format!("; changed there: {}", origin.label_changes.join(", "));
    }
    text
}

fn beginning(origin: &Origin) -> String {
    let since = if origin.is_drift { "drifting since about" } else { "since" };
    let [name, run_id] = [&origin.first_run_name, &origin.first_run_id].map(|text| text.as_deref().unwrap_or_default());
    match &origin.commit {
        Some(commit) if origin.without_commit => {
            format!("{since} run {name} ({run_id}): a change without a commit, for {commit} was good before")
        }
        Some(commit) => format!("{since} commit {commit}"),
        None => format!("{since} run {name} ({run_id})"),
    }
}

/// Why the gate cannot vouch for a verdict's history, if it cannot.
pub fn obstacle(verdict: &Verdict) -> Option<String> {
    let Verdict { key, metric, .. } = verdict;
    Some(match verdict.obstacle.as_ref()? {
        Obstacle::TooOld { time } => format!("the newest run of {key} is from {time}, which is older than --max-age"),
        Obstacle::MissedNight { time } => {
            format!("{key} has missed the latest night, which --max-age forbids: its newest run is from {time}")
        }
        Obstacle::MetricVanished { note } => {
            let note = note.as_ref().map(|note| format!(" ({note})")).unwrap_or_default();
            format!(
                "the newest run of {key} lacks {metric}, which earlier runs have{note}; \
                 if it is gone for good, say so with `poplake accept --metric`"
            )
        }
        Obstacle::NoBaseline { conditions, branches } => {
            let app = key.app.as_deref().unwrap_or("this application");
            let others =
                if branches.is_empty() { String::new() } else { format!(", while {} has", branches.join(", ")) };
            format!("nothing could be judged: the baseline {} has no runs of {app}{others}", conditions.join(" and "))
        }
    })
}

pub fn notice(notice: &Notice) -> String {
    match notice {
        Notice::MissedNight { key, time } => format!(
            "{key} did not run in the latest night: its newest run is from {time}; --max-age makes that an error"
        ),
        Notice::NoDirection { metric } => format!(
            "{metric} has no direction, so higher is taken as better; \
             set better = \"lower\" or \"higher\" under [metrics.{metric}] in a --thresholds file"
        ),
        Notice::NeverMeasured { metric } => format!("{metric} gates nothing: no run of these histories has it"),
        Notice::NoBaseline { key } => format!("{key} cannot be judged: the baseline has no runs of that application"),
        Notice::SetApart { label } => format!(
            "runs that differ in {label} cannot be repeats of each other, and were judged apart; say so with --by {label}"
        ),
        Notice::UnlikeRepeats { key, metric, ratio, label } => {
            let remedy = match label {
                Some(label) => format!("--by {label} sets them apart"),
                None => "label them, and set them apart with --by".to_owned(),
            };
            format!(
                "the newest runs of {key} are pooled, but hardly repeats of each other: \
                 they differ {ratio:.2}-fold in {metric}; {remedy}"
            )
        }
    }
}
