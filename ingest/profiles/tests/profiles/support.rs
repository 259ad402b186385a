//! Shared by the tests of the Projections, profile and summary readers.

use std::fs;
use std::path::{Path, PathBuf};

use poplake_model::input::ReadOptions;
use poplake_model::{Diagnostic, Run};
use tempfile::TempDir;

pub fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/traces").join(path)
}

/// The folder of public samples, which are not ours to ship.
pub fn samples() -> Option<PathBuf> {
    let folder = std::env::var_os("POPLAKE_SAMPLES").map(PathBuf::from);
    if folder.is_none() {
        // Written past the harness, which would swallow the output of a test that passes.
        let test = std::thread::current().name().unwrap_or("a test").to_owned();
        let line = format!("skipped {test}: POPLAKE_SAMPLES does not name the folder of public samples\n");
        std::io::Write::write_all(&mut std::io::stderr(), line.as_bytes()).unwrap();
    }
    folder
}

pub fn partial() -> ReadOptions {
    ReadOptions { allow_partial: true, ..ReadOptions::default() }
}

pub fn diagnostic(run: &Run, kind: &str) -> Option<Diagnostic> {
    run.diagnostics.clone().into_rows().into_iter().find(|row| row.kind == kind)
}

pub fn kinds(run: &Run) -> Vec<String> {
    run.diagnostics.clone().into_rows().into_iter().map(|row| row.kind).collect()
}

/// A copy of a fixture folder to damage.
pub fn copy(folder: &str) -> TempDir {
    let (from, to) = (fixture(folder), tempfile::Builder::new().prefix("a b,+%#=*").tempdir().unwrap());
    for file in files(&from) {
        let target = to.path().join(file.strip_prefix(&from).unwrap());
        fs::create_dir_all(target.parent().unwrap()).unwrap();
        fs::write(target, fs::read(file).unwrap()).unwrap();
    }
    to
}

pub fn edit(path: &Path, from: &str, to: &str) {
    let text = fs::read_to_string(path).unwrap();
    assert!(text.contains(from), "{from:?} is not in {}", path.display());
    fs::write(path, text.replace(from, to)).unwrap();
}

/// Drops `marker` and all that follows it.
pub fn cut_at(path: &Path, marker: &str) {
    let text = fs::read_to_string(path).unwrap();
    fs::write(path, &text[..text.rfind(marker).unwrap()]).unwrap();
}

/// Saves every file again with a byte-order mark, CR LF, trailing spaces and blank lines.
pub fn save_carelessly(folder: &Path) {
    for file in files(folder) {
        let text = fs::read_to_string(&file).unwrap();
        fs::write(file, format!("\u{feff}{}", text.replace('\n', " \r\n\r\n"))).unwrap();
    }
}

/// Damages one file of a copy of `folder` at a time. `read` is given the copy and that file, and says whether
/// it was accepted; some must be, and some not.
pub fn mutate(folder: &str, rounds: u64, read: impl Fn(&Path, &Path) -> bool) {
    const PIECES: [&str; 18] = [
        "0",
        "-1",
        "7",
        "4000000000",
        "9223372036854775807",
        "1e308",
        "NaN",
        "",
        " ",
        "\n",
        "\"",
        ";",
        ",",
        "+",
        "{",
        "[]",
        "é",
        "\0",
    ];
    let copy = copy(folder);
    let (files, mut accepted) = (files(copy.path()), 0);
    for seed in 0..rounds {
        let mut random = fastrand::Rng::with_seed(seed);
        let file = random.choice(&files).unwrap();
        let clean = fs::read(file).unwrap();
        let mut bytes = clean.clone();
        for _ in 0..random.usize(1..4) {
            let (at, piece) = (random.usize(..=bytes.len()), random.choice(PIECES).unwrap().bytes());
            let until = |from: usize, stop: fn(&u8) -> bool| {
                bytes[from..].iter().position(stop).map_or(bytes.len(), |n| from + n)
            };
            let (number, line) = (until(at, u8::is_ascii_digit), until(at, |&byte| byte == b'\n'));
            let (number_end, line_end) =
                (until(number, |byte| !byte.is_ascii_digit()), until(bytes.len().min(line + 1), |&byte| byte == b'\n'));
            match random.u8(..8) {
                0 => bytes.truncate(at),
                1 => bytes.insert(at, random.u8(..)),
                2 => drop(bytes.splice(at..at, piece)),
                3 => drop(bytes.drain(line..line_end)),
                4 => drop(bytes.splice(line..line, bytes[line..line_end].to_vec())),
                _ => drop(bytes.splice(number..number_end, piece)),
            }
        }
        fs::write(file, bytes).unwrap();
        accepted += u64::from(read(copy.path(), file));
        fs::write(file, clean).unwrap();
    }
    assert!(0 < accepted && accepted < rounds, "{accepted} of {rounds} accepted");
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    entries.sort();
    entries.into_iter().flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}
