//! Which findings are worth telling, and in which order.

use poplake_results::structure::{Cause, Finding};

/// Of the time examined.
pub const LEAST_SHARE: f64 = 0.05;
/// Every program has to start.
const LEAST_START_UP: f64 = 0.1;
/// Past this, start-up spoils every figure of the whole run.
const LEADING_START_UP: f64 = 0.25;

/// What an expert would look at first comes first. A healthy run has none left.
pub fn ranked(mut findings: Vec<Finding>) -> Vec<Finding> {
    let share = |finding: &Finding| finding.gain_ns / finding.of_ns;
    let least = |finding: &Finding| if finding.cause == Cause::StartUp { LEAST_START_UP } else { LEAST_SHARE };
    findings.retain(|finding| share(finding) >= least(finding));
    let leads = |finding: &Finding| {
        matches!(finding.cause, Cause::StartUp | Cause::Untraced) && share(finding) > LEADING_START_UP
    };
    findings.sort_by(|a, b| leads(b).cmp(&leads(a)).then(b.gain_ns.total_cmp(&a.gain_ns)));
    findings
}
