//! The records of an event file.

use super::fields::{Fields, Malformed, UNDEFINED_64};
use super::local::Mappings;
use super::records::{Framing, Framings};

/// The tick of all records up to the next.
pub const TIMESTAMP: u8 = 5;
/// Attributes of the next record.
pub const ATTRIBUTES: u8 = 6;
const FLUSH: u8 = 10;
const RECORDING: u8 = 11;
const ENTER: u8 = 12;
const LEAVE: u8 = 13;
const SEND: u8 = 14;
const ISEND: u8 = 15;
const ISEND_DONE: u8 = 16;
const IRECV_POSTED: u8 = 17;
const RECV: u8 = 18;
const IRECV_DONE: u8 = 19;
const TESTED: u8 = 20;
const CANCELLED: u8 = 21;
const COLLECTIVE_END: u8 = 23;
const OLD_FORK: u8 = 24;
const OLD_JOIN: u8 = 25;
const OLD_TASK_CREATE: u8 = 28;
const OLD_TASK_SWITCH: u8 = 29;
const OLD_TASK_DONE: u8 = 30;
const METRIC: u8 = 31;
const PUT: u8 = 46;
const GET: u8 = 47;
const BLOCKING_COPY_DONE: u8 = 49;
const NON_BLOCKING_COPY_DONE: u8 = 50;
const FORK: u8 = 53;
const JOIN: u8 = 54;
const TEAM_BEGIN: u8 = 55;
const TEAM_END: u8 = 56;
const THREAD_BEGIN: u8 = 63;
const THREAD_END: u8 = 65;
const CONTEXT_ENTER: u8 = 66;
const CONTEXT_LEAVE: u8 = 67;
const CONTEXT_SAMPLE: u8 = 68;
const HANDLE_CREATED: u8 = 69;
const HANDLE_DESTROYED: u8 = 70;
const SEEK: u8 = 72;
const IO_BEGIN: u8 = 75;
const IO_DONE: u8 = 78;
const COLLECTIVE_STARTED: u8 = 85;
const COLLECTIVE_DONE: u8 = 86;
const PROBE: u8 = 89;
const MRECV: u8 = 90;
const IMRECV_POSTED: u8 = 91;
const IMRECV_DONE: u8 = 92;

/// The first version's records of one number have no length. Every later type has one.
pub const EVENT_FRAMINGS: Framings = {
    let counted = [
        ENTER,
        LEAVE,
        ISEND_DONE,
        IRECV_POSTED,
        TESTED,
        CANCELLED,
        OLD_FORK,
        OLD_TASK_CREATE,
        OLD_TASK_SWITCH,
        OLD_TASK_DONE,
    ];
    let mut framings = [Framing::Length; 256];
    framings[TIMESTAMP as usize] = Framing::Fixed;
    let mut index = 0;
    while index < counted.len() {
        framings[counted[index] as usize] = Framing::Counted;
        index += 1;
    }
    framings
};

/// A record, with global ids.
#[derive(Clone, Copy, Debug)]
#[repr(u8)]
pub enum Event<'a> {
    Enter {
        region: u32,
    },
    Leave {
        region: u32,
    },
    /// The tracer writes its buffer. The next records still carry the tick at which it began.
    Flush {
        end_tick: u64,
    },
    Recording {
        is_on: bool,
    },
    Message(MessageEvent),
    Collective(Collective),
    CollectiveStarted {
        request: u64,
    },
    CollectiveDone {
        collective: Collective,
        request: u64,
    },
    Metric {
        class: u32,
        readings: Readings<'a>,
    },
    Fork,
    Join,
    TeamBegin,
    TeamEnd,
    ThreadBegin,
    ThreadEnd,
    /// A one-sided operation; on a stream, a copy to or from the device.
    Copy {
        bytes: u64,
        is_inbound: bool,
    },
    CopyDone,
    File {
        handle: u32,
        action: FileAction,
    },
    /// Stands in for `Enter` and `Leave` when the tracer unwinds stacks.
    CallingContext,
    /// Counts only for its time.
    Other,
}

#[derive(Clone, Copy, Debug)]
#[repr(u8)]
pub enum MessageEvent {
    /// Has a request if it does not block.
    Send {
        envelope: Envelope,
        bytes: u64,
        request: Option<u64>,
    },
    SendDone {
        request: u64,
    },
    Receive {
        envelope: Envelope,
    },
    Posted {
        request: u64,
    },
    PostedDone {
        envelope: Envelope,
        request: u64,
    },
    Cancelled {
        request: u64,
    },
    /// `MPI_Mprobe` or `MPI_Improbe` claims a message for one of the next two.
    Claimed {
        envelope: Envelope,
        message: u64,
    },
    ClaimedReceive {
        message: u64,
    },
    ClaimedPosted {
        message: u64,
        request: u64,
    },
    ClaimedPostedDone {
        request: u64,
    },
}

/// What MPI matches a message by. Wildcards are resolved already.
#[derive(Clone, Copy, Debug)]
pub struct Envelope {
    /// The other end's rank in the communicator.
    pub peer: u32,
    pub communicator: u32,
    pub tag: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Collective {
    operation: u8,
    pub communicator: u32,
    pub root: u32,
    pub sent_bytes: u64,
    pub received_bytes: u64,
}

impl Collective {
    /// In place of the root's rank.
    pub const CALLER_IS_ROOT: u32 = u32::MAX - 1;

    /// The other operations create and free communicators and windows.
    pub fn moves_data(&self) -> bool {
        const FIRST_HANDLE_OPERATION: u8 = 17;
        self.operation < FIRST_HANDLE_OPERATION
    }
}

#[derive(Clone, Copy, Debug)]
pub enum FileAction {
    OpenOrClose,
    Seek { position: u64 },
    Request { bytes: u64 },
    Done { bytes: u64 },
}

/// The bits of a metric record's values, in the order of its class's members.
#[derive(Clone, Copy, Debug)]
pub struct Readings<'a> {
    count: u8,
    fields: Fields<'a>,
}

impl Iterator for Readings<'_> {
    type Item = Result<u64, Malformed>;

    fn next(&mut self) -> Option<Self::Item> {
        self.count = self.count.checked_sub(1)?;
        Some(self.fields.byte().and_then(|_value_type| self.fields.u64()))
    }
}

impl<'a> Event<'a> {
    #[inline(always)]
    pub fn decode(kind: u8, mut fields: Fields<'a>, ids: &Mappings) -> Result<Self, Malformed> {
        const RECORDING_OFF: u8 = 2;
        Ok(match kind {
            ENTER => Self::Enter { region: ids.regions.global(fields.u32()?) },
            LEAVE => Self::Leave { region: ids.regions.global(fields.u32()?) },
            FLUSH => Self::Flush { end_tick: fields.fixed_64()? },
            RECORDING => Self::Recording { is_on: fields.byte()? != RECORDING_OFF },
            COLLECTIVE_END => Self::Collective(collective(&mut fields, ids)?),
            COLLECTIVE_STARTED => Self::CollectiveStarted { request: fields.u64()? },
            COLLECTIVE_DONE => {
                Self::CollectiveDone { collective: collective(&mut fields, ids)?, request: fields.u64()? }
            }
            METRIC => metric(fields, ids)?,
            FORK | OLD_FORK => Self::Fork,
            JOIN | OLD_JOIN => Self::Join,
            TEAM_BEGIN => Self::TeamBegin,
            TEAM_END => Self::TeamEnd,
            THREAD_BEGIN => Self::ThreadBegin,
            THREAD_END => Self::ThreadEnd,
            PUT | GET => copy(kind, fields)?,
            BLOCKING_COPY_DONE | NON_BLOCKING_COPY_DONE => Self::CopyDone,
            HANDLE_CREATED | HANDLE_DESTROYED | SEEK | IO_BEGIN | IO_DONE => {
                Self::File { handle: ids.file_handles.global(fields.u32()?), action: file_action(kind, fields)? }
            }
            CONTEXT_ENTER | CONTEXT_LEAVE | CONTEXT_SAMPLE => Self::CallingContext,
            _ => return message(kind, &mut fields, ids),
        })
    }
}

#[inline(always)]
fn message<'a>(kind: u8, fields: &mut Fields, ids: &Mappings) -> Result<Event<'a>, Malformed> {
    use MessageEvent::*;
    Ok(Event::Message(match kind {
        SEND => Send { envelope: envelope(fields, ids)?, bytes: fields.u64()?, request: None },
        ISEND => Send { envelope: envelope(fields, ids)?, bytes: fields.u64()?, request: Some(fields.u64()?) },
        ISEND_DONE => SendDone { request: fields.u64()? },
        RECV => Receive { envelope: envelope(fields, ids)? },
        IRECV_POSTED => Posted { request: fields.u64()? },
        IRECV_DONE => {
            let envelope = envelope(fields, ids)?;
            let _bytes = fields.u64()?;
            PostedDone { envelope, request: fields.u64()? }
        }
        CANCELLED => Cancelled { request: fields.u64()? },
        PROBE => match (envelope(fields, ids)?, fields.u64()?) {
            (_, UNDEFINED_64) => return Ok(Event::Other),
            (envelope, message) => Claimed { envelope, message },
        },
        MRECV => ClaimedReceive { message: fields.u64()? },
        IMRECV_POSTED => ClaimedPosted { message: fields.u64()?, request: fields.u64()? },
        IMRECV_DONE => ClaimedPostedDone { request: fields.u64()? },
        _ => return Ok(Event::Other),
    }))
}

#[inline(always)]
fn envelope(fields: &mut Fields, ids: &Mappings) -> Result<Envelope, Malformed> {
    Ok(Envelope { peer: fields.u32()?, communicator: ids.communicators.global(fields.u32()?), tag: fields.u32()? })
}

fn collective(fields: &mut Fields, ids: &Mappings) -> Result<Collective, Malformed> {
    Ok(Collective {
        operation: fields.byte()?,
        communicator: ids.communicators.global(fields.u32()?),
        root: fields.u32()?,
        sent_bytes: fields.u64()?,
        received_bytes: fields.u64()?,
    })
}

fn metric<'a>(mut fields: Fields<'a>, ids: &Mappings) -> Result<Event<'a>, Malformed> {
    let class = ids.metrics.global(fields.u32()?);
    let count = fields.byte()?;
    Ok(Event::Metric { class, readings: Readings { count, fields } })
}

fn copy<'a>(kind: u8, mut fields: Fields) -> Result<Event<'a>, Malformed> {
    let _window = fields.u32()?;
    let _peer = fields.u32()?;
    Ok(Event::Copy { bytes: fields.u64()?, is_inbound: kind == GET })
}

fn file_action(kind: u8, mut fields: Fields) -> Result<FileAction, Malformed> {
    Ok(match kind {
        HANDLE_CREATED | HANDLE_DESTROYED => FileAction::OpenOrClose,
        SEEK => {
            let _requested_offset = fields.i64()?;
            let _whence = fields.byte()?;
            FileAction::Seek { position: fields.u64()? }
        }
        IO_BEGIN => {
            let _mode = fields.byte()?;
            let _flags = fields.u32()?;
            FileAction::Request { bytes: fields.u64()? }
        }
        _ => FileAction::Done { bytes: fields.u64()? },
    })
}
