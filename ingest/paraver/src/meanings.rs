//! What each event type means. Extrae has renumbered several, so a type is found by label first and number second.

use poplake_flatten::{Counter, Detail};
use poplake_model::CallKind;
use rustc_hash::FxHashMap;

use crate::labels::Labels;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Meaning {
    Counter(Counter),
    CounterSet,
    /// Any event of the five MPI types ends the open MPI call.
    Mpi {
        is_io: bool,
    },
    /// A new value replaces the old one.
    Step(CallKind, Option<&'static str>),
    /// A new value nests inside the old one.
    Stack(CallKind, Option<&'static str>),
    /// A user's type with named values, each of which is a region until the next.
    Marker,
    Fork,
    ParallelFunction,
    /// Describes the call entered at the same instant.
    Detail(Family, Detail),
    /// Shows that a runtime is in use, and nothing more.
    Sign(&'static str),
    Application,
    TracingMode,
    FailedPollTime,
    /// Stays an event, which the SQL library finds by this name.
    Stored(&'static str),
}

impl Meaning {
    /// The runtime that an event of this meaning shows to be in use.
    pub fn runtime(self) -> Option<&'static str> {
        match self {
            Self::Step(_, runtime) | Self::Stack(_, runtime) => runtime,
            Self::Sign(runtime) => Some(runtime),
            Self::ParallelFunction => Some("OpenMP"),
            _ => None,
        }
    }

    /// Whether it is a plain call or range, which the value 0 ends.
    pub fn has_exits(self) -> bool {
        matches!(self, Self::Mpi { .. } | Self::Step(..) | Self::Stack(..))
    }

    /// Whether one type at most may have it.
    fn is_unique(self) -> bool {
        matches!(self, Self::Counter(_) | Self::Stored(_) | Self::ParallelFunction | Self::Fork)
    }
}

/// The calls that have details.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    Mpi,
    Posix,
    Copy,
}

impl Family {
    pub const COUNT: usize = 3;
}

pub const COLLECTIVE_SENT: u32 = 50_100_001;
pub const COLLECTIVE_RECEIVED: u32 = 50_100_002;
pub const COMMUNICATOR: u32 = 50_100_004;
pub const FILE_NAME: u32 = 40_000_059;
pub const TRACER_START: u32 = 40_000_002;
/// Nanos++ and Nanos6, through Extrae.
pub const OMPSS_THREAD_STATE: u32 = 9_000_000;
pub const SAMPLE: &str = "sample";

/// Regions nest, so each further marker type multiplies the distinct nests. The others stay events.
const MAX_MARKER_TYPES: usize = 4;

/// How to find the types of one meaning.
#[derive(Clone, Copy)]
struct Rule {
    meaning: Meaning,
    /// The usual ones, which count if no label fits.
    numbers: &'static [u32],
    /// How its labels begin, in lower case. `$` stands for the label's end.
    labels: &'static [&'static str],
    /// Its name in an event map.
    name: Option<&'static str>,
}

const fn rule(meaning: Meaning, numbers: &'static [u32]) -> Rule {
    Rule { meaning, numbers, labels: &[], name: None }
}

const fn gpu_metric(name: &'static str, labels: &'static [&'static str]) -> Rule {
    rule(Meaning::Stored(name), &[]).labelled(labels).remapped_as(name)
}

impl Rule {
    const fn labelled(self, labels: &'static [&'static str]) -> Self {
        Self { labels, ..self }
    }

    const fn remapped_as(self, name: &'static str) -> Self {
        Self { name: Some(name), ..self }
    }
}

const RULES: &[Rule] = {
    use CallKind::{Flush, GpuApi, Kernel, Ompss, Openmp, PosixIo, Pthread, Region, Runtime, Transfer};
    use Meaning::{
        Application, CounterSet, FailedPollTime, Fork, Mpi, ParallelFunction, Sign, Stack, Step, Stored, TracingMode,
    };
    const OPENMP: Option<&str> = Some("OpenMP");
    const CUDA: Option<&str> = Some("CUDA");
    const HIP: Option<&str> = Some("HIP");
    &[
        rule(Meaning::Counter(Counter::Instructions), &[42_000_050])
            .labelled(&["papi_tot_ins"])
            .remapped_as("instructions"),
        rule(Meaning::Counter(Counter::Cycles), &[42_000_059]).labelled(&["papi_tot_cyc"]).remapped_as("cycles"),
        rule(CounterSet, &[41_999_999]),
        rule(Mpi { is_io: false }, &[50_000_001, 50_000_002, 50_000_003, 50_000_004]),
        rule(Mpi { is_io: true }, &[50_000_005]),
        rule(Meaning::Detail(Family::Mpi, Detail::Bytes), &[COLLECTIVE_SENT, 50_000_110]),
        rule(Meaning::Detail(Family::Mpi, Detail::ReceivedBytes), &[COLLECTIVE_RECEIVED]),
        rule(Meaning::Detail(Family::Mpi, Detail::IsRoot), &[50_100_003]),
        rule(Meaning::Detail(Family::Mpi, Detail::Communicator), &[COMMUNICATOR]),
        rule(FailedPollTime, &[50_000_301, 50_000_303, 50_000_305, 50_000_307]),
        rule(Application, &[40_000_001]),
        rule(TracingMode, &[40_000_018]),
        rule(Step(Runtime, None), &[TRACER_START]),
        rule(Step(Flush, None), &[40_000_003]).labelled(&["flushing traces$"]),
        rule(Step(PosixIo, None), &[40_000_004]).labelled(&["i/o calls$"]),
        rule(Meaning::Detail(Family::Posix, Detail::Descriptor), &[40_000_010]),
        rule(Meaning::Detail(Family::Posix, Detail::Bytes), &[40_000_011]),
        rule(Meaning::Detail(Family::Posix, Detail::IsFile), &[40_000_013]),
        rule(Meaning::Detail(Family::Posix, Detail::File), &[FILE_NAME]),
        rule(Meaning::Detail(Family::Posix, Detail::Offset), &[40_000_075]),
        rule(Stored("mpi_time"), &[54_000_009]).labelled(&["elapsed time in mpi$"]),
        rule(Stored(SAMPLE), &[30_000_000]),
        rule(Stack(Region, None), &[60_000_019, 9003, 9004, 9600, 81_000]),
        rule(Fork, &[60_000_001, 60_002]).labelled(&["parallel (omp)$", "openmp parallel$"]),
        rule(ParallelFunction, &[60_000_018, 60_012])
            .labelled(&["executed openmp parallel function$", "openmp parallel function$"]),
        rule(Stack(Openmp, None), &[60_000_002, 60_000_005, 60_000_011, 60_000_016, 60_000_022, 60_000_023]),
        rule(Stack(Openmp, OPENMP), &[60_003, 60_004, 60_018]),
        rule(Sign("OpenMP"), &[60_000, 70_003, 70_007]).labelled(&["ompt "]),
        rule(Stack(Pthread, Some("Pthreads")), &[61_000_000]),
        rule(Sign("Pthreads"), &[60_000_020]),
        rule(Stack(Ompss, Some("OmpSs")), &[9_200_001]),
        rule(Sign("OmpSs"), &[OMPSS_THREAD_STATE]),
        rule(Step(GpuApi, CUDA), &[63_000_000]).labelled(&["cuda library call$"]).remapped_as("cuda_calls"),
        rule(Step(Kernel, CUDA), &[63_000_006])
            .labelled(&["cuda kernel$", "cuda kernel execution$"])
            .remapped_as("kernel"),
        rule(Step(Transfer, CUDA), &[63_000_001])
            .labelled(&["cuda memcpy kernel$", "cuda memory transfer$"])
            .remapped_as("memcpy"),
        rule(Step(Transfer, CUDA), &[63_000_007]).labelled(&["nccl kernel$"]).remapped_as("nccl"),
        rule(Step(Kernel, CUDA), &[]).labelled(&["cuda graphs exec name$"]).remapped_as("graph"),
        rule(Meaning::Detail(Family::Copy, Detail::Bytes), &[63_000_002, 63_000_004, 63_500_004]),
        rule(Step(GpuApi, HIP), &[63_500_000]).labelled(&["hip library call$", "hip api"]),
        rule(Step(Kernel, HIP), &[63_500_006]).labelled(&["hip kernel$", "hip kernel execution$"]),
        rule(Step(Transfer, HIP), &[63_500_001]).labelled(&[
            "hip memcpy kernel$",
            "hip memory transfer$",
            "rccl kernel$",
        ]),
        rule(Step(GpuApi, Some("OpenCL")), &[64_000_000]),
        rule(Sign("OpenCL"), &[64_100_000, 64_200_000]),
        rule(Stack(Runtime, None), &[66_000_000, 66_000_001, 66_000_002]),
        gpu_metric("gr_active", &["gr active"]),
        gpu_metric("sms_active", &["sms active", "sm active"]),
        gpu_metric("sm_issue", &["sm issue"]),
        gpu_metric("tensor_active", &["tensor active"]),
        gpu_metric("warps_in_flight", &["compute warps in flight"]),
        gpu_metric("unallocated_warps", &["unallocated warps"]),
        gpu_metric("dram_read", &["dram read bandwidth"]),
        gpu_metric("dram_write", &["dram write bandwidth"]),
        gpu_metric("gpc_clock", &["gpc clock"]),
    ]
};

pub fn remappable_names() -> impl Iterator<Item = &'static str> {
    RULES.iter().filter_map(|rule| rule.name)
}

#[derive(Debug)]
pub struct Meanings {
    pub by_type: FxHashMap<u32, Meaning>,
    /// The types of instructions and cycles, which are most of a trace's events.
    pub counters: [Option<u32>; 2],
}

impl Meanings {
    /// `choices` are the user's: a rule's name, and a type's number or label.
    pub fn resolve(labels: &Labels, choices: &[(String, String)]) -> Self {
        let index = LabelIndex::new(labels);
        let mut by_type = FxHashMap::default();
        let mut unlabelled = Vec::new();
        for rule in RULES {
            let found = index.types_of(rule, choices);
            if found.is_empty() {
                unlabelled.push(rule);
            }
            by_type.extend(found.into_iter().map(|number| (number, rule.meaning)));
        }
        for rule in unlabelled {
            let is_plausible = |number: &&u32| !contradicts(**number, labels.of_type(**number).map(str::to_lowercase));
            for number in rule.numbers.iter().filter(is_plausible) {
                by_type.entry(*number).or_insert(rule.meaning);
            }
        }
        by_type.extend(index.beginning_with("nvtx").into_iter().map(|number| (number, NVTX_RANGE)));
        add_markers(labels, &mut by_type);

        let type_of = |wanted| by_type.iter().find(|(_, meaning)| **meaning == wanted).map(|(number, _)| *number);
        let counters = [Counter::Instructions, Counter::Cycles].map(Meaning::Counter).map(type_of);
        Self { by_type, counters }
    }
}

const NVTX_RANGE: Meaning = Meaning::Stack(CallKind::Region, None);

/// Each type with its label, spelled as rules spell them.
struct LabelIndex(Vec<(u32, String)>);

impl LabelIndex {
    fn new(labels: &Labels) -> Self {
        // Running totals repeat a counter's name.
        let plain = labels.types.iter().filter(|(number, _)| !(43_000_000..44_000_000).contains(*number));
        let spell = |label: &str| label.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase() + "$";
        Self(plain.map(|(number, entry)| (*number, spell(&entry.label))).collect())
    }

    /// Percentages come first, since a GPU metric may have several units.
    fn beginning_with(&self, start: &str) -> Vec<u32> {
        let mut found: Vec<_> = self.0.iter().filter(|(_, label)| label.starts_with(start)).collect();
        found.sort_by_key(|(_, label)| !label.contains('%'));
        found.into_iter().map(|(number, _)| *number).collect()
    }

    fn types_of(&self, rule: &Rule, choices: &[(String, String)]) -> Vec<u32> {
        let mut found = match choices.iter().find(|(name, _)| rule.name == Some(name)) {
            Some((_, target)) => {
                target.parse().map_or_else(|_| self.beginning_with(&format!("{target}$")), |number| vec![number])
            }
            None => rule.labels.iter().flat_map(|start| self.beginning_with(start)).collect(),
        };
        if rule.meaning.is_unique() {
            found.sort_by_key(|number| !rule.numbers.contains(number));
            found.truncate(1);
        }
        found
    }
}

/// Takes the lowest of the user's own types that have named values.
fn add_markers(labels: &Labels, by_type: &mut FxHashMap<u32, Meaning>) {
    let is_reserved = |number| (9_000_000..10_000_000).contains(number) || (30_000_000..100_000_000).contains(number);
    let candidates = labels.types.iter().filter(|(number, entry)| !is_reserved(*number) && entry.has_values());
    let free = candidates.map(|(number, _)| *number).filter(|number| !by_type.contains_key(number));
    let markers: Vec<_> = free.take(MAX_MARKER_TYPES).collect();
    by_type.extend(markers.into_iter().map(|number| (number, Meaning::Marker)));
}

/// Whether the label shows that a usual number is used for something else.
fn contradicts(number: u32, label: Option<String>) -> bool {
    match (number, label) {
        // Extrae keeps a kernel's source line here, and nsys2prv always names its own use.
        (63_000_007, label) => label.is_none_or(|label| !label.contains("ccl")),
        // Numbers this small may be a user's own.
        (9003 | 9004 | 9600, label) => label.is_none_or(|label| !label.contains("nvtx")),
        (60_000..=79_999, Some(label)) => {
            !label.contains("openmp") && !label.split(|c: char| !c.is_alphabetic()).any(|word| word.starts_with("omp"))
        }
        (OMPSS_THREAD_STATE, Some(label)) => !label.contains("state"),
        (54_000_009, Some(label)) => !label.contains("time in mpi"),
        _ => false,
    }
}
