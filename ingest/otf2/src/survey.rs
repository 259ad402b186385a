//! A look at both ends of every location's events, before any is read in full.
//!
//! It gives the run's span, from which all times count, and finds missing and cut-off files before work is spent.

use poplake_model::{CUT_OFF, Diagnostics, Error, Fault, ReadOptions, Result, max_time_ns};
use rayon::prelude::*;

use crate::anomalies::{MISSING_DEFINITIONS, MISSING_EVENTS};
use crate::archive::Archive;
use crate::clock::{Correction, Timebase};
use crate::format::event_file::EventFile;
use crate::format::local::Mappings;
use crate::layout::Layout;

/// Enough for the first event, and for a small file in one piece.
const WINDOW_BYTES: usize = 64 << 10;

pub struct Survey {
    pub timebase: Timebase,
    /// Some location has offsets that align its clock with the others'.
    pub has_clock_offsets: bool,
    pub is_partial: bool,
    pub diagnostics: Diagnostics,
}

#[derive(Default)]
struct Ends {
    /// The corrected ticks of the first and last event.
    span: Option<(i128, i128)>,
    has_clock_offsets: bool,
    lacks_definitions: bool,
    lacks_events: bool,
    is_cut_off: bool,
}

impl Survey {
    pub fn new(archive: &Archive, layout: &Layout, options: &ReadOptions) -> Result<Self> {
        let outcomes: Vec<_> = layout.locations.par_iter().map(|id| Ends::of(archive, *id, options)).collect();
        // The first damaged location is named, whichever was found first.
        let all = outcomes.into_iter().collect::<Result<Vec<_>>>()?;
        let count = |applies: fn(&Ends) -> bool| all.iter().filter(|ends| applies(ends)).count() as u64;

        let mut diagnostics = Diagnostics::default();
        diagnostics.add(&CUT_OFF, count(|ends| ends.is_cut_off));
        diagnostics.add(&MISSING_EVENTS, count(|ends| ends.lacks_events));
        note_missing_definitions(archive, layout, &all, &mut diagnostics);
        Ok(Self {
            timebase: timebase(archive, &all)?,
            has_clock_offsets: all.iter().any(|ends| ends.has_clock_offsets),
            is_partial: all.iter().any(|ends| ends.is_cut_off || ends.lacks_events),
            diagnostics,
        })
    }
}

impl Ends {
    fn of(archive: &Archive, location: u64, options: &ReadOptions) -> Result<Self> {
        options.check_interrupt()?;
        let Some(mut file) = archive.events(location, Mappings::default(), WINDOW_BYTES)? else {
            let lacks_events = archive.definitions.locations[&location].events > 0;
            if lacks_events && !options.allow_partial {
                let cause = "the event file is missing; --allow-partial analyses the run without it";
                return Err(Error::input(&archive.events_path(location), cause));
            }
            return Ok(Self { lacks_events, ..Self::default() });
        };
        let first_tick = file.advance()?;
        let (last_tick, is_cut_off) = file.last_tick()?;
        if is_cut_off && !options.allow_partial {
            return Err(cut_off(&file));
        }
        let local = archive.local_definitions(location)?;
        let correction = local.as_ref().map(|(local, _)| Correction::new(&local.clock_offsets)).unwrap_or_default();
        Ok(Self {
            span: first_tick.zip(last_tick).map(|(first, last)| (correction.apply(first), correction.apply(last))),
            has_clock_offsets: !correction.is_empty(),
            lacks_definitions: local.is_none(),
            lacks_events: false,
            is_cut_off,
        })
    }
}

fn cut_off(file: &EventFile) -> Error {
    let cause = Fault::CutOff { evidence: file.records.cut_off_evidence() };
    Error::Input { path: file.records.path().to_owned(), line: None, cause }
}

fn timebase(archive: &Archive, all: &[Ends]) -> Result<Timebase> {
    let ticks = || all.iter().filter_map(|ends| ends.span).flat_map(|(first, last)| [first, last]);
    let Some((first, last)) = ticks().min().zip(ticks().max()) else {
        return Err(Error::input(&archive.anchor_path, "the archive has no events on any thread"));
    };
    let max_ns = max_time_ns(all.len());
    Timebase::new(first, last, archive.definitions.ticks_per_second, max_ns).ok_or_else(|| {
        let cause = format!("the events span more than the limit of {max_ns} ns: a timestamp or the clock is damaged");
        Error::input(&archive.anchor_path, cause)
    })
}

/// The format lets these files be absent, but Score-P always writes them, and its events are wrong without.
fn note_missing_definitions(archive: &Archive, layout: &Layout, all: &[Ends], diagnostics: &mut Diagnostics) {
    let with_events = || layout.locations.iter().zip(all).filter(|(_, ends)| ends.span.is_some());
    let lacking: Vec<u64> = with_events().filter(|(_, ends)| ends.lacks_definitions).map(|(id, _)| *id).collect();
    let Some(first) = lacking.first().filter(|_| archive.anchor.creator.starts_with("Score-P")) else { return };
    let message = format!(
        "{} files of local definitions are missing, such as {first}.def: their threads' regions and times may be wrong",
        lacking.len()
    );
    diagnostics.describe(&MISSING_DEFINITIONS, lacking.len() as u64, message);
}
