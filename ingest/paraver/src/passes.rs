//! Reads a trace, and starts again when a guess about it proves wrong.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::sync::atomic::Ordering;

use poplake_model::input::{self, Fingerprint};
use poplake_model::tally::TallyPlan;
use poplake_model::{Error, Footprint, MAX_LINE_BYTES, ReadOptions, Result, Run, Sink};

use crate::buffers::Buffers;
use crate::companions::Companions;
use crate::conclude::{Conclusion, INCOMPLETE_LINE};
use crate::foreign;
use crate::header::Header;
use crate::layout::Layout;
use crate::meanings::Meanings;
use crate::pipeline::Pipeline;
use crate::setting::{Plan, Setting, StateSource};
use crate::shard::Shard;
use crate::slabs::{FileEnd, SlabReader};
use crate::stop::Stop;
use crate::survey::Survey;
use crate::task_runtime::TaskRuntime;

pub struct Trace<'a> {
    pub path: &'a Path,
    pub name: &'a str,
    pub companions: &'a Companions,
    pub options: &'a ReadOptions,
    pub buffers: Buffers,
    pub sink: &'a dyn Sink,
}

enum Pass {
    Done(Box<Run>),
    Again(Plan),
}

impl Trace<'_> {
    pub fn read(&self) -> Result<Run> {
        let progress_before = self.options.progress.load(Ordering::Relaxed);
        let mut plan = Plan::default();
        loop {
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
            self.options.progress.store(progress_before, Ordering::Relaxed);
        }
    }

    fn pass(&self, plan: Plan) -> Result<Pass, Stop> {
        let mut file = BufReader::new(input::open(self.path, &self.options.progress)?);
        let mut fingerprint = Fingerprint::default();
        let (header, header_lines) = self.header(&mut file, &mut fingerprint)?;
        let footprint = Footprint { threads: header.threads(), ..self.companions.footprint };
        self.options.check_room(self.path, footprint)?;
        let setting = self.setting(header, plan);
        let layout = &setting.layout;
        let tally =
            TallyPlan::new(&layout.threads, setting.header.end_ns, layout.shards.len(), self.options.memory_limit);
        let mut shards: Vec<_> =
            layout.shards.iter().map(|tasks| Shard::new(&setting, tasks.clone(), &tally, self.sink)).collect();

        let mut survey = Survey { lines: header_lines, ..Survey::default() };
        let mut reader = SlabReader::new(file, fingerprint, self.buffers.slab_bytes, plan.drops_tail);
        let pipeline = Pipeline { setting: &setting, options: self.options, path: self.path, footprint };
        // Inside the pool, no thread has to be woken between one slab and the next.
        rayon::scope(|_| pipeline.run(&mut reader, &mut shards, &mut survey))?;
        let end = reader.into_end().map_err(|cause| Error::at_line(self.path, survey.lines + 1, cause))?;
        self.judge(Conclusion::new(&setting, survey, shards), end, &tally)
    }

    fn setting(&self, header: Header, plan: Plan) -> Setting<'_> {
        let Companions { labels, rows, event_map, .. } = self.companions;
        let cpu_rows = if plan.follows_cpus { header.cpus as u32 } else { 0 };
        let layout = Layout::new(&header, rows, self.buffers.shards, cpu_rows);
        let meanings = Meanings::resolve(labels, &event_map.choices);
        let task_runtime = TaskRuntime::find(labels);
        let source = plan.source.unwrap_or_else(|| StateSource::guess(labels, &layout, task_runtime.as_ref()));
        Setting {
            name: self.name,
            labels,
            rows,
            header,
            layout,
            meanings,
            task_runtime,
            source,
            plan,
            buffers: self.buffers,
        }
    }

    /// Accepts a pass, refuses the trace, or plans another pass.
    fn judge(&self, conclusion: Conclusion, end: FileEnd, tally: &TallyPlan) -> Result<Pass, Stop> {
        let plan = conclusion.setting.plan;
        if let Some(source) = conclusion.better_source() {
            return Ok(Pass::Again(Plan { source: Some(source), ..plan }));
        }
        let cut_off = if plan.drops_tail { Some(INCOMPLETE_LINE) } else { conclusion.cut_off_evidence(&end) };
        if let Some(evidence) = cut_off {
            if !self.options.allow_partial {
                let line = conclusion.survey.lines + u64::from(end.stream_is_cut);
                return Err(Error::cut_off(self.path, line, evidence).into());
            }
            if end.lacks_line_break && !end.stream_is_cut && !plan.drops_tail {
                return Ok(Pass::Again(Plan { drops_tail: true, ..plan }));
            }
        }
        conclusion.check_usable(cut_off)?;
        if conclusion.should_follow_cpus() {
            return Ok(Pass::Again(Plan { follows_cpus: true, ..plan }));
        }
        let run = conclusion.into_run(cut_off, tally)?;
        Ok(Pass::Done(Box::new(Run { content_hash: end.content_hash, ..run })))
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
            return match (parse_first_line(&line, file.limit() == 0), foreign::advice(self.path)) {
                (Ok(None), _) => continue,
                (Ok(Some(header)), _) => Ok((header, number)),
                (Err(_), Some(advice)) => Err(Error::input(self.path, format!("not a Paraver trace: {advice}"))),
                (Err(cause), None) => Err(Error::at_line(self.path, number, cause)),
            };
        }
        Err(Error::input(self.path, "the file is empty"))
    }
}

/// `None` for a blank line.
fn parse_first_line(line: &[u8], is_too_long: bool) -> Result<Option<Header>, String> {
    if line.starts_with(&[0xff, 0xfe]) || line.starts_with(&[0xfe, 0xff]) {
        return Err("the file is UTF-16; a trace is ASCII".to_owned());
    }
    let text = input::decode(line);
    if text.trim().is_empty() {
        return Ok(None);
    }
    if text.trim_end().contains('\r') && text.starts_with('#') {
        return Err("its lines end in CR alone, not in LF".to_owned());
    }
    if is_too_long {
        return Err(format!("the first line is longer than the limit of {} MiB", MAX_LINE_BYTES >> 20));
    }
    Header::parse(&text).map(Some)
}
