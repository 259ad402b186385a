//! The three files of a Paraver trace.

use std::io::{Result, Write};

use poplake_results::export::{Content, Delivery, Record, TraceHead};

/// The lines of the `.prv` that precede its records. `date` is spelled like `31/12/2025 at 23:59`.
pub fn write_header(out: &mut impl Write, head: &TraceHead, date: &str) -> Result<()> {
    let TraceHead { duration_ns, threads, communicators, .. } = head;
    let tasks: Vec<String> =
        threads.chunk_by(|one, next| one.task == next.task).map(|task| format!("{}:1", task.len())).collect();
    let application = format!("{}({}),{}", tasks.len(), tasks.join(","), communicators.len());
    writeln!(out, "#Paraver ({date}):{duration_ns}_ns:1({}):1:{application}", threads.len())?;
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

/// The `.row`, which names the threads.
pub fn write_row(out: &mut impl Write, head: &TraceHead) -> Result<()> {
    writeln!(out, "LEVEL THREAD SIZE {}", head.threads.len())?;
    head.threads.iter().try_for_each(|thread| writeln!(out, "{}", thread.name))
}

/// The `.pcf`, which names the states and events.
pub fn write_pcf(out: &mut impl Write, head: &TraceHead) -> Result<()> {
    writeln!(out, "DEFAULT_OPTIONS\n\nLEVEL THREAD\nUNITS NANOSEC\n\nSTATES")?;
    for state in &head.states {
        writeln!(out, "{} {}", state.state_id, state.state)?;
    }
    for event in &head.events {
        if let Some(value) = event.value {
            writeln!(out, "{value} {}", event.label)?;
            continue;
        }
        writeln!(out, "\nEVENT_TYPE\n0 {} {}", event.event_type, event.label)?;
        if let Some(digits) = event.precision {
            writeln!(out, "PRECISION {digits}")?;
        }
        writeln!(out, "VALUES")?;
    }
    Ok(())
}
