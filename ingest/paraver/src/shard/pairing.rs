//! nsys2prv writes each exit straight after its entry. Only that order tells how overlapping kernels or ranges pair
//! up, so it is noted before the records are sorted.

use rustc_hash::FxHashMap;

use crate::meanings::Meanings;
use crate::record::{Kind, Record};

#[derive(Default)]
pub struct Pairer {
    /// By row and type.
    last_entries: FxHashMap<(u32, u32), Record>,
}

impl Pairer {
    /// Takes the records in the file's order.
    pub fn mark(&mut self, record: Record, meanings: &Meanings) -> Record {
        let is_call = || meanings.by_type.get(&record.code).is_some_and(|meaning| meaning.has_exits());
        if record.kind() != Kind::Event || !is_call() {
            return record;
        }
        let channel = (record.row(), record.code);
        if record.value != 0 {
            self.last_entries.insert(channel, record);
            return record;
        }
        let Some(entry) = self.last_entries.remove(&channel).filter(|entry| entry.time <= record.time) else {
            return record;
        };
        let key = Record::entry_key(entry.time, entry.value);
        Record::new(Kind::PairedExit, record.row(), record.time, record.code, key)
    }
}
