//! JSON as C's `printf` and Python write it.

use std::path::Path;

use poplake_model::{Error, Result};
use serde_json::Value;

use crate::values::{is_unavailable, whole};

const NOT_NUMBERS: [&str; 7] = ["NaN", "nan", "-nan", "Infinity", "-Infinity", "inf", "-inf"];

pub fn is_object(text: &str) -> bool {
    text.trim_start().starts_with('{')
}

/// Parses a document and sorts its keys, so that nothing depends on their order.
pub fn parse(path: &Path, text: &str) -> Result<Value> {
    let mut document: Value = serde_json::from_str(&nullify_not_numbers(text)).map_err(|cause| {
        let what =
            if cause.is_eof() { "the file is cut off, and half a result is of no use" } else { "it is not valid JSON" };
        Error::at_line(path, cause.line() as u64, format!("{what} ({cause})"))
    })?;
    document.sort_all_objects();
    Ok(document)
}

/// The number under `key`; `None` if it is absent or marked as unavailable.
pub fn number(value: &Value, key: &str) -> Result<Option<f64>, String> {
    let number = match value {
        Value::Null => return Ok(None),
        Value::String(text) if is_unavailable(text) => return Ok(None),
        Value::String(text) => text.trim().parse().ok(),
        other => other.as_f64(),
    };
    let shown = || value.to_string().chars().take(40).collect::<String>();
    let number = number.filter(|number: &f64| number.abs() < 1e30);
    number.map(Some).ok_or_else(|| format!("expected a number under {key:?}, found {}", shown()))
}

/// A count, which may be written as a decimal.
pub fn count(value: &Value, key: &str) -> Result<Option<u32>, String> {
    number(value, key)?.map(|number| whole(number, key)).transpose()
}

/// Both producers write a failed division as a bare word, which JSON does not allow.
fn nullify_not_numbers(text: &str) -> String {
    let mut clean = String::with_capacity(text.len());
    let (mut rest, mut in_string, mut escaped) = (text, false, false);
    while let Some(next) = rest.chars().next() {
        if !in_string && let Some(after) = NOT_NUMBERS.iter().find_map(|word| rest.strip_prefix(word)) {
            clean.push_str("null");
            rest = after;
            continue;
        }
        in_string ^= next == '"' && !escaped;
        escaped = in_string && next == '\\' && !escaped;
        clean.push(next);
        rest = &rest[next.len_utf8()..];
    }
    clean
}
