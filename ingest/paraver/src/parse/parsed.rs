//! Where both routes put what they parse.

use poplake_model::Message;

use crate::layout::Layout;
use crate::record::Record;
use crate::survey::Survey;

/// One chunk's records by shard. Reused from slab to slab, since fresh memory costs more than parsing.
#[derive(Debug, Default)]
pub struct Parsed {
    pub records: Vec<Vec<Record>>,
    pub messages: Vec<Vec<Message>>,
    pub survey: Survey,
}

impl Parsed {
    pub fn reset(&mut self, layout: &Layout) {
        self.records.resize_with(layout.shards.len(), Vec::new);
        self.messages.resize_with(layout.shards.len(), Vec::new);
        self.records.iter_mut().for_each(Vec::clear);
        self.messages.iter_mut().for_each(Vec::clear);
        self.survey = Survey::default();
    }
}

#[inline(always)]
pub fn latest_ns(message: &Message) -> i64 {
    message.send_ns.max(message.sent_ns).max(message.post_ns).max(message.receive_ns)
}
