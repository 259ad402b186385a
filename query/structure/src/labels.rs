//! Gives each burst of a run its site and phase.

use poplake_model::Interner;
use poplake_results::structure::{Class, Phase, Site, Structure};

use crate::bursts::{Burst, Cutter, Place};
use crate::callers::Callers;
use crate::class::class_of;
use crate::names::Names;
use crate::span::Span;
use crate::trace::{Interval, Rows, Thread, Trace};

pub struct LabelledBurst<'a> {
    /// An index into the run's threads.
    pub thread: u32,
    pub span: Span,
    pub instructions: Option<i64>,
    pub cycles: Option<i64>,
    /// The innermost user region at its end.
    pub region: Option<&'a str>,
    pub site: &'a str,
    /// An index into the structure's phases. `None` outside the main loop, and for what is too little to be a phase.
    pub phase: Option<u32>,
}

/// Gives the bursts of a span, some at a time, for as long as `visit` returns true. `threads` are those of the trace.
pub fn label_bursts<T: Trace>(
    trace: &mut T,
    threads: &[Thread],
    structure: &Structure,
    span: Span,
    visit: &mut dyn FnMut(&[LabelledBurst]) -> bool,
) -> Result<(), T::Error> {
    let mut labeller = Labeller::new(threads, structure);
    let mut goes_on = true;
    trace.follow_intervals(span, &mut |rows, names| {
        labeller.push(rows);
        goes_on = goes_on && visit(&labeller.take(names));
        goes_on
    })?;
    if goes_on {
        labeller.finish();
        visit(&labeller.take(trace.names()));
    }
    Ok(())
}

/// Takes a scan of the intervals piece by piece.
struct Labeller<'a> {
    phases: &'a [Phase],
    window: Span,
    cutters: Vec<Cutter>,
    callers: Callers,
    places: Interner<Place>,
    /// By place.
    sites: Vec<KnownSite>,
    complete: Vec<(u32, Burst)>,
}

struct KnownSite {
    text: String,
    phases: Vec<(Class, u32)>,
}

impl<'a> Labeller<'a> {
    fn new(threads: &[Thread], structure: &'a Structure) -> Self {
        let main_loop = structure.main_loop.as_ref();
        Self {
            phases: &structure.phases,
            window: main_loop.map_or(Span::ALL, |main_loop| Span::new(main_loop.start_ns, main_loop.end_ns)),
            cutters: threads.iter().map(Cutter::new).collect(),
            callers: Callers::default(),
            places: Interner::default(),
            sites: Vec::new(),
            complete: Vec::new(),
        }
    }

    fn push(&mut self, rows: Rows<Interval>) {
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
    fn finish(&mut self) {
        for (thread, cutter) in (0..).zip(&mut self.cutters) {
            cutter.finish(|burst| self.complete.push((thread, *burst)));
        }
    }

    /// The bursts that have been completed since the last time.
    fn take<'b>(&'b mut self, names: &'b Names) -> Vec<LabelledBurst<'b>> {
        let places = Vec::from_iter(self.complete.iter().map(|(_, burst)| self.places.intern(&burst.place)));
        for fresh in &self.places.values()[self.sites.len()..] {
            self.sites.push(KnownSite::new(&fresh.site(&self.callers, names), self.phases));
        }
        let label = |((thread, burst), place): ((u32, Burst), u32)| {
            let site = &self.sites[place as usize];
            let class = class_of(&burst);
            let phase = site.phases.iter().find(|(own, _)| *own == class).map(|(_, index)| *index);
            LabelledBurst {
                thread,
                span: burst.span,
                instructions: burst.instructions,
                cycles: burst.cycles,
                region: names.text(burst.last_region),
                site: &site.text,
                phase: phase.filter(|_| burst.span.within(self.window).is_some()),
            }
        };
        self.complete.drain(..).zip(places).map(label).collect()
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
