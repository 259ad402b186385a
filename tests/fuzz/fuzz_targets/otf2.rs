//! An OTF2 archive of three locations. Its files are binary, so no single byte can divide them.
#![no_main]

use std::fs;

use poplake_model::{MemorySink, ReadOptions, Reader};
use poplake_otf2::Otf2;

const DIVIDER: &[u8] = b"<next>";
/// The last location is the second thread of Score-P's first rank.
const NAMES: [&str; 8] = ["t.otf2", "t.def", "0.def", "0.evt", "1.def", "1.evt", "4294967296.def", "4294967296.evt"];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let folder = tempfile::tempdir().expect("TMPDIR is writable");
    let mut rest = input;
    for name in NAMES {
        let length = rest.windows(DIVIDER.len()).position(|bytes| bytes == DIVIDER).unwrap_or(rest.len());
        if length > 0 {
            fs::write(folder.path().join(name), &rest[..length]).expect("TMPDIR has room");
        }
        rest = rest.get(length + DIVIDER.len()..).unwrap_or_default();
    }
    let options = ReadOptions { allow_partial: !input.len().is_multiple_of(8), ..ReadOptions::default() };
    _ = Otf2.read(&folder.path().join(NAMES[0]), &options, &MemorySink::default());
});
