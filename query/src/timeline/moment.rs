//! Questions about single calls and stretches.

use poplake_canvas::row_of;
use poplake_results::timeline::{CallSpan, Moment, StretchProfile};
use serde::Deserialize;

use super::explorer::Explorer;
use super::overlays::ARROWS;
use super::request::Sought;
use crate::engine::rows::quote;
use crate::{Error, Result};

const CALLS: &str = "SELECT task, thread, name, kind, start_ns, end_ns, bytes, received_bytes FROM calls WHERE app = 1";
const MOST_MESSAGES: usize = 50;
const MOST_PROFILE_ROWS: usize = 20;

impl Explorer {
    /// The chosen call is the one with this name, or else the innermost.
    pub async fn moment(&self, row: usize, time_ns: i64, call_name: Option<&str>) -> Result<Moment> {
        let thread = self.rows.get(row).ok_or_else(|| Error::Usage(format!("the run has no row {row}")))?;
        let on_thread = format!("task = {} AND thread = {}", thread.task, thread.thread);
        let open = format!("{on_thread} AND start_ns <= {time_ns} AND end_ns >= {time_ns}");
        // A call may have no length. One that has is over at its end.
        let calls = format!("{CALLS} AND {open} AND (end_ns > {time_ns} OR start_ns = end_ns) ORDER BY sequence");
        let interval = format!(
            "SELECT state, start_ns, end_ns, instructions, cycles FROM intervals \
            WHERE app = 1 AND {open} AND end_ns > {time_ns}"
        );
        let (mut calls, mut intervals) =
            futures::try_join!(self.session.rows::<CallSpan>(&calls), self.session.rows(&interval))?;
        if let Some(chosen) = calls.iter().rposition(|call| Some(call.name.as_str()) == call_name) {
            calls.truncate(chosen + 1);
        }
        calls.iter_mut().for_each(|call| call.row = row);
        let about_call = match calls.last() {
            Some(call) => self.about(call).await?,
            None => Moment::default(),
        };
        Ok(Moment { interval: intervals.pop(), calls, ..about_call })
    }

    async fn about(&self, call: &CallSpan) -> Result<Moment> {
        #[derive(Deserialize)]
        struct Caller {
            label: String,
        }
        let CallSpan { task, thread, start_ns, end_ns, .. } = call;
        let during = format!("BETWEEN {start_ns} AND {end_ns}");
        let messages = format!(
            "{ARROWS} AND (sender_task = {task} AND sender_thread = {thread} AND send_ns {during} \
            OR receiver_task = {task} AND receiver_thread = {thread} AND (post_ns {during} OR receive_ns {during})) \
            ORDER BY send_ns LIMIT {MOST_MESSAGES}"
        );
        let callers = format!(
            "SELECT label FROM (SELECT * FROM other_events WHERE $is_mpi_caller OR $is_mpi_caller_line) e \
            JOIN event_labels l USING (run_id, event_type, value) \
            WHERE app = 1 AND task = {task} AND thread = {thread} AND time_ns = {start_ns} ORDER BY e.event_type"
        );
        let counters = format!(
            "SELECT sum(instructions) AS instructions, sum(cycles) AS cycles FROM intervals \
            WHERE app = 1 AND task = {task} AND thread = {thread} AND start_ns >= {start_ns} AND end_ns <= {end_ns}"
        );
        let session = &self.session;
        let (messages, callers, mut counters) =
            futures::try_join!(session.rows(&messages), session.rows::<Caller>(&callers), session.rows(&counters))?;
        let callers = callers.into_iter().map(|caller| caller.label).collect();
        Ok(Moment { messages, callers, counters: counters.pop().unwrap_or_default(), ..Moment::default() })
    }

    /// A call with this name, in any letter case; or, if the run has none, one whose name holds the text.
    pub async fn find(&self, text: &str, sought: Sought) -> Result<Option<CallSpan>> {
        let text = quote(&text.trim().to_lowercase());
        let named = format!("{CALLS} AND lower(name) = {text}");
        let is_a_name = !self.session.rows::<CallSpan>(&format!("{named} LIMIT 1")).await?.is_empty();
        let matching = if is_a_name { named } else { format!("{CALLS} AND strpos(lower(name), {text}) > 0") };
        let choice = match sought {
            Sought::Longest => "ORDER BY end_ns - start_ns DESC, start_ns, task, thread".to_owned(),
            Sought::After { start_ns, row } => {
                let (task, thread) = self.rows.get(row).map_or((u32::MAX, 0), |row| (row.task, row.thread));
                format!(
                    "AND start_ns >= {start_ns} \
                    AND (start_ns > {start_ns} OR task > {task} OR task = {task} AND thread > {thread}) \
                    ORDER BY start_ns, task, thread"
                )
            }
        };
        let found = self.session.rows::<CallSpan>(&format!("{matching} {choice} LIMIT 1")).await?.pop();
        Ok(found.map(|call| CallSpan { row: row_of(&self.rows, call.task, call.thread).unwrap_or(0), ..call }))
    }

    /// The time of all threads between two instants, by call, or by state outside calls.
    pub async fn profile(&self, from_ns: i64, to_ns: i64) -> Result<StretchProfile> {
        let run_id = quote(self.run_id());
        let sql = format!(
            "SELECT coalesce(call, state) AS name, sum(least(end_ns, {to_ns}) - greatest(start_ns, {from_ns})) AS time_ns\n\
            FROM intervals\n\
            WHERE run_id = {run_id} AND app = 1 AND end_ns > {from_ns} AND start_ns < {to_ns}\n\
            GROUP BY 1 ORDER BY time_ns DESC, name LIMIT {MOST_PROFILE_ROWS}"
        );
        Ok(StretchProfile { rows: self.session.rows(&sql).await?, sql })
    }
}
