//! Hands a fuzzer's bytes to a reader as files. A reader may refuse them, but never panic, hang or overflow.

use std::fs;
use std::path::Path;

use poplake_model::{MemorySink, ReadOptions, Reader};

/// Divides one input into its files.
const FORM_FEED: u8 = 0x0c;
/// Mutating bytes seldom arrives at these.
const EXTREMES: &str = "0 1 -1 1000001 2147483647 2147483648 4294967295 4294967296 144115188075855871 \
    576460752303423487 2305843009213693951 9223372036854775807 -9223372036854775808 18446744073709551615 \
    1e18 1e308 1e-320 NaN inf";

/// Defines a target from a reader and the names of its files.
#[macro_export]
macro_rules! target {
    ($read:path, $names:expr $(,)?) => {
        libfuzzer_sys::fuzz_target!(|input: &[u8]| $crate::feed(input, &$names, $read));
        libfuzzer_sys::fuzz_mutator!(|buffer: &mut [u8], size: usize, max_size: usize, seed: u32| {
            $crate::mutate(buffer, size, max_size, seed)
        });
    };
}

/// The files of one input. Empty ones are not written.
pub struct Case<'a> {
    folder: &'a Path,
    names: &'a [&'a str],
    options: ReadOptions,
}

pub fn feed(input: &[u8], names: &[&str], read: fn(&Case)) {
    let folder = tempfile::tempdir().expect("TMPDIR is writable");
    let files = names.iter().zip(input.split(|byte| *byte == FORM_FEED));
    for (name, content) in files.filter(|(_, content)| !content.is_empty()) {
        let path = folder.path().join(name);
        path.parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| fs::write(&path, content))
            .expect("TMPDIR has room");
    }
    let options = ReadOptions { allow_partial: input.len().is_multiple_of(2), ..ReadOptions::default() };
    read(&Case { folder: folder.path(), names, options });
}

pub fn paraver(case: &Case) {
    // Small budgets make small inputs cross slab boundaries and spill.
    let buffers = poplake_paraver::Buffers { sort_bytes: 2048, slab_bytes: 2048, ..Default::default() };
    _ = poplake_paraver::read_with(buffers, &case.folder.join(case.names[0]), &case.options, &MemorySink::default());
}

pub fn projections(case: &Case) {
    try_reader(&poplake_projections::Projections, &case.folder.join(case.names[0]), case);
}

pub fn profile(case: &Case) {
    try_reader(&poplake_profiles::Profiles, case.folder, case);
}

pub fn summary(case: &Case) {
    for path in case.names.iter().map(|name| case.folder.join(name)) {
        try_reader(&poplake_summaries::Summaries, &path, case);
        _ = poplake_summaries::read_raw(&path);
    }
}

fn try_reader(reader: &dyn Reader, input: &Path, case: &Case) {
    reader.recognises(input);
    _ = reader.read(input, &case.options, &MemorySink::default());
}

/// Half of the time, replaces a whole number by an extreme or by another of the input, which keeps the syntax valid.
pub fn mutate(buffer: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let mut random = fastrand::Rng::with_seed(seed.into());
    let mut pieces: Vec<&[u8]> = buffer[..size].chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()).collect();
    let numbers: Vec<usize> = (0..pieces.len()).filter(|index| pieces[*index][0].is_ascii_digit()).collect();
    if numbers.is_empty() || random.bool() {
        return libfuzzer_sys::fuzzer_mutate(buffer, size, max_size);
    }
    let [replaced, other] = [(); 2].map(|()| numbers[random.usize(..numbers.len())]);
    let extreme = random.choice(EXTREMES.split(' ').collect::<Vec<_>>()).filter(|_| random.bool());
    pieces[replaced] = extreme.map_or(pieces[other], str::as_bytes);
    let mutated = pieces.concat();
    let size = mutated.len().min(max_size);
    buffer[..size].copy_from_slice(&mutated[..size]);
    size
}
