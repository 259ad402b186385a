//! What a value may be, in JSON and CSV alike.

use poplake_model::MAX_THREADS;

/// A count of threads, or of anything that there are fewer of.
pub fn whole(number: f64, key: &str) -> Result<u32, String> {
    if number.fract() == 0.0 && (0.0..=MAX_THREADS as f64).contains(&number) {
        Ok(number as u32)
    } else {
        Err(format!("expected a count up to the limit of {MAX_THREADS} under {key:?}, found {number}"))
    }
}

pub fn is_unavailable(text: &str) -> bool {
    ["", "NaN", "Non-Avail", "N/A", "#N/A", "Warning!"].iter().any(|marker| marker.eq_ignore_ascii_case(text.trim()))
}
