//! The names of the lake's objects. An object with any other name is a stray, which is neither read nor deleted.
//!
//! ```text
//! _poplake.json                                the format version
//! <table>/run=<id>/<attempt>-<n>.parquet       data files
//! _summaries/run=<id>/<attempt>-<n>.json.zst
//! _manifests/<run key>.json                    one create-only put of this commits a run
//! _edits/<run key>/<order>-<random>.json       later changes
//! _copies/{manifests,edits}/....zst            a checksummed copy of each of these records
//! _snapshots/<records>-<random>.zst            many records in one object
//! _claims/<attempt>                            decides between a committing writer and `gc`
//! _tmp/                                        drafts
//! ```
//!
//! A run key is `<content hash>-<generation>`.

use crate::random;

pub const MARKER: &str = "_poplake.json";
pub const MANIFESTS: &str = "_manifests";
pub const EDITS: &str = "_edits";
pub const COPIES: &str = "_copies";
pub const SNAPSHOTS: &str = "_snapshots";
pub const CLAIMS: &str = "_claims";
pub const TEMPORARY: &str = "_tmp";
/// The pseudo-table of each run's binned results for the report.
pub const SUMMARY: &str = "_summaries";

/// Release 1 drew shorter names, and its `gc`, which knows no copies, leaves files with longer ones alone.
const ATTEMPT_DIGITS: usize = 20;
const ATTEMPT_DIGITS_OF_RELEASE_1: usize = 16;

/// A manifest or an edit, as its key describes it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RecordKey<'a> {
    Manifest { run_key: &'a str },
    Edit { run_key: &'a str, name: &'a str },
}

impl<'a> RecordKey<'a> {
    pub fn parse(key: &'a str) -> Option<Self> {
        let (prefix, rest) = key.strip_suffix(".json")?.split_once('/')?;
        let record = match (prefix, rest.split_once('/')) {
            (MANIFESTS, None) => Self::Manifest { run_key: rest },
            (EDITS, Some((run_key, name))) if edit_order(name).is_some() => Self::Edit { run_key, name },
            _ => return None,
        };
        let (content_hash, generation) = record.run_key().rsplit_once('-')?;
        (is_hexadecimal(content_hash) && generation.parse::<u64>().is_ok()).then_some(record)
    }

    pub fn run_key(self) -> &'a str {
        match self {
            Self::Manifest { run_key } | Self::Edit { run_key, .. } => run_key,
        }
    }
}

/// A data file, as its key describes it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DataKey<'a> {
    pub table: &'a str,
    pub run_id: &'a str,
    pub attempt: &'a str,
    pub extension: &'a str,
}

impl<'a> DataKey<'a> {
    pub fn parse(key: &'a str) -> Option<Self> {
        let (table, rest) = key.split_once("/run=")?;
        let (run_id, name) = rest.split_once('/')?;
        let (attempt, rest) = name.split_once('-')?;
        let (_number, extension) = rest.split_once('.')?;
        is_attempt(attempt).then_some(Self { table, run_id, attempt, extension })
    }

    pub fn numbered(self, number: usize) -> String {
        format!("{}/run={}/{}-{number}.{}", self.table, self.run_id, self.attempt, self.extension)
    }

    /// Its writer made a copy of the record that committed it, if it came that far.
    pub fn is_committed_with_copy(self) -> bool {
        self.attempt.len() == ATTEMPT_DIGITS
    }
}

pub fn new_attempt() -> String {
    let mut digits = random::name() + &random::name();
    digits.truncate(ATTEMPT_DIGITS);
    digits
}

pub fn run_key(content_hash: &str, generation: u64) -> String {
    format!("{content_hash}-{generation}")
}

pub fn manifest(run_key: &str) -> String {
    format!("{MANIFESTS}/{run_key}.json")
}

pub fn edits_of(run_key: &str) -> String {
    format!("{EDITS}/{run_key}")
}

pub fn edit(run_key: &str, name: &str) -> String {
    format!("{EDITS}/{run_key}/{name}.json")
}

/// Names sort by their order.
pub fn new_edit_name(order: u64) -> String {
    format!("{order:020}-{}", random::name())
}

pub fn edit_order(name: &str) -> Option<u64> {
    number_before_random(name)
}

pub fn copy_of(record_key: &str) -> String {
    format!("{COPIES}/{}.zst", record_key.trim_start_matches('_'))
}

pub fn original_of(copy_key: &str) -> Option<String> {
    let rest = copy_key.strip_prefix(COPIES)?.strip_prefix('/')?.strip_suffix(".zst")?;
    Some(format!("_{rest}")).filter(|key| RecordKey::parse(key).is_some())
}

/// Names sort by the number of records.
pub fn new_snapshot(records: usize) -> String {
    format!("{SNAPSHOTS}/{records:012}-{}.zst", random::name())
}

pub fn is_snapshot(key: &str) -> bool {
    let name = || key.strip_prefix(SNAPSHOTS)?.strip_prefix('/')?.strip_suffix(".zst");
    name().and_then(number_before_random).is_some()
}

pub fn claim(attempt: &str) -> String {
    format!("{CLAIMS}/{attempt}")
}

pub fn attempt_of_claim(key: &str) -> Option<&str> {
    key.strip_prefix(CLAIMS)?.strip_prefix('/').filter(|attempt| is_attempt(attempt))
}

pub fn new_draft() -> String {
    format!("{TEMPORARY}/{}", random::name())
}

fn number_before_random(name: &str) -> Option<u64> {
    let (number, random) = name.split_once('-')?;
    number.parse().ok().filter(|_| is_hexadecimal(random))
}

fn is_attempt(text: &str) -> bool {
    [ATTEMPT_DIGITS, ATTEMPT_DIGITS_OF_RELEASE_1].contains(&text.len()) && is_hexadecimal(text)
}

fn is_hexadecimal(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
