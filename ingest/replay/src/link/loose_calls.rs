//! Calls that may have waited in the real run, and wait for nothing in the replay.

use poplake_model::{Anomaly, Diagnostics, Doubt};

use crate::program::Program;
use crate::rules::Rule;

const NULL_PARTNER: Anomaly = Anomaly::note(
    "call_without_message",
    Doubt::None,
    "send or receive calls have no message record, as is normal with MPI_PROC_NULL",
);
const LOST_MESSAGE: Anomaly = Anomaly::warning(
    "call_without_message",
    Doubt::Replay,
    "send or receive calls have no message record (as with MPI_PROC_NULL) and wait for nothing in the replay",
);
const UNMODELLED: Anomaly = Anomaly::warning(
    "unmodelled_call",
    Doubt::Replay,
    "one-sided or neighbourhood calls wait for nothing in the replay",
);

/// A call to `MPI_PROC_NULL` returns at once, which under a tracer takes far less than this.
const PROMPT_NS: i64 = 50_000;
/// Nor does it take this much of a run, however short that is.
const PROMPT_SHARE: f64 = 0.05;
/// Less of the run than this changes no figure much, whatever the calls did.
const SLIGHT_SHARE: f64 = 0.01;

#[derive(Clone, Copy, Default)]
pub struct LooseCalls {
    without_message: u64,
    without_message_ns: i64,
    /// In waits and tests that complete no message, as those of sends do not either.
    idle_completions_ns: i64,
    has_any_message: bool,
    unmodelled: u64,
}

impl LooseCalls {
    pub fn of(program: &Program, task: u32, has_message: &[bool]) -> Self {
        let mut found = Self { has_any_message: has_message.contains(&true), ..Self::default() };
        for (call, _) in (0..).zip(has_message).filter(|(_, has_message)| !**has_message) {
            let length_ns = program.call(task, call).length_ns();
            match program.rule(task, call) {
                rule if rule.expects_message() => {
                    found.without_message += 1;
                    found.without_message_ns += length_ns;
                }
                rule if rule.completes() => found.idle_completions_ns += length_ns,
                rule => found.unmodelled += u64::from(rule == Rule::Unmodelled),
            }
        }
        found
    }

    pub fn add(self, other: Self) -> Self {
        Self {
            without_message: self.without_message + other.without_message,
            without_message_ns: self.without_message_ns + other.without_message_ns,
            idle_completions_ns: self.idle_completions_ns + other.idle_completions_ns,
            has_any_message: self.has_any_message || other.has_any_message,
            unmodelled: self.unmodelled + other.unmodelled,
        }
    }

    /// `lacks_records` if the trace shows in other ways that it has lost some.
    pub fn report(&self, program: &Program, lacks_records: bool, diagnostics: &mut Diagnostics) {
        let anomaly = if lacks_records || self.have_waited(program) { LOST_MESSAGE } else { NULL_PARTNER };
        diagnostics.add(&anomaly, self.without_message);
        diagnostics.add(&UNMODELLED, self.unmodelled);
    }

    /// Whether the calls without a message took too long to have had no partner.
    fn have_waited(&self, program: &Program) -> bool {
        let length_ns = self.without_message_ns + if self.has_any_message { 0 } else { self.idle_completions_ns };
        let all_tasks_ns = program.duration_ns as f64 * program.tasks.len() as f64;
        let prompt_ns = PROMPT_NS.min((PROMPT_SHARE * program.duration_ns as f64) as i64);
        length_ns > prompt_ns * self.without_message as i64 && length_ns as f64 > SLIGHT_SHARE * all_tasks_ns
    }
}
