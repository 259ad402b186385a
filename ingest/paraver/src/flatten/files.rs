//! Follows a task's file descriptors, so that each I/O call carries its file and position.

use poplake_model::{ABSENT, CallKind, Ending, IoCall, Thread};
use rustc_hash::FxHashMap;

use super::threads::OpenCall;
use crate::labels::Labels;
use crate::meanings::{FILE_NAME, slot};

#[derive(Default)]
pub struct OpenFiles(FxHashMap<i64, OpenFile>);

#[derive(Clone, Default)]
struct OpenFile {
    name: Option<String>,
    position: Option<i64>,
}

impl OpenFiles {
    pub fn describe(
        &mut self,
        thread: &Thread,
        name: &str,
        call: &OpenCall,
        end_ns: i64,
        ending: Ending,
        labels: &Labels,
    ) -> IoCall {
        let attribute = |slot: u8| Some(call.attributes[usize::from(slot)]).filter(|value| *value != ABSENT);
        let function = name.trim_end_matches("()").to_lowercase();
        let operation = operation(&function);
        let continues = function.ends_with("_end");
        let is_request = matches!(operation, "read" | "write") && !continues;
        let mut row = IoCall {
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
            bytes: attribute(slot::BYTES).filter(|bytes| is_request && *bytes > 0 && ending == Ending::Exit),
            descriptor: None,
            file: None,
            is_file: true,
            position: None,
            previous_position: None,
        };
        let Some(descriptor) = attribute(slot::DESCRIPTOR).filter(|_| call.site.kind == CallKind::PosixIo) else {
            return row;
        };
        let file = self.0.entry(descriptor).or_default();
        row.previous_position = file.position;
        match operation {
            "open" => {
                let name_of =
                    |id: i64| labels.value(FILE_NAME, id as u64).map_or_else(|| format!("file {id}"), str::to_owned);
                *file = OpenFile { name: attribute(slot::FILE).map(name_of), position: Some(0) };
            }
            "seek" => (file.position, row.position) = (attribute(slot::OFFSET), attribute(slot::OFFSET)),
            // The pread and pwrite families take an offset that is not traced, and leave the position alone.
            "read" | "write" if !function.starts_with('p') => {
                row.position = file.position;
                file.position =
                    file.position.zip(attribute(slot::BYTES)).and_then(|(position, bytes)| position.checked_add(bytes));
            }
            _ => {}
        }
        (row.descriptor, row.file) = (Some(descriptor), file.name.clone());
        row.is_file = !matches!(attribute(slot::DESCRIPTOR_KIND), Some(2..=4));
        if operation == "close" {
            self.0.remove(&descriptor);
        }
        row
    }
}

fn operation(function: &str) -> &'static str {
    let known = ["read", "write", "open", "close", "seek"].into_iter().find(|operation| function.contains(operation));
    known.unwrap_or(if function.contains("ioctl") { "control" } else { "other" })
}
