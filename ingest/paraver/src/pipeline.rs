//! Drives the stages over one trace, and starts again when a guess about it proves wrong.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::sync::atomic::Ordering;

use poplake_model::input::{self, Fingerprint};
use poplake_model::tally::TallyPlan;
use poplake_model::{Error, MAX_LINE_BYTES, Result, Run, Sink};
use rayon::prelude::*;

use crate::Options;
use crate::conclude::Conclusion;
use crate::flatten::{Setting, Shard, Stop};
use crate::header::Header;
use crate::labels::Labels;
use crate::layout::Layout;
use crate::meanings::Meanings;
use crate::parse::{Parsed, Survey};
use crate::row_file::RowFile;
use crate::slabs::{FileEnd, Slab, SlabReader};
use crate::sort::Sorter;

const CHUNKS_PER_WORKER: usize = 8;

pub struct Trace<'a> {
    pub path: &'a Path,
    pub name: &'a str,
    pub labels: &'a Labels,
    pub rows: &'a RowFile,
    pub options: &'a Options,
    pub sink: &'a dyn Sink,
}

/// The guesses of one pass. Each changes at most once, so there are at most four passes.
#[derive(Clone, Copy, Default)]
pub struct Plan {
    pub sorts: bool,
    /// `None` until the records have shown it.
    derives_states: Option<bool>,
    drops_tail: bool,
}

enum Pass {
    Done(Box<Run>),
    Again(Plan),
}

impl Trace<'_> {
    pub fn read(&self) -> Result<Run> {
        let progress = &self.options.read.progress;
        let mut plan = Plan::default();
        loop {
            let before = progress.load(Ordering::Relaxed);
            plan = match self.pass(plan) {
                Ok(Pass::Done(run)) => return Ok(*run),
                Ok(Pass::Again(plan)) => plan,
                Err(Stop::Unsorted) if !plan.sorts => Plan { sorts: true, ..plan },
                Err(Stop::Unsorted) => {
                    return Err(Error::input(self.path, "internal error: sorted records are out of order"));
                }
                Err(Stop::Refused(cause)) => return Err(Error::input(self.path, cause)),
                Err(Stop::Failed(error)) => return Err(error),
            };
            self.sink.restart()?;
            progress.store(before, Ordering::Relaxed);
        }
    }

    fn pass(&self, plan: Plan) -> Result<Pass, Stop> {
        let mut file = BufReader::new(input::open(self.path, &self.options.read.progress)?);
        let mut fingerprint = Fingerprint::default();
        let (header, header_lines) = self.header(&mut file, &mut fingerprint)?;
        let layout = Layout::new(&header, self.rows, self.options.shards);
        let meanings = Meanings::resolve(self.labels, &self.options.event_map);
        let derives_states = plan.derives_states.unwrap_or(layout.has_streams() && self.labels.states.is_empty());
        let tally = &TallyPlan::new(&layout.threads, header.end_ns, layout.shards.len());
        let setting = Setting { layout: &layout, labels: self.labels, meanings: &meanings, tally, derives_states };
        let mut shards: Vec<_> =
            layout.shards.iter().map(|tasks| Shard::new(setting, tasks.clone(), self.sink)).collect();
        let mut survey = Survey { lines: header_lines, ..Survey::default() };

        let mut reader = SlabReader::new(file, fingerprint, self.options.slab_bytes, plan.drops_tail);
        // Inside the pool, no thread has to be woken between one slab and the next.
        rayon::scope(|_| self.flatten(&layout, plan, &mut shards, &mut survey, &mut reader))?;
        let end = reader.into_end().map_err(|cause| Error::at_line(self.path, survey.lines + 1, cause))?;

        let lacks_states = layout.has_streams() && survey.states == 0;
        if derives_states != lacks_states && plan.derives_states.is_none() {
            return Ok(Pass::Again(Plan { derives_states: Some(lacks_states), ..plan }));
        }
        let conclusion = Conclusion { trace: self, header: &header, setting, plan, survey, shards };
        let evidence =
            if plan.drops_tail { Some("its last line is incomplete") } else { conclusion.cut_off_evidence(&end) };
        match evidence {
            Some(evidence) if !self.options.read.allow_partial => {
                Err(Error::cut_off(self.path, conclusion.survey.lines + u64::from(end.stream_is_cut), evidence).into())
            }
            Some(_) if end.lacks_line_break && !end.stream_is_cut && !plan.drops_tail => {
                Ok(Pass::Again(Plan { drops_tail: true, ..plan }))
            }
            _ => {
                let FileEnd { content_hash, .. } = end;
                Ok(Pass::Done(Box::new(Run { content_hash, ..conclusion.into_run(evidence)? })))
            }
        }
    }

    /// The header, and how many lines it took to reach it.
    fn header(&self, file: &mut impl BufRead, fingerprint: &mut Fingerprint) -> Result<(Header, u64)> {
        let mut file = file.take(MAX_LINE_BYTES as u64);
        let mut line = Vec::new();
        for number in 1.. {
            line.clear();
            if file.read_until(b'\n', &mut line).map_err(|cause| Error::at_line(self.path, number, cause))? == 0 {
                break;
            }
            fingerprint.add(&line);
            let cause = match input::decode(&line) {
                _ if line.starts_with(&[0xff, 0xfe]) || line.starts_with(&[0xfe, 0xff]) => {
                    "the file is UTF-16; a trace is ASCII".to_owned()
                }
                text if text.trim().is_empty() => continue,
                text if text.trim_end().contains('\r') && text.starts_with('#') => {
                    "its lines end in CR alone, not in LF".to_owned()
                }
                _ if file.limit() == 0 => {
                    format!("the first line is longer than the limit of {} MiB", MAX_LINE_BYTES >> 20)
                }
                text => match Header::parse(&text) {
                    Ok(header) => return Ok((header, number)),
                    Err(cause) => cause,
                },
            };
            return Err(Error::at_line(self.path, number, cause));
        }
        Err(Error::input(self.path, "the file is empty"))
    }

    /// Parses each slab while the next is read and the one before is flattened.
    fn flatten(
        &self,
        layout: &Layout,
        plan: Plan,
        shards: &mut [Shard],
        survey: &mut Survey,
        reader: &mut SlabReader<impl Read + Send>,
    ) -> Result<(), Stop> {
        let sorter = || plan.sorts.then(|| Sorter::new(self.options.sort_bytes / layout.shards.len()));
        let mut sorters: Vec<_> = shards.iter().map(|_| sorter()).collect();
        let (mut ready, mut spare) = (Vec::<Parsed>::new(), Vec::<Parsed>::new());
        let (mut slab, mut next) = (Slab::default(), Slab::default());
        let mut rounds_after_end = 0;
        while rounds_after_end < 2 {
            self.options.read.check_interrupt()?;
            rounds_after_end += usize::from(reader.has_ended());
            let parse = || {
                let chunks = slab.chunks(CHUNKS_PER_WORKER * rayon::current_num_threads().min(self.options.shards));
                spare.resize_with(chunks.len(), Parsed::default);
                spare
                    .par_iter_mut()
                    .zip(chunks)
                    .with_max_len(1)
                    .for_each(|(parsed, chunk)| parsed.parse(layout, &slab.text, chunk));
            };
            let consume = |(index, (shard, sorter)): (usize, (&mut Shard, &mut Option<Sorter>))| {
                ready.iter().try_for_each(|parsed| {
                    shard.add_messages(&parsed.messages[index])?;
                    match sorter {
                        Some(sorter) => Ok(sorter.add(&parsed.records[index])?),
                        None => shard.add_records(&parsed.records[index]),
                    }
                })
            };
            let flatten = || shards.par_iter_mut().zip(&mut sorters).enumerate().with_max_len(1).try_for_each(consume);
            rayon::join(|| reader.fill(&mut next), || rayon::join(flatten, parse).0).1?;
            std::mem::swap(&mut slab, &mut next);
            std::mem::swap(&mut ready, &mut spare);
            ready.iter_mut().for_each(|parsed| survey.append(std::mem::take(&mut parsed.survey)));
        }
        shards.par_iter_mut().zip(sorters).try_for_each(|(shard, sorter)| {
            if let Some(sorter) = sorter {
                sorter.drain(|records| {
                    self.options.read.check_interrupt()?;
                    shard.add_records(records)
                })?;
            }
            shard.catch_up()
        })
    }
}
