//! What a value or a name may be, in JSON and CSV alike.

use std::path::Path;

use poplake_model::{MAX_THREADS, input};

/// A count of threads, or of anything that there are fewer of.
pub fn whole(number: f64, key: &str) -> Result<u32, String> {
    if number.fract() == 0.0 && (0.0..=MAX_THREADS as f64).contains(&number) {
        Ok(number as u32)
    } else {
        Err(format!("expected a count up to the limit of {MAX_THREADS} under {key:?}, found {number}"))
    }
}

pub fn is_unavailable(text: &str) -> bool {
    ["", "NaN", "-nan", "Non-Avail", "N/A", "#N/A", "Warning!"]
        .iter()
        .any(|marker| marker.eq_ignore_ascii_case(text.trim()))
}

/// The file's name without its extension.
pub fn stem(path: &Path, extension: &str) -> String {
    input::stem(path, extension).unwrap_or_else(|| path.file_stem().unwrap_or_default().to_string_lossy().into_owned())
}
