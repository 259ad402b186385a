//! Keeps memory bounded: full batches are written, and where call paths hardly repeat, the dictionary is renewed.

use poplake_model::Result;

use crate::flattener::Flattener;

/// Far more than a tally can have, so that none is lost by this.
const MOST_CONTEXTS: usize = 1 << 16;

impl Flattener<'_> {
    /// Writes the tables that hold a whole batch. Rows pile up until this is called.
    pub fn write_full(&mut self) -> Result<()> {
        self.out.write_full()?;
        let is_large = self.out.dictionary.contexts.values().len() >= MOST_CONTEXTS + 2 * self.carried_contexts;
        // Waiting for a batch of intervals to be written keeps their row groups whole.
        if is_large && self.out.intervals.is_empty() { self.renew_dictionary() } else { Ok(()) }
    }

    fn renew_dictionary(&mut self) -> Result<()> {
        let mut renumbering = self.out.renew_dictionary()?;
        self.threads.iter_mut().for_each(|thread| thread.renumber(&mut renumbering));
        self.tasks.iter_mut().for_each(|task| renumbering.region(&mut task.shared_region));
        self.sites.clear();
        self.carried_contexts = self.out.dictionary.contexts.values().len();
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use poplake_model::{Activity, Batcher, CallKind, Ending, MemorySink, Thread};

    use super::*;
    use crate::Callee;

    const NAMES: i64 = 400;

    fn function(value: i64) -> Callee {
        Callee { event_type: 1, value: value as u64, kind: CallKind::Region }
    }

    /// Inside `main`, each outer function calls each inner one, for 1 ns.
    #[test]
    fn rows_keep_their_paths_while_the_dictionary_stays_small() {
        let sink = MemorySink::default();
        let threads = [Thread::host(1, 1, String::new())];
        let mut flattener = Flattener::new(Batcher::new(&sink, &threads));
        flattener.begin_tasks(0..1);
        flattener.set_activity(0, 0, Activity::Useful);
        flattener.enter(0, 0, function(2 * NAMES), || "main".to_owned()).unwrap();
        for outer in 0..NAMES {
            flattener.enter(0, outer * NAMES, function(NAMES + outer), || format!("outer{outer}")).unwrap();
            for inner in 0..NAMES {
                let time_ns = outer * NAMES + inner;
                flattener.enter(0, time_ns, function(inner), || format!("inner{inner}")).unwrap();
                flattener.write_full().unwrap();
                flattener.leave(0, time_ns + 1, function(inner), Ending::Exit);
            }
            flattener.leave(0, (outer + 1) * NAMES, function(NAMES + outer), Ending::Exit);
        }
        assert!(flattener.out.dictionary.contexts.values().len() < MOST_CONTEXTS);
        flattener.end_thread(0, NAMES * NAMES);
        flattener.end_tasks(NAMES * NAMES).unwrap();
        flattener.finish().unwrap();

        let rows = sink.into_rows();
        let paths = rows.intervals.iter().map(|row| row.region_path.clone().unwrap());
        assert!(paths.eq((0..NAMES * NAMES).map(|ns| format!("main\nouter{}\ninner{}", ns / NAMES, ns % NAMES))));
        let outers = rows.calls.iter().filter(|call| call.row.end_ns - call.row.start_ns == NAMES);
        assert!(outers.map(|call| call.name.clone()).eq((0..NAMES).map(|outer| format!("outer{outer}"))));
        assert_eq!((rows.calls[0].name.as_str(), rows.calls.len() as i64), ("main", 1 + NAMES + NAMES * NAMES));
    }

    #[test]
    fn an_open_call_keeps_its_name_when_the_names_before_it_are_forgotten() {
        let sink = MemorySink::default();
        let threads = [Thread::host(1, 1, String::new())];
        let mut flattener = Flattener::new(Batcher::new(&sink, &threads));
        flattener.begin_tasks(0..1);
        flattener.enter(0, 0, function(1), || "gone".to_owned()).unwrap();
        flattener.leave(0, 1, function(1), Ending::Exit);
        flattener.enter_mpi(0, 2, Callee { event_type: 2, value: 8, kind: CallKind::Mpi }, || "MPI_Barrier".to_owned());
        flattener.renew_dictionary().unwrap();
        flattener.leave_mpi(0, 3, Ending::Exit);
        flattener.end_tasks(3).unwrap();
        flattener.finish().unwrap();

        let rows = sink.into_rows();
        assert_eq!(rows.intervals.last().unwrap().call.as_deref(), Some("MPI_Barrier"));
        assert!(rows.calls.iter().map(|call| &call.name).eq(["gone", "MPI_Barrier"]));
    }
}
