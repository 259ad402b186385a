//! Gives each burst of a run its site and phase.

use poplake_results::structure::{Class, Phase, Site, Structure};
use rustc_hash::FxHashMap;

use crate::bursts::{Burst, Cutter, Place};
use crate::callers::Callers;
use crate::class::class_of;
use crate::names::Names;
use crate::span::Span;
use crate::trace::{Interval, Rows, Thread};

pub struct LabelledBurst<'a> {
    /// An index into the run's threads.
    pub thread: u32,
    pub span: Span,
    pub instructions: Option<i64>,
    pub cycles: Option<i64>,
    /// The innermost user region at its end.
    pub region: Option<&'a str>,
    pub site: &'a str,
    /// `None` outside the main loop, and for what is too little to be a phase.
    pub phase: Option<&'a str>,
    /// The same, as an index into the structure's phases.
    pub phase_index: Option<u32>,
}

/// Takes a scan of the intervals piece by piece.
pub struct Labeller<'a> {
    phases: &'a [Phase],
    window: Span,
    cutters: Vec<Cutter>,
    callers: Callers,
    sites: FxHashMap<Place, KnownSite>,
    complete: Vec<(u32, Burst)>,
}

struct KnownSite {
    text: String,
    phases: Vec<(Class, u32)>,
}

impl<'a> Labeller<'a> {
    pub fn new(threads: &[Thread], structure: &'a Structure) -> Self {
        let main_loop = structure.main_loop.as_ref();
        Self {
            phases: &structure.phases,
            window: main_loop.map_or(Span::ALL, |main_loop| Span::new(main_loop.start_ns, main_loop.end_ns)),
            cutters: threads.iter().map(Cutter::new).collect(),
            callers: Callers::default(),
            sites: FxHashMap::default(),
            complete: Vec::new(),
        }
    }

    pub fn push(&mut self, rows: Rows<Interval>) {
        match rows {
            Rows::Callers(callers) => self.callers.add(callers),
            Rows::Main(intervals) => {
                for interval in intervals {
                    let keep = |burst: &Burst| self.complete.push((interval.thread, *burst));
                    self.cutters[interval.thread as usize].push(interval, &mut self.callers, keep);
                }
            }
        }
    }

    /// Completes the bursts that the scan ended in.
    pub fn finish(&mut self) {
        for (thread, cutter) in (0..).zip(&mut self.cutters) {
            cutter.finish(|burst| self.complete.push((thread, *burst)));
        }
    }

    /// Gives the bursts that have been completed since the last time.
    pub fn drain(&mut self, names: &Names, mut visit: impl FnMut(LabelledBurst)) {
        for (thread, burst) in self.complete.drain(..) {
            let know = || KnownSite::new(&burst.place.site(&self.callers, names), self.phases);
            let site = self.sites.entry(burst.place).or_insert_with(know);
            let class = class_of(&burst);
            let phase = site.phases.iter().find(|(own, _)| *own == class).map(|(_, index)| *index);
            let phase_index = phase.filter(|_| burst.span.within(self.window).is_some());
            visit(LabelledBurst {
                thread,
                span: burst.span,
                instructions: burst.instructions,
                cycles: burst.cycles,
                region: names.text(burst.last_region),
                site: &site.text,
                phase: phase_index.map(|index| self.phases[index as usize].name.as_str()),
                phase_index,
            });
        }
    }
}

impl KnownSite {
    fn new(site: &Site, phases: &[Phase]) -> Self {
        let mut known = Self { text: site.to_string(), phases: Vec::new() };
        for (index, phase) in (0..).zip(phases) {
            let members = phase.members.iter().filter(|member| member.site == *site);
            known.phases.extend(members.flat_map(|member| &member.classes).map(|class| (*class, index)));
        }
        known
    }
}
