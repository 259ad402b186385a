//! Gives each `MPI_Sendrecv` the size of its message, which a trace has only in the message's own record.

use std::collections::VecDeque;

use poplake_flatten::{Detail, OpenCall};
use poplake_model::{EventKind, Message, MpiOperation};
use rustc_hash::FxHashMap;

use crate::labels::Labels;

/// By thread, the times and sizes of the messages whose calls have not ended yet.
#[derive(Default)]
pub struct Exchanges(FxHashMap<u32, VecDeque<(i64, i64)>>);

impl Exchanges {
    /// `None` if the labels list the trace's point-to-point calls, and this is not among them.
    pub fn if_needed(labels: &Labels) -> Option<Self> {
        let listed = labels.types.get(&EventKind::MpiCall.id()).filter(|calls| calls.has_values());
        listed.is_none_or(|calls| calls.values().into_keys().any(is_exchange)).then(Self::default)
    }

    pub fn add(&mut self, messages: &[Message]) {
        for message in messages {
            self.0.entry(message.sender).or_default().push_back((message.send_ns, message.bytes));
        }
    }

    /// To be called as any MPI call ends.
    pub fn complete(&mut self, thread: u32, call: &mut OpenCall, end_ns: i64) {
        let Some(sent) = self.0.get_mut(&thread) else { return };
        let start_ns = call.start_ns;
        while let Some((send_ns, bytes)) = sent.pop_front_if(|(send_ns, _)| *send_ns < end_ns.max(start_ns + 1)) {
            if send_ns >= start_ns && is_exchange(call.site.value) && call.details.get(Detail::Bytes).is_none() {
                call.details.set(Detail::Bytes, bytes);
            }
        }
    }
}

fn is_exchange(value: u64) -> bool {
    matches!(MpiOperation::from_id(value), Some(MpiOperation::Sendrecv | MpiOperation::SendrecvReplace))
}
