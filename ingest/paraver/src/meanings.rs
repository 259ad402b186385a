//! What each event type means. Extrae has renumbered several, so a type is found by label first and number second.

use poplake_model::CallKind;
use rustc_hash::FxHashMap;

use crate::event_map::EventMap;
use crate::labels::Labels;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Meaning {
    /// Slot 0 is instructions and slot 1 cycles.
    Counter(u8),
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
    /// Describes the MPI call entered at the same instant.
    MpiAttribute(u8),
    IoAttribute(u8),
    /// Shows that a runtime is in use, and nothing more.
    Sign(&'static str),
    Application,
    TracingMode,
    FailedPollTime,
    /// Stays an event, which the SQL library finds by this name.
    Stored(&'static str),
}

pub mod slot {
    pub const BYTES: u8 = 0;
    pub const RECEIVED: u8 = 1;
    pub const COMMUNICATOR: u8 = 2;
    pub const ROOT: u8 = 3;
    pub const DESCRIPTOR: u8 = 1;
    pub const DESCRIPTOR_KIND: u8 = 2;
    pub const FILE: u8 = 3;
    pub const OFFSET: u8 = 4;
    pub const COUNT: usize = 5;
}

pub const COLLECTIVE_SENT: u32 = 50_100_001;
pub const COLLECTIVE_RECEIVED: u32 = 50_100_002;
pub const COMMUNICATOR: u32 = 50_100_004;
pub const FILE_NAME: u32 = 40_000_059;
pub const SAMPLE: &str = "sample";

/// Regions nest, so each further marker type multiplies the distinct nests. The others stay events.
const MAX_MARKER_TYPES: usize = 4;

/// The name by which users may remap it, the meaning, the usual numbers, and the beginnings of its labels.
type Rule = (&'static str, Meaning, &'static [u32], &'static [&'static str]);

const RULES: &[Rule] = {
    use CallKind as K;
    use Meaning::*;
    const OPENMP: Option<&str> = Some("OpenMP");
    &[
        ("instructions", Counter(0), &[42_000_050], &["papi_tot_ins"]),
        ("cycles", Counter(1), &[42_000_059], &["papi_tot_cyc"]),
        ("", CounterSet, &[41_999_999], &[]),
        ("", Mpi { is_io: false }, &[50_000_001, 50_000_002, 50_000_003, 50_000_004], &[]),
        ("", Mpi { is_io: true }, &[50_000_005], &[]),
        ("", MpiAttribute(slot::BYTES), &[COLLECTIVE_SENT, 50_000_110], &[]),
        ("", MpiAttribute(slot::RECEIVED), &[COLLECTIVE_RECEIVED], &[]),
        ("", MpiAttribute(slot::ROOT), &[50_100_003], &[]),
        ("", MpiAttribute(slot::COMMUNICATOR), &[COMMUNICATOR], &[]),
        ("", FailedPollTime, &[50_000_301, 50_000_303, 50_000_305, 50_000_307], &[]),
        ("", Application, &[40_000_001], &[]),
        ("", TracingMode, &[40_000_018], &[]),
        ("", Step(K::Runtime, None), &[40_000_002], &[]),
        ("", Step(K::Flush, None), &[40_000_003], &["flushing traces$"]),
        ("", Step(K::PosixIo, None), &[40_000_004], &["i/o calls$"]),
        ("", IoAttribute(slot::DESCRIPTOR), &[40_000_010], &[]),
        ("", IoAttribute(slot::BYTES), &[40_000_011], &[]),
        ("", IoAttribute(slot::DESCRIPTOR_KIND), &[40_000_013], &[]),
        ("", IoAttribute(slot::FILE), &[FILE_NAME], &[]),
        ("", IoAttribute(slot::OFFSET), &[40_000_075], &[]),
        ("", Stored("mpi_time"), &[54_000_009], &["elapsed time in mpi$"]),
        ("", Stored(SAMPLE), &[30_000_000], &[]),
        ("", Stack(K::Region, None), &[60_000_019, 9003, 9004, 9600, 81_000], &[]),
        ("", Fork, &[60_000_001, 60_002], &["parallel (omp)$", "openmp parallel$"]),
        (
            "",
            ParallelFunction,
            &[60_000_018, 60_012],
            &["executed openmp parallel function$", "openmp parallel function$"],
        ),
        ("", Stack(K::Openmp, None), &[60_000_002, 60_000_005, 60_000_011, 60_000_016, 60_000_022, 60_000_023], &[]),
        ("", Stack(K::Openmp, OPENMP), &[60_003, 60_004, 60_018], &[]),
        ("", Sign("OpenMP"), &[60_000, 70_003, 70_007], &["ompt "]),
        ("", Stack(K::Pthread, Some("Pthreads")), &[61_000_000], &[]),
        ("", Sign("Pthreads"), &[60_000_020], &[]),
        ("", Stack(K::Ompss, Some("OmpSs")), &[9_200_001], &[]),
        ("cuda_calls", Step(K::GpuApi, Some("CUDA")), &[63_000_000], &["cuda library call$"]),
        ("kernel", Step(K::Kernel, Some("CUDA")), &[63_000_006], &["cuda kernel$", "cuda kernel execution$"]),
        ("memcpy", Step(K::Transfer, Some("CUDA")), &[63_000_001], &["cuda memcpy kernel$", "cuda memory transfer$"]),
        ("nccl", Step(K::Transfer, Some("CUDA")), &[63_000_007], &["nccl kernel$"]),
        ("", Step(K::GpuApi, Some("HIP")), &[63_500_000], &["hip library call$", "hip api"]),
        ("", Step(K::Kernel, Some("HIP")), &[63_500_006], &["hip kernel$", "hip kernel execution$"]),
        (
            "",
            Step(K::Transfer, Some("HIP")),
            &[63_500_001],
            &["hip memcpy kernel$", "hip memory transfer$", "rccl kernel$"],
        ),
        ("", Step(K::GpuApi, Some("OpenCL")), &[64_000_000], &[]),
        ("", Sign("OpenCL"), &[64_100_000, 64_200_000], &[]),
        ("", Stack(K::Runtime, None), &[66_000_000, 66_000_001, 66_000_002], &[]),
        ("gr_active", Stored("gr_active"), &[], &["gr active"]),
        ("sms_active", Stored("sms_active"), &[], &["sms active", "sm active"]),
        ("sm_issue", Stored("sm_issue"), &[], &["sm issue"]),
        ("tensor_active", Stored("tensor_active"), &[], &["tensor active"]),
        ("warps_in_flight", Stored("warps_in_flight"), &[], &["compute warps in flight"]),
        ("unallocated_warps", Stored("unallocated_warps"), &[], &["unallocated warps"]),
        ("dram_read", Stored("dram_read"), &[], &["dram read bandwidth"]),
        ("dram_write", Stored("dram_write"), &[], &["dram write bandwidth"]),
        ("gpc_clock", Stored("gpc_clock"), &[], &["gpc clock"]),
    ]
};

pub fn remappable_names() -> impl Iterator<Item = &'static str> {
    RULES.iter().map(|rule| rule.0).filter(|name| !name.is_empty())
}

#[derive(Debug)]
pub struct Meanings {
    pub by_type: FxHashMap<u32, Meaning>,
    /// The types of instructions and cycles, which are most of a trace's events.
    pub counters: [Option<u32>; 2],
}

impl Meanings {
    pub fn resolve(labels: &Labels, map: &EventMap) -> Self {
        let lowered: Vec<_> =
            labels.types.iter().map(|(number, entry)| (*number, entry.label.to_lowercase() + "$")).collect();
        let labelled = |start: &str| -> Vec<u32> {
            // Running totals repeat a counter's name, and GPU metrics come in several units.
            let plain = lowered
                .iter()
                .filter(|(number, label)| label.starts_with(start) && !(43_000_000..44_000_000).contains(number));
            let (percent, other): (Vec<_>, Vec<_>) = plain.partition(|(_, label)| label.contains('%'));
            percent.into_iter().chain(other).map(|(number, _)| *number).collect()
        };
        let mut by_type = FxHashMap::default();
        let mut by_number = Vec::new();
        for &(name, meaning, numbers, starts) in RULES {
            let chosen = map.target(name).map(|target| match target.parse() {
                Ok(number) => vec![number],
                Err(_) => labelled(&format!("{target}$")),
            });
            let mut found = chosen.unwrap_or_else(|| starts.iter().flat_map(|start| labelled(start)).collect());
            if found.is_empty() {
                by_number.extend(numbers.iter().map(|number| (*number, meaning)));
            }
            if matches!(meaning, Meaning::Counter(_) | Meaning::Stored(_) | Meaning::ParallelFunction | Meaning::Fork) {
                found.sort_by_key(|number| !numbers.contains(number));
                found.truncate(1);
            }
            by_type.extend(found.into_iter().map(|number| (number, meaning)));
        }
        let label_of = |number| labels.of_type(number).map(str::to_lowercase);
        for (number, meaning) in by_number.into_iter().filter(|(number, _)| !contradicts(*number, label_of(*number))) {
            by_type.entry(number).or_insert(meaning);
        }
        for number in lowered.iter().filter(|(_, label)| label.starts_with("nvtx")).map(|(number, _)| *number) {
            by_type.insert(number, Meaning::Stack(CallKind::Region, None));
        }
        let is_users =
            |number: u32| !(9_000_000..10_000_000).contains(&number) && !(30_000_000..100_000_000).contains(&number);
        let markers = labels
            .types
            .iter()
            .filter(|(number, entry)| is_users(**number) && entry.has_values() && !by_type.contains_key(number));
        let markers: Vec<_> = markers.take(MAX_MARKER_TYPES).map(|(number, _)| (*number, Meaning::Marker)).collect();
        by_type.extend(markers);
        let counter =
            |slot| by_type.iter().find(|(_, meaning)| **meaning == Meaning::Counter(slot)).map(|(number, _)| *number);
        Self { counters: [counter(0), counter(1)], by_type }
    }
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
        (54_000_009, Some(label)) => !label.contains("time in mpi"),
        _ => false,
    }
}
