//! Hardware counters, and whatever else a tracer measures along a thread.

use poplake_flatten::Counter;
use poplake_model::{EventKind, EventLabel, Interner};
use rustc_hash::FxHashMap;

use crate::format::codes::value_type;
use crate::format::definitions::{Definitions, MetricMember};

const INSTRUCTION_NAMES: [&str; 2] = ["PAPI_TOT_INS", "instructions"];
const CYCLE_NAMES: [&str; 3] = ["PAPI_TOT_CYC", "cycles", "cpu-cycles"];
/// Added to the first type of counter readings. The types below belong to counters with a fixed one.
const FIRST_FREE_COUNTER: u32 = 10_000;
/// The type of the first metric that is no running total.
const FIRST_GAUGE: u32 = 1_000_000;
/// Events hold integers, so a floating-point value keeps this many decimals.
const DECIMALS: i32 = 3;

pub struct Metrics {
    pub all: Vec<Metric>,
    /// By the id of a class or an instance, the index of each of its members.
    classes: FxHashMap<u32, Vec<usize>>,
}

pub struct Metric {
    pub event_type: u32,
    /// Its readings are stored as the rise since the previous one.
    pub is_running_total: bool,
    /// Set for the two that intervals hold.
    pub counter: Option<Counter>,
    name: String,
    is_float: bool,
    precision: i32,
}

impl Metrics {
    /// Members of one name are one metric, since a tracer may define them again for each process.
    pub fn new(definitions: &Definitions) -> Self {
        let mut all: Vec<Metric> = Vec::new();
        let mut names = Interner::default();
        let mut by_member = FxHashMap::default();
        for (id, member) in &definitions.metric_members {
            let name = definitions.text(member.name);
            let index = names.intern(&(name, member.is_running_total, member.value_type)) as usize;
            if index == all.len() {
                all.push(Metric::new(name, member, &all));
            }
            by_member.insert(*id, index);
        }
        let members_of = |class: &u32| -> Option<Vec<usize>> {
            definitions.metric_classes.get(class)?.iter().map(|member| by_member.get(member).copied()).collect()
        };
        let ids = definitions.metric_classes.keys().map(|class| (class, class)).chain(&definitions.metric_instances);
        Self { all, classes: ids.filter_map(|(id, class)| Some((*id, members_of(class)?))).collect() }
    }

    /// Indices into `all`, in the order of a record's values.
    pub fn members(&self, class: u32) -> Option<&[usize]> {
        self.classes.get(&class).map(Vec::as_slice)
    }
}

impl Metric {
    fn new(name: &str, member: &MetricMember, earlier: &[Self]) -> Self {
        let is_float = member.value_type == value_type::F64;
        let is_free = |counter: &Counter| earlier.iter().all(|metric| metric.counter != Some(*counter));
        let counter = counter_named(name).filter(|_| member.is_running_total && !is_float).filter(is_free);
        let index = earlier.len() as u32;
        let event_type = match counter {
            Some(Counter::Instructions) => EventKind::Instructions.id(),
            Some(Counter::Cycles) => EventKind::Cycles.id(),
            None if member.is_running_total => EventKind::CounterReading.id() + FIRST_FREE_COUNTER + index,
            None => FIRST_GAUGE + index,
        };
        let precision = i32::from(is_float) * DECIMALS - member.exponent.clamp(-30, 30) as i32;
        Self { event_type, is_running_total: member.is_running_total, counter, name: name.into(), is_float, precision }
    }

    /// A record's bits as the integer that is stored.
    #[inline]
    pub fn value(&self, bits: u64) -> i64 {
        if self.is_float { (f64::from_bits(bits) * 10_f64.powi(DECIMALS)).round() as i64 } else { bits.cast_signed() }
    }

    pub fn label(&self) -> EventLabel {
        let (label, meaning) = match self.counter {
            Some(Counter::Instructions) => (INSTRUCTION_NAMES[0], Some("instructions")),
            Some(Counter::Cycles) => (CYCLE_NAMES[0], Some("cycles")),
            None => (self.name.as_str(), None),
        };
        EventLabel {
            event_type: self.event_type,
            value: None,
            label: label.to_owned(),
            precision: Some(self.precision).filter(|digits| *digits != 0),
            meaning: meaning.map(str::to_owned),
        }
    }
}

fn counter_named(name: &str) -> Option<Counter> {
    if INSTRUCTION_NAMES.contains(&name) {
        Some(Counter::Instructions)
    } else {
        CYCLE_NAMES.contains(&name).then_some(Counter::Cycles)
    }
}
