//! The three files of a Paraver trace.

use std::collections::HashMap;
use std::io::{Result, Write};

use poplake_results::export::{Content, Delivery, NamedThread, Record, TraceHead};

/// The lines of the `.prv` that precede its records. `date` is spelled like `31/12/2025 at 23:59`.
pub fn write_header(out: &mut impl Write, head: &TraceHead, date: &str) -> Result<()> {
    let TraceHead { duration_ns, threads, communicators, .. } = head;
    let nodes = Nodes::of(threads);
    let shape = |task: &[NamedThread]| format!("{}:{}", task.len(), nodes.number_of(&task[0]));
    let tasks: Vec<String> = threads.chunk_by(|one, next| one.task == next.task).map(shape).collect();
    let application = format!("{}({}),{}", tasks.len(), tasks.join(","), communicators.len());
    let cpus: Vec<String> = nodes.sizes.iter().map(usize::to_string).collect();
    writeln!(out, "#Paraver ({date}):{duration_ns}_ns:{}({}):1:{application}", cpus.len(), cpus.join(","))?;
    for communicator in communicators {
        let tasks: String = communicator.tasks.iter().map(|task| format!(":{task}")).collect();
        writeln!(out, "c:1:{}:{}{tasks}", communicator.id, communicator.tasks.len())?;
    }
    Ok(())
}

pub fn write_record(out: &mut impl Write, record: Record) -> Result<()> {
    let Record { task, thread, time_ns, content } = record;
    let origin = format_args!("0:1:{task}:{thread}:{time_ns}");
    match content {
        Content::State { end_ns, state_id } => writeln!(out, "1:{origin}:{end_ns}:{state_id}"),
        Content::Event { event_type, value } => writeln!(out, "2:{origin}:{event_type}:{value}"),
        Content::Message(Delivery { sent_ns, receiver_task, receiver_thread, post_ns, receive_ns, bytes, tag }) => {
            let receiver = format_args!("0:1:{receiver_task}:{receiver_thread}");
            writeln!(out, "3:{origin}:{sent_ns}:{receiver}:{post_ns}:{receive_ns}:{bytes}:{tag}")
        }
    }
}

/// The `.row`, which names the threads, and the nodes if there are several.
pub fn write_row(out: &mut impl Write, head: &TraceHead) -> Result<()> {
    let nodes = Nodes::of(&head.threads);
    if nodes.names.len() > 1 {
        writeln!(out, "LEVEL NODE SIZE {}", nodes.names.len())?;
        nodes.names.iter().try_for_each(|name| writeln!(out, "{}", one_line(name)))?;
        writeln!(out)?;
    }
    writeln!(out, "LEVEL THREAD SIZE {}", head.threads.len())?;
    head.threads.iter().try_for_each(|thread| writeln!(out, "{}", one_line(&thread.name)))
}

/// The `.pcf`, which names the states and events.
pub fn write_pcf(out: &mut impl Write, head: &TraceHead) -> Result<()> {
    writeln!(out, "DEFAULT_OPTIONS\n\nLEVEL THREAD\nUNITS NANOSEC\n\nSTATES")?;
    for state in &head.states {
        writeln!(out, "{} {}", state.state_id, one_line(&state.state))?;
    }
    for event in &head.events {
        if let Some(value) = event.value {
            writeln!(out, "{value} {}", one_line(&event.label))?;
            continue;
        }
        writeln!(out, "\nEVENT_TYPE\n0 {} {}", event.event_type, one_line(&event.label))?;
        if let Some(digits) = event.precision {
            writeln!(out, "PRECISION {digits}")?;
        }
        writeln!(out, "VALUES")?;
    }
    Ok(())
}

/// Other formats allow line breaks in names.
fn one_line(name: &str) -> String {
    name.replace(['\n', '\r'], " ")
}

/// The nodes, numbered from 1 in the order of their first tasks.
#[derive(Default)]
struct Nodes<'a> {
    names: Vec<&'a str>,
    numbers: HashMap<&'a str, usize>,
    /// How many threads each has.
    sizes: Vec<usize>,
}

impl<'a> Nodes<'a> {
    fn of(threads: &'a [NamedThread]) -> Self {
        let mut nodes = Self::default();
        for name in threads.iter().map(node_name) {
            let number = *nodes.numbers.entry(name).or_insert_with(|| {
                nodes.names.push(name);
                nodes.sizes.push(0);
                nodes.names.len()
            });
            nodes.sizes[number - 1] += 1;
        }
        nodes
    }

    fn number_of(&self, thread: &NamedThread) -> usize {
        self.numbers[node_name(thread)]
    }
}

fn node_name(thread: &NamedThread) -> &str {
    thread.node.as_deref().unwrap_or("unknown")
}
