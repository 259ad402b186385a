//! Follows one thread through the pass.

use poplake_model::Array;
use poplake_results::structure::Work;

use super::catalog::Catalog;
use super::intrusions::{Intrusion, Slot};
use super::noise::{Timed, long_bursts};
use super::per_iteration::Progress;
use super::pictures::Pictures;
use super::plan::Plan;
use super::sums::{Around, Survey, Totals};
use super::team::{Share, Shares};
use crate::bursts::{Burst, Cutter, Parallel, work_in};
use crate::callers::Lines;
use crate::names::Name;
use crate::span::Span;
use crate::trace::{Doing, Interval, Thread};

pub struct Lane<'a> {
    plan: &'a Plan<'a>,
    index: u32,
    thread: &'a Thread,
    is_member: bool,
    cutter: Cutter,
    totals: Totals,
    progress: Progress,
    step: usize,
    /// Its part in the steps of the run's team, and in the parallel regions of its task.
    in_steps: Shares,
    in_regions: Shares,
    /// The latest parallel region's function, as an index into [`Survey::functions`].
    function: Option<u32>,
    /// Since that region began.
    since_fork: Around,
    filer: Filer,
    /// Few threads have any, and there may be a million lanes.
    pending: Option<Box<Pending>>,
    /// Outside the loop, the time since its last call.
    leading_ns: i64,
}

/// The latest intrusions, which may go on.
#[derive(Default)]
struct Pending {
    tracer: Intrusion,
    io: Intrusion,
}

impl<'a> Lane<'a> {
    pub fn new(plan: &'a Plan<'a>, index: u32) -> Self {
        let thread = &plan.subject.threads[index as usize];
        let budget = &plan.subject.budget;
        Self {
            plan,
            index,
            thread,
            is_member: plan.members.binary_search(&index).is_ok(),
            cutter: Cutter::new(thread),
            totals: Totals::default(),
            progress: Progress::default(),
            step: plan.first_step(),
            in_steps: Shares::new(budget),
            in_regions: Shares::new(budget),
            function: None,
            since_fork: Around::default(),
            filer: Filer { window: plan.window, thread: index, is_host: thread.is_host(), held: budget.array() },
            pending: None,
            leading_ns: 0,
        }
    }

    /// Takes the thread's next intervals.
    #[inline(never)]
    pub fn extend(&mut self, intervals: &[Interval], survey: &mut Survey) {
        let Some((first, last)) = intervals.first().zip(intervals.last()) else { return };
        self.plan.subject.budget.keep_pace();
        let window = self.plan.window;
        if window.start_ns <= first.span.start_ns && last.span.end_ns <= window.end_ns {
            for interval in intervals {
                self.push(interval, Some(interval.span), survey);
            }
        } else {
            for interval in intervals {
                self.push(interval, interval.span.within(window), survey);
            }
        }
    }

    /// `part` is what lies in the window.
    #[inline(always)]
    fn push(&mut self, interval: &Interval, part: Option<Span>, survey: &mut Survey) {
        let before = self.cutter.parallel().number;
        let (filer, step) = (&mut self.filer, self.step);
        let lines = self.cutter.push(
            interval,
            &mut survey.callers,
            #[inline(always)]
            |burst| filer.file(burst, step, &mut survey.catalog, &mut survey.pictures),
        );
        if self.filer.held.len().max(self.in_steps.waiting()).max(self.in_regions.waiting()) >= self.plan.held_bursts {
            self.hand_over(1, survey);
        }
        let parallel = self.cutter.parallel();
        if parallel.number != before && parallel.number != 0 {
            self.fork(Some(parallel), survey);
        }
        if self.is_member {
            self.step = self.plan.steps.after(self.step, interval);
            if part != Some(interval.span) || self.leading_ns > 0 {
                let call = if parallel.number == 0 { interval.call.name } else { parallel.function };
                survey.outside.add(interval, call, &mut self.leading_ns);
            }
        }
        let Some(part) = part else { return };
        let time_ns = part.length_ns();
        self.totals.by_doing_ns[interval.doing as usize] += time_ns;
        match interval.doing {
            Doing::Useful => {
                survey.per_iteration.add(&mut self.progress, interval);
                self.compute(
                    interval,
                    work_in(part, interval.span, interval.instructions.get(), interval.cycles.get()),
                );
            }
            Doing::Tracer | Doing::Io => self.intrude(interval, time_ns, survey),
            Doing::Threading | Doing::Runtime if self.is_member && self.plan.members_lead => {
                self.step_share(interval).load.busy_ns += time_ns;
            }
            Doing::Mpi if self.is_member => survey.standstill.iter_mut().for_each(|standstill| standstill.add(part)),
            _ => {}
        }
        if self.is_member {
            self.account(interval, lines, time_ns, survey);
        }
    }

    pub fn finish(mut self, survey: &mut Survey) -> Totals {
        self.plan.subject.budget.keep_pace();
        self.cutter.finish(|burst| self.filer.file(burst, self.step, &mut survey.catalog, &mut survey.pictures));
        self.hand_over(0, survey);
        self.fork(None, survey);
        survey.per_iteration.leave(&mut self.progress);
        if let Some(pending) = self.pending {
            survey.tracer.add(pending.tracer);
            survey.io.add(pending.io);
        }
        survey.outside.reach(Name::NONE, &mut self.leading_ns);
        self.totals
    }

    #[inline(always)]
    fn compute(&mut self, interval: &Interval, work: Work) {
        let add = |share: &mut Share| {
            share.load.busy_ns += work.time_ns;
            share.load.work += work;
        };
        self.totals.work += work;
        if self.is_member {
            add(self.step_share(interval));
        }
        match self.region_share(interval) {
            Some(share) => add(share),
            None => {
                self.totals.serial_ns += work.time_ns;
                self.since_fork.serial_before_ns += work.time_ns;
            }
        }
    }

    fn intrude(&mut self, interval: &Interval, time_ns: i64, survey: &mut Survey) {
        if let Some(share) = self.region_share(interval) {
            share.intruded_ns += time_ns;
        }
        let step = if self.is_member { self.step } else { self.plan.steps.at(interval.span.middle_ns()) };
        let slot = Slot { step, parallel_region: self.cutter.parallel().number, site: 0 };
        let intrusion = self.intrusion(slot, time_ns);
        let pending = self.pending.get_or_insert_default();
        match interval.doing {
            Doing::Tracer => survey.tracer.extend(&mut pending.tracer, intrusion),
            _ => survey.io.extend(&mut pending.io, intrusion),
        }
    }

    fn intrusion(&self, slot: Slot, time_ns: i64) -> Intrusion {
        let is_direct = self.is_member && slot.parallel_region == 0;
        Intrusion { slot, thread: self.index, time_ns, is_direct, ..Intrusion::default() }
    }

    /// What only members are asked.
    #[inline(always)]
    fn account(&mut self, interval: &Interval, lines: Lines, time_ns: i64, survey: &mut Survey) {
        if !matches!(interval.doing, Doing::Useful | Doing::Idle) {
            survey.calls_ns.add((interval.doing, interval.call.name, lines), time_ns);
        }
        let is_inside = self.cutter.parallel().number != 0 && !matches!(interval.doing, Doing::Mpi | Doing::Untraced);
        if is_inside || interval.doing == Doing::Threading {
            self.since_fork.inside_ns += time_ns;
        }
        if !survey.devices.each.is_empty() {
            survey.devices.meet(interval);
        }
    }

    #[inline(always)]
    fn step_share(&mut self, interval: &Interval) -> &mut Share {
        self.in_steps.of_step(self.step, interval.span.start_ns, || self.plan.steps.kind(self.step))
    }

    #[inline(always)]
    fn region_share(&mut self, interval: &Interval) -> Option<&mut Share> {
        let number = self.cutter.parallel().number;
        let function = self.function.filter(|_| number != 0)?;
        Some(self.in_regions.of_step(number.unsigned_abs() as usize, interval.span.start_ns, || function))
    }

    /// Serial time leads up to the `next` region, and the runtime's time counts for the one before.
    fn fork(&mut self, next: Option<Parallel>, survey: &mut Survey) {
        let next = next.map(|next| survey.functions.intern(&(next.function, next.lines)));
        let Around { serial_before_ns, inside_ns } = std::mem::take(&mut self.since_fork);
        let Some(previous) = self.function.or(next) else { return };
        self.function = next;
        if self.is_member {
            let around = &mut survey.task(self.thread.task).around;
            around.entry(previous).or_default().inside_ns += inside_ns;
            if let Some(next) = next {
                around.entry(next).or_default().serial_before_ns += serial_before_ns;
            }
        }
    }

    /// Takes the noise out of its shares, and gives all but the last `kept` to their teams.
    fn hand_over(&mut self, kept: usize, survey: &mut Survey) {
        for (burst, excess_ns) in long_bursts(&self.filer.held, self.plan.least_noise_ns) {
            let middle_ns = burst.span.middle_ns();
            self.in_steps.take_noise(middle_ns, excess_ns);
            if burst.parallel_region != 0 {
                self.in_regions.take_noise(middle_ns, excess_ns);
            } else {
                self.totals.serial_noise_ns += excess_ns;
            }
            let step = if self.is_member { burst.step } else { self.plan.steps.at(middle_ns) };
            let slot = Slot { step, parallel_region: burst.parallel_region, site: burst.variety.site };
            let noise = Intrusion { variety: burst.variety, ..self.intrusion(slot, excess_ns) };
            survey.noise.add(noise);
            survey.long_bursts.push((noise, middle_ns));
            survey.catalog.add_excess(self.index, burst.variety, excess_ns);
        }
        self.filer.held.clear();
        self.in_steps.hand_over(kept, self.index, &mut survey.team);
        if self.in_regions.waiting() > 0 {
            self.in_regions.hand_over(kept, self.index, &mut survey.task(self.thread.task).team);
        }
    }
}

/// Enters a thread's complete bursts into the survey.
struct Filer {
    window: Span,
    thread: u32,
    is_host: bool,
    /// Those that could be noise, and have not been searched for it yet.
    held: Array<Timed>,
}

impl Filer {
    #[inline(never)]
    fn file(&mut self, burst: &Burst, step: usize, catalog: &mut Catalog, pictures: &mut Pictures) {
        let Some(part) = burst.span.within(self.window) else { return };
        let work = work_in(part, burst.span, burst.instructions, burst.cycles);
        let variety = catalog.add(self.thread, burst, part, work);
        pictures.add(self.thread, burst, variety, work.time_ns);
        if let Some(variety) = variety.filter(|_| part == burst.span && self.is_host) {
            let amount = work.instructions.max(1) as f64;
            let pace = part.length_ns() as f64 / amount;
            self.held.push(Timed { span: part, amount, pace, variety, step, parallel_region: burst.parallel_region });
        }
    }
}
