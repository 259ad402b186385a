//! Names of calls and files, also for traces whose `.pcf` is missing or incomplete.

use poplake_flatten::Callee;
use poplake_model::{Call, CallKind, MpiOperation};

use crate::labels::Labels;
use crate::meanings::{FILE_NAME, TRACER_START};

/// By value, from 1.
const POSIX: [&str; 17] = [
    "read", "write", "fread", "fwrite", "pread", "pwrite", "readv", "writev", "preadv", "pwritev", "open", "fopen",
    "ioctl", "close", "fclose", "lseek", "fseek",
];

pub fn call_name(labels: &Labels, callee: Callee) -> String {
    let Callee { event_type, value, kind } = callee;
    if kind == CallKind::Flush {
        return "Trace flush".to_owned();
    }
    if event_type == TRACER_START {
        return Call::TRACER_START.to_owned();
    }
    let value_label = labels.value(event_type, value);
    // The only value of some types is labelled "Begin".
    let own = value_label.filter(|label| !label.eq_ignore_ascii_case("begin"));
    own.map(str::to_owned).or_else(|| conventional_name(callee)).unwrap_or_else(|| match labels.of_type(event_type) {
        Some(type_label) if value_label.is_some() => type_label.to_owned(),
        Some(type_label) => format!("{type_label} {value}"),
        None => format!("{event_type}={value}"),
    })
}

pub fn file_name(labels: &Labels, id: u64) -> String {
    labels.value(FILE_NAME, id).map_or_else(|| format!("file {id}"), str::to_owned)
}

fn conventional_name(callee: Callee) -> Option<String> {
    match callee.kind {
        CallKind::Mpi | CallKind::MpiIo => MpiOperation::from_id(callee.value).map(MpiOperation::name),
        CallKind::PosixIo => POSIX.get(callee.value.checked_sub(1)? as usize).map(|name| (*name).to_owned()),
        _ => None,
    }
}
