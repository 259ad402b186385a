//! Reads an archive into memory, and puts its rows in words.

use std::path::{Path, PathBuf};

use poplake_model::{Activity, MemorySink, ReadOptions, Reader, Result, Run, Stored};
use poplake_otf2::Otf2;
use tempfile::TempDir;

pub struct Read {
    pub run: Run,
    pub rows: Stored,
}

pub fn samples() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/traces/otf2")
}

pub fn sample(name: &str) -> Read {
    let anchor = if name.starts_with("eztrace") { "eztrace_log.otf2" } else { "traces.otf2" };
    read(&samples().join(name).join(anchor), &ReadOptions::default()).unwrap()
}

pub fn copy_of(name: &str) -> TempDir {
    let copy = tempfile::tempdir().unwrap();
    for folder in ["", "traces"] {
        std::fs::create_dir_all(copy.path().join(folder)).unwrap();
        let entries = samples().join(name).join(folder).read_dir().unwrap().map(Result::unwrap);
        for file in entries.filter(|entry| entry.path().is_file()) {
            let bytes = std::fs::read(file.path()).unwrap();
            std::fs::write(copy.path().join(folder).join(file.file_name()), bytes).unwrap();
        }
    }
    copy
}

pub fn read(anchor: &Path, options: &ReadOptions) -> Result<Read> {
    let sink = MemorySink::default();
    let run = Otf2.read(anchor, options, &sink)?.remove(0);
    Ok(Read { run, rows: sink.into_rows() })
}

impl Read {
    /// Like `unmatched_send 2, clock_skew 1`.
    pub fn diagnostics(&self) -> String {
        let rows = self.run.diagnostics.clone().into_rows();
        rows.iter().map(|row| format!("{} {}", row.kind, row.count)).collect::<Vec<_>>().join(", ")
    }

    /// Each activity of a thread with the time at which it ends, like `useful 100, io 150`.
    pub fn activities(&self, thread: u32) -> String {
        let own: Vec<_> = self.rows.intervals.iter().filter(|interval| interval.row.thread == thread).collect();
        let stretches = own.chunk_by(|one, next| one.context.state == next.context.state).map(|pieces| {
            let last = pieces[pieces.len() - 1];
            format!("{} {}", Activity::from_id(last.context.state).unwrap().key(), last.row.end_ns)
        });
        stretches.collect::<Vec<_>>().join(", ")
    }

    /// Like `0>1 8B 10-20 5-40`: the threads, the size, the send's two times and the receive's.
    pub fn messages(&self) -> Vec<String> {
        let mut messages = self.rows.messages.clone();
        messages.sort_by_key(|message| (message.send_ns, message.sender));
        let in_words = |one: poplake_model::Message| {
            let times = format!("{}-{} {}-{}", one.send_ns, one.sent_ns, one.post_ns, one.receive_ns);
            format!("{}>{} {}B {times}", one.sender, one.receiver, one.bytes)
        };
        messages.into_iter().map(in_words).collect()
    }

    pub fn assert_intervals_tile_the_run(&self) {
        let mut ends = vec![0; self.run.threads.len()];
        for interval in &self.rows.intervals {
            let end = &mut ends[interval.row.thread as usize];
            assert_eq!(interval.row.start_ns, *end);
            *end = interval.row.end_ns;
        }
        assert!(ends.iter().all(|end| *end == self.run.facts.duration_ns));
    }
}
