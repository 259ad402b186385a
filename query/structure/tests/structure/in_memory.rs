//! Reads a Paraver trace into memory and analyses it, without a lake.

use std::ops::Range;
use std::path::Path;
use std::sync::Mutex;

use poplake_model::{ABSENT, Activity, Batch, Dictionary, Event, ReadOptions, Reader, Sink};
use poplake_paraver::Paraver;
use poplake_replay::{DEFAULT_EAGER_LIMIT, Graph, Recorder};
use poplake_results::structure::Structure;
use poplake_structure::trace::{Call, Caller, Count, Doing, Interval, Rows, Subject, Trace, Wait};
use poplake_structure::{Analysis, Callee, Names, SourceLines, Span, SpeedUp, SpeedUps};

#[derive(Default)]
pub struct InMemory {
    names: Names,
    calls: Vec<Call>,
    intervals: Vec<Interval>,
    waits: Vec<Wait>,
    events: Vec<Event>,
    callers: Vec<Caller>,
    graph: Option<Graph>,
    /// The threads of each part.
    pub parts: Vec<Range<u32>>,
}

pub fn analyse(path: &Path) -> Analysis {
    let (mut trace, subject) = read(path);
    let Ok(mut analysis) = poplake_structure::analyse(&mut trace, &subject);
    if let Some(trials) = &analysis.trials {
        analysis.structure.findings = trials.run(trace.graph.as_ref().unwrap());
    }
    analysis
}

pub fn replay_growth(path: &Path, structure: &mut Structure, causes: Vec<SpeedUp>) {
    let (mut trace, subject) = read(path);
    let Ok(speed_ups) = SpeedUps::new(&mut trace, &subject, structure, causes);
    if let Some(speed_ups) = speed_ups {
        structure.findings = speed_ups.run(trace.graph.as_ref().unwrap());
    }
}

pub fn read(path: &Path) -> (InMemory, Subject) {
    let (collector, options) = (Collector::default(), ReadOptions::default());
    let recorder = Recorder::new(&collector, &options.budget);
    let mut run = Paraver.read(path, &options, &recorder).unwrap().remove(0);
    let recording = recorder.finish(&mut run);
    let graph = recording.map(|recording| recording.replay(&mut run, DEFAULT_EAGER_LIMIT, &collector).unwrap());
    let mut trace = InMemory { graph, ..collector.0.into_inner().unwrap() };
    let subject = Subject::new(&run.facts, &run.threads);
    let index = |row: &poplake_model::Thread| subject.index_of(row.task, row.thread).filter(|_| row.app == 1);
    let indices: Vec<Option<u32>> = run.threads.iter().map(index).collect();
    let renumber = |thread: &mut u32| indices[*thread as usize].map(|index| *thread = index).is_some();
    trace.calls.retain_mut(|row| renumber(&mut row.thread));
    trace.intervals.retain_mut(|row| renumber(&mut row.thread));
    trace.events.retain_mut(|row| renumber(&mut row.thread));
    let lines = SourceLines::new(&run.event_labels, &mut trace.names);
    let caller = |event: &Event| lines.caller(event.thread, event.time_ns, event.event_type, event.value);
    trace.callers = trace.events.iter().filter_map(caller).collect();
    (trace, subject)
}

impl Trace for InMemory {
    type Error = std::convert::Infallible;

    fn scan_calls(&mut self, _: &[u32], visit: &mut dyn FnMut(Rows<Call>)) -> Result<(), Self::Error> {
        visit(Rows::Callers(&self.callers));
        visit(Rows::Main(&self.calls));
        Ok(())
    }

    fn follow_intervals(
        &mut self,
        span: Span,
        visit: &mut dyn FnMut(Rows<Interval>, &Names) -> bool,
    ) -> Result<(), Self::Error> {
        visit(Rows::Callers(&self.callers), &self.names);
        let touching = Vec::from_iter(self.intervals.iter().copied().filter(|row| row.span.distance_ns(span) == 0));
        visit(Rows::Main(&touching), &self.names);
        Ok(())
    }

    fn scan_waits(&mut self, _: Span, visit: &mut dyn FnMut(&[Wait])) -> Result<(), Self::Error> {
        visit(&self.waits);
        Ok(())
    }

    fn names(&self) -> &Names {
        &self.names
    }

    fn names_mut(&mut self) -> &mut Names {
        &mut self.names
    }

    fn parts(&self, _: Span) -> Vec<(Range<u32>, Self)> {
        self.parts.iter().map(|threads| (threads.clone(), self.part(threads))).collect()
    }
}

impl InMemory {
    fn part(&self, threads: &Range<u32>) -> Self {
        let own = |thread: u32| threads.contains(&thread).then(|| thread - threads.start);
        Self {
            names: self.names.clone(),
            intervals: self
                .intervals
                .iter()
                .filter_map(|row| Some(Interval { thread: own(row.thread)?, ..*row }))
                .collect(),
            callers: self.callers.iter().filter_map(|row| Some(Caller { thread: own(row.thread)?, ..*row })).collect(),
            ..Self::default()
        }
    }
}

#[derive(Default)]
struct Collector(Mutex<InMemory>);

impl Sink for Collector {
    fn write(&self, _: &[poplake_model::Thread], batch: Batch<'_>) -> poplake_model::Result<()> {
        let InMemory { names, calls, intervals, waits, events, .. } = &mut *self.0.lock().unwrap();
        match batch {
            Batch::Intervals(rows, dictionary) => intervals.extend(convert_intervals(rows, dictionary, names)),
            Batch::Calls(rows, dictionary) => {
                let sites = dictionary.sites.values();
                let callees: Vec<_> = sites.iter().map(|site| callee(names, dictionary.text(site.name))).collect();
                calls.extend(rows.iter().map(|row| Call {
                    thread: row.thread,
                    span: Span::new(row.start_ns, row.end_ns),
                    callee: callees[row.site as usize],
                    kind: sites[row.site as usize].kind,
                    is_task: sites[row.site as usize].event_type == poplake_model::EventKind::TaskFunction.id(),
                }));
            }
            Batch::ReplaySteps(rows, places) => {
                let callees: Vec<_> = places.iter().map(|place| callee(names, place.call.as_deref())).collect();
                waits.extend(rows.iter().map(|row| Wait {
                    span: Span::new(row.start_ns, row.end_ns),
                    call: callees[row.place as usize],
                    ideal_ns: row.ideal.map_or(0, |wait| wait.ns),
                }));
            }
            Batch::Events(rows) => events.extend(rows),
            _ => {}
        }
        Ok(())
    }

    fn restart(&self) -> poplake_model::Result<()> {
        *self.0.lock().unwrap() = InMemory::default();
        Ok(())
    }
}

fn convert_intervals(rows: &[poplake_model::Interval], dictionary: &Dictionary, names: &mut Names) -> Vec<Interval> {
    let mut meaning = |context: &poplake_model::Context| {
        let call = callee(names, dictionary.text(context.call));
        let activity = Activity::from_id(context.state);
        let doing = Doing::of(activity, context.call_kind, call, context.flushing, context.in_posix_io);
        (doing, call, callee(names, dictionary.innermost(context.region)).name)
    };
    let meanings: Vec<_> = dictionary.contexts.values().iter().map(&mut meaning).collect();
    let present = |value: i64| (value != ABSENT).then_some(value);
    let convert = |row: &poplake_model::Interval| {
        let (doing, call, region) = meanings[row.context as usize];
        let [instructions, cycles] = row.counters.map(Count);
        let (span, parallel_region) = (Span::new(row.start_ns, row.end_ns), present(row.parallel_region).unwrap_or(0));
        Interval {
            thread: row.thread,
            span,
            doing,
            call,
            region,
            parallel_region,
            instructions,
            cycles,
            burst_goes_on: row.burst_ns == 0,
        }
    };
    rows.iter().map(convert).collect()
}

fn callee(names: &mut Names, text: Option<&str>) -> Callee {
    text.map(|text| names.callee(text)).unwrap_or_default()
}
