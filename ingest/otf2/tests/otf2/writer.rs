//! Writes small archives whose ticks are nanoseconds.

use std::path::Path;

use poplake_model::{ReadOptions, Result};

use crate::support::{self, Read};

pub const USER: u8 = 1;
pub const OPENMP: u8 = 3;
pub const MPI: u8 = 4;
pub const CUDA: u8 = 5;
const CHUNK_BYTES: u64 = 4 << 20;
const THREAD: u8 = 1;
const STREAM: u8 = 2;

/// A field of a record.
pub enum Field<'a> {
    Byte(u8),
    Number(u64),
    Tick(u64),
    Text(&'a str),
}

use Field::*;

#[derive(Default)]
pub struct Writer {
    definitions: Vec<u8>,
    strings: u64,
    regions: u64,
    /// The first thread of each process.
    ranks: Vec<u64>,
    events: Vec<Vec<u8>>,
}

impl Writer {
    pub fn string(&mut self, text: &str) -> u64 {
        self.strings += 1;
        self.define(10, &[Number(self.strings), Text(text)]);
        self.strings
    }

    pub fn define(&mut self, kind: u8, fields: &[Field]) {
        self.definitions.extend(record(kind, fields));
    }

    pub fn region(&mut self, name: &str, paradigm: u8, role: u8) -> u64 {
        let (id, name, none) = (self.regions, self.string(name), || Number(0));
        let [file, first_line, last_line] = [none(), none(), none()];
        let about = [Number(id), Number(name), none(), Byte(0), file, first_line, last_line, none()];
        self.define(15, &about.into_iter().chain([Byte(role), Byte(paradigm), none()]).collect::<Vec<_>>());
        self.regions += 1;
        id
    }

    pub fn mpi(&mut self, name: &str) -> u64 {
        self.region(name, MPI, 1)
    }

    /// Begins a process, and its first thread.
    pub fn rank(&mut self) -> &mut Self {
        self.define(13, &[Number(self.ranks.len() as u64), Number(0), Byte(1), Number(0)]);
        self.ranks.push(self.events.len() as u64);
        self.thread()
    }

    pub fn thread(&mut self) -> &mut Self {
        self.location("thread", THREAD)
    }

    pub fn stream(&mut self, name: &str) -> &mut Self {
        self.location(name, STREAM)
    }

    /// Adds a record to the latest location.
    pub fn at(&mut self, tick: u64, kind: u8, fields: &[Field]) -> &mut Self {
        let events = self.events.last_mut().unwrap();
        events.push(5);
        events.extend(tick.to_le_bytes());
        let mut record = record(kind, fields);
        if matches!(kind, 12 | 13 | 16 | 17 | 21) {
            record.remove(1);
        }
        events.extend(record);
        self
    }

    pub fn enter(&mut self, tick: u64, region: u64) -> &mut Self {
        self.at(tick, 12, &[Number(region)])
    }

    pub fn leave(&mut self, tick: u64, region: u64) -> &mut Self {
        self.at(tick, 13, &[Number(region)])
    }

    /// A call of 10 ns with one record in its middle, whose fields are all numbers.
    pub fn call(&mut self, tick: u64, region: u64, kind: u8, numbers: &[u64]) -> &mut Self {
        let fields: Vec<_> = numbers.iter().copied().map(Number).collect();
        self.enter(tick, region).at(tick + 5, kind, &fields).leave(tick + 10, region)
    }

    pub fn read(&mut self) -> Read {
        let read = self.try_read(&ReadOptions::default()).unwrap();
        read.assert_intervals_tile_the_run();
        read
    }

    /// Communicator 0 is the world.
    pub fn try_read(&mut self, options: &ReadOptions) -> Result<Read> {
        self.define(5, &[Number(1_000_000_000), Number(0), Number(0)]);
        self.group(0, 4, self.ranks.clone());
        self.group(1, 5, (0..self.ranks.len() as u64).collect());
        self.define(22, &[Number(0), Number(0), Number(1), Number(0)]);

        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("traces")).unwrap();
        write_chunk(&folder.path().join("traces.def"), &self.definitions);
        for (location, events) in self.events.iter().enumerate() {
            write_chunk(&folder.path().join(format!("traces/{location}.evt")), events);
        }
        let chunk_size = CHUNK_BYTES.to_le_bytes();
        let anchor = [&b"\x03\x42OTF2\0\x01\x02\x03\0\0"[..], &chunk_size, &chunk_size, &[1, 1], &[0; 19]].concat();
        std::fs::write(folder.path().join("traces.otf2"), anchor).unwrap();
        support::read(&folder.path().join("traces.otf2"), options)
    }

    fn location(&mut self, name: &str, kind: u8) -> &mut Self {
        let name = self.string(name);
        let process = self.ranks.len() as u64 - 1;
        self.define(14, &[Number(self.events.len() as u64), Number(name), Byte(kind), Number(1), Number(process)]);
        self.events.push(Vec::new());
        self
    }

    fn group(&mut self, id: u64, kind: u8, members: Vec<u64>) {
        let mut fields = vec![Number(id), Number(0), Byte(0), Number(members.len() as u64)];
        fields.extend(members.into_iter().map(Number));
        fields.extend([Byte(kind), Byte(MPI), Number(0)]);
        self.define(18, &fields);
    }
}

fn record(kind: u8, fields: &[Field]) -> Vec<u8> {
    let encode = |field: &Field| match *field {
        Byte(byte) => vec![byte],
        Number(number) => {
            let count = (u64::BITS - number.leading_zeros()).div_ceil(8) as usize;
            [&[count as u8], &number.to_le_bytes()[..count]].concat()
        }
        Tick(tick) => tick.to_le_bytes().to_vec(),
        Text(text) => [text.as_bytes(), &[0]].concat(),
    };
    let body: Vec<u8> = fields.iter().flat_map(encode).collect();
    match u8::try_from(body.len()) {
        Ok(length) if length < 255 => [&[kind, length], &body[..]].concat(),
        _ => [&[kind, 255], &(body.len() as u64).to_le_bytes()[..], &body].concat(),
    }
}

fn write_chunk(path: &Path, records: &[u8]) {
    let no_event_numbers = [1_u64.to_le_bytes(), [0; 8]].concat();
    std::fs::write(path, [&[3, 0x42], &no_event_numbers[..], records, &[2, 1]].concat()).unwrap();
}
