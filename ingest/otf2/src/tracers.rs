//! What a tracer is known to leave out or get wrong, as diagnostics.

use poplake_model::{Diagnostics, MpiOperation, Run};

use crate::anomalies::*;
use crate::format::codes::location_kind;
use crate::regions::Region;
use crate::setting::Setting;
use crate::usage::Usage;

/// The latest major version of the library whose archives were checked.
const KNOWN_MAJOR_VERSION: u8 = 3;

pub fn note_peculiarities(setting: &Setting, usage: &Usage, has_clock_offsets: bool, run: &mut Run) {
    let uses_mpi = run.facts.uses("MPI");
    let diagnostics = &mut run.diagnostics;
    let archive = &setting.archive;
    let locations = archive.definitions.locations.values();
    diagnostics.add(&METRIC_LOCATIONS, locations.filter(|one| one.kind == location_kind::METRICS).count() as u64);
    diagnostics.add(&UNDEFINED_REGION, usage.entries(setting.regions.undefined()));

    let [major, minor, _] = archive.anchor.version;
    if major > KNOWN_MAJOR_VERSION {
        let message = format!("OTF2 version {major}.{minor} is newer than poplake, which skips the records it lacks");
        diagnostics.describe(&NEWER_VERSION, 1, message);
    }
    let has_several_ranks = setting.layout.ranks.len() > 1;
    if has_several_ranks && (archive.anchor.lacks_communication() || !uses_mpi) {
        let message = "some MPI communication was not recorded: calls that a filter or SCOREP_MPI_ENABLE_GROUPS hides \
            count as useful";
        diagnostics.describe(&HIDDEN_COMMUNICATION, 1, message.into());
    }
    if uses_mpi && setting.regions.has_mpi_by_name {
        let message =
            "the tracer marks no region as MPI's, so those whose names begin with MPI_ are taken as its calls";
        diagnostics.describe(&MPI_BY_NAME, 1, message.into());
    }
    if setting.regions.all.iter().any(|region| region.name == "EZTrace finalize") {
        note_eztrace(setting, usage, has_clock_offsets, diagnostics);
    }
}

fn note_eztrace(setting: &Setting, usage: &Usage, has_clock_offsets: bool, diagnostics: &mut Diagnostics) {
    let calls = |applies: fn(MpiOperation) -> bool| {
        let is_meant = |region: &&Region| region.mpi_operation().is_some_and(applies);
        setting.regions.all.iter().filter(is_meant).map(|region| usage.entries(region)).sum()
    };
    diagnostics.add(&SHARED_COMMUNICATOR, calls(|operation| operation == MpiOperation::CommDup));
    diagnostics.add(&UNRECORDED_CALL, calls(is_unrecorded_by_eztrace));
    if setting.layout.tasks.len() > 1 && !has_clock_offsets {
        let message = "EZTrace does not align the ranks' clocks, and leaves out MPI_Init: waits may be misjudged";
        diagnostics.describe(&UNALIGNED_CLOCKS, 1, message.into());
    }
}

fn is_unrecorded_by_eztrace(operation: MpiOperation) -> bool {
    matches!(operation, MpiOperation::Sendrecv | MpiOperation::SendrecvReplace)
        || operation.is_non_blocking_collective()
}
