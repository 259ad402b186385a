//! Keeps all cores busy: each slab is parsed while the next is read and the one before is flattened.

use std::io::Read;
use std::path::Path;

use poplake_model::{Footprint, ReadOptions};
use rayon::prelude::*;

use crate::parse::Parsed;
use crate::setting::{Setting, StateSource};
use crate::shard::{Pairer, Shard};
use crate::slabs::{Slab, SlabReader};
use crate::sort::Sorter;
use crate::stop::Stop;
use crate::survey::Survey;

const CHUNKS_PER_WORKER: usize = 8;
/// The last slab takes one more round to be parsed, and another to be flattened.
const ROUNDS_AFTER_END: usize = 2;

pub struct Pipeline<'a> {
    pub setting: &'a Setting<'a>,
    pub options: &'a ReadOptions,
    pub path: &'a Path,
    /// Without the communicators, which are the first lines.
    pub footprint: Footprint,
}

/// A shard, and what its records go through if they must be sorted.
struct Lane<'s, 'a> {
    shard: &'s mut Shard<'a>,
    sorter: Option<Sorter>,
    pairer: Option<Pairer>,
}

impl<'a> Pipeline<'a> {
    pub fn run(
        &self,
        reader: &mut SlabReader<impl Read + Send>,
        shards: &mut [Shard<'a>],
        survey: &mut Survey,
    ) -> Result<(), Stop> {
        let mut lanes: Vec<_> = shards.iter_mut().map(|shard| self.lane(shard)).collect();
        let [mut to_parse, mut to_fill] = <[Slab; 2]>::default();
        let [mut to_flatten, mut parsed] = <[Vec<Parsed>; 2]>::default();
        let mut rounds_after_end = 0;
        while rounds_after_end < ROUNDS_AFTER_END {
            self.options.check_interrupt()?;
            rounds_after_end += usize::from(reader.has_ended());
            let flatten = || self.flatten(&to_flatten, &mut lanes);
            let parse = || self.parse(&to_parse, &mut parsed);
            let ((), (flattened, ())) = rayon::join(|| reader.fill(&mut to_fill), || rayon::join(flatten, parse));
            flattened?;
            std::mem::swap(&mut to_parse, &mut to_fill);
            std::mem::swap(&mut to_flatten, &mut parsed);
            let members = survey.members.len();
            to_flatten.iter_mut().for_each(|chunk| survey.append(std::mem::take(&mut chunk.survey)));
            // Only the whole list tells what limit would do.
            if survey.members.len() == members {
                self.options.check_room(self.path, Footprint { members, ..self.footprint })?;
            }
        }
        lanes.into_par_iter().try_for_each(|lane| self.drain(lane))
    }

    fn lane<'s>(&self, shard: &'s mut Shard<'a>) -> Lane<'s, 'a> {
        let sort_bytes = self.setting.buffers.sort_bytes / self.setting.layout.shards.len();
        let sorter = self.setting.plan.sorts.then(|| Sorter::new(sort_bytes));
        Lane { shard, sorter, pairer: (self.setting.source == StateSource::GpuCalls).then(Pairer::default) }
    }

    fn parse(&self, slab: &Slab, parsed: &mut Vec<Parsed>) {
        let chunks = slab.chunks(CHUNKS_PER_WORKER * rayon::current_num_threads().min(self.setting.buffers.shards));
        parsed.resize_with(chunks.len(), Parsed::default);
        let jobs = parsed.par_iter_mut().zip(chunks).with_max_len(1);
        jobs.for_each(|(parsed, chunk)| parsed.parse(&self.setting.layout, &slab.text, chunk));
    }

    fn flatten(&self, chunks: &[Parsed], lanes: &mut [Lane]) -> Result<(), Stop> {
        let jobs = lanes.par_iter_mut().enumerate().with_max_len(1);
        jobs.try_for_each(|(index, lane)| chunks.iter().try_for_each(|chunk| self.feed(lane, chunk, index)))
    }

    fn feed(&self, lane: &mut Lane, chunk: &Parsed, index: usize) -> Result<(), Stop> {
        lane.shard.add_messages(&chunk.messages[index])?;
        let records = &chunk.records[index];
        match (&mut lane.sorter, &mut lane.pairer) {
            (None, _) => lane.shard.add_records(records)?,
            (Some(sorter), None) => sorter.add(records.iter().copied())?,
            (Some(sorter), Some(pairer)) => {
                sorter.add(records.iter().map(|record| pairer.mark(*record, &self.setting.meanings)))?;
            }
        }
        Ok(())
    }

    fn drain(&self, Lane { shard, sorter, .. }: Lane) -> Result<(), Stop> {
        if let Some(sorter) = sorter {
            sorter.drain(|records| {
                self.options.check_interrupt()?;
                shard.add_records(records)
            })?;
        }
        shard.catch_up()
    }
}
