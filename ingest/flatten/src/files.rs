//! Follows a task's file descriptors, so that each I/O call carries its file and position.

use poplake_model::{CallKind, Ending, IoCall, Texts, Thread};
use rustc_hash::FxHashMap;

use crate::call::{Detail, Details, OpenCall};

/// An I/O call as a row, as far as the call alone tells.
pub fn io_row(thread: &Thread, name: &str, call: &OpenCall, end_ns: i64, ending: Ending) -> IoCall {
    let function = name.trim_end_matches("()").to_lowercase();
    let operation = operation(&function);
    let continues = function.ends_with("_end");
    let is_whole_request = matches!(operation, "read" | "write") && !continues && ending == Ending::Exit;
    IoCall {
        app: thread.app,
        task: thread.task,
        thread: thread.thread,
        start_ns: call.start_ns,
        end_ns,
        api: if call.site.kind == CallKind::MpiIo { "mpi" } else { "posix" },
        name: name.to_owned(),
        operation,
        continues,
        inside_mpi_io: false,
        bytes: call.details.get(Detail::Bytes).filter(|bytes| is_whole_request && *bytes > 0),
        descriptor: None,
        file: None,
        is_file: true,
        position: None,
        previous_position: None,
    }
}

fn operation(function: &str) -> &'static str {
    let known = ["read", "write", "open", "close", "seek"].into_iter().find(|operation| function.contains(operation));
    known.unwrap_or(if function.contains("ioctl") { "control" } else { "other" })
}

/// By descriptor.
#[derive(Default)]
pub struct OpenFiles(FxHashMap<i64, OpenFile>);

#[derive(Default)]
struct OpenFile {
    name: Option<String>,
    position: Option<i64>,
}

impl OpenFiles {
    /// Applies a call to its file, and fills in the row's file and positions.
    pub fn follow(&mut self, row: &mut IoCall, details: &Details, names: &Texts) {
        let name = details.get(Detail::File).map(|id| names[id as u32].to_owned());
        let Some(descriptor) = details.get(Detail::Descriptor) else {
            row.file = name;
            return;
        };
        let file = self.0.entry(descriptor).or_default();
        row.previous_position = file.position;
        match row.operation {
            "open" => *file = OpenFile { name: None, position: Some(0) },
            "seek" => {
                file.position = details.get(Detail::Offset);
                row.position = file.position;
            }
            // The pread and pwrite families take an offset that is not traced, and leave the position alone.
            "read" | "write" if !row.name.starts_with(['p', 'P']) => {
                row.position = file.position;
                let moved = file.position.zip(details.get(Detail::Bytes));
                file.position = moved.and_then(|(position, bytes)| position.checked_add(bytes));
            }
            _ => {}
        }
        file.name = file.name.take().or(name);
        row.descriptor = Some(descriptor);
        row.file = file.name.clone();
        row.is_file = details.get(Detail::IsFile) != Some(0);
        if row.operation == "close" {
            self.0.remove(&descriptor);
        }
    }
}
