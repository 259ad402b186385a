//! Numbers as a spreadsheet in any locale saves them.

use std::collections::BTreeSet;

use crate::diagnostic::{Anomaly, Doubt};

pub const ROUNDED: Anomaly =
    Anomaly::warning("rounded_values", Doubt::All, "values were saved with an exponent and may have lost digits");

/// Spaces, no-break spaces and apostrophes can only group digits.
const GROUPING: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '\u{2019}'];

/// The decimal mark that the cells agree on, if any proves one.
pub fn common_decimal_mark<'a>(cells: impl Iterator<Item = &'a String>) -> Option<char> {
    let marks: BTreeSet<char> = cells.filter_map(|cell| decimal_mark(cell)).collect();
    marks.first().copied().filter(|_| marks.len() == 1)
}

/// The decimal mark that a cell proves, if any: `1,234` proves none.
fn decimal_mark(cell: &str) -> Option<char> {
    let mantissa = mantissa(cell);
    let position = mantissa.rfind(['.', ','])?;
    let (before, after) = (&mantissa[..position], &mantissa[position + 1..]);
    let (mark, other) = if mantissa[position..].starts_with('.') { ('.', ',') } else { (',', '.') };
    if before.contains(mark) {
        return Some(other);
    }
    let could_group = after.len() == 3 && is_leading_group(before) && mantissa.len() == cell.len();
    (!could_group).then_some(mark)
}

/// Parses a cell. `decimal` is the mark that the file's cells agree on, for a cell that proves none itself.
pub fn parse(cell: &str, decimal: Option<char>) -> Result<f64, String> {
    let not_a_number = || format!("expected a number, found {cell:?}");
    let decimal = match decimal_mark(cell).or(decimal) {
        Some(mark) => mark,
        None if cell.contains(['.', ',']) => {
            return Err(format!(
                "{cell:?} may have a decimal mark or a thousands separator; save it without separators"
            ));
        }
        None => '.',
    };
    let (whole, fraction) = cell.split_once(decimal).unwrap_or((cell, ""));
    let groups: Vec<&str> = whole.split(|c| GROUPING.contains(&c) || c == '.' || c == ',').collect();
    if let [first, rest @ ..] = &groups[..]
        && let Some(last) = rest.last()
        // India groups by twos, up to the last three digits.
        && !(is_leading_group(first) && last.len() == 3 && rest.iter().all(|group| matches!(group.len(), 2 | 3)))
    {
        return Err(not_a_number());
    }
    let plain = if fraction.is_empty() { groups.concat() } else { format!("{}.{fraction}", groups.concat()) };
    plain.parse().ok().filter(|number: &f64| number.abs() < 1e30).ok_or_else(not_a_number)
}

/// A narrow column is saved as it is shown, such as `8.48E+10`.
pub fn has_lost_digits(cell: &str) -> bool {
    mantissa(cell).len() < cell.len() && mantissa(cell).chars().filter(char::is_ascii_digit).count() < 8
}

fn mantissa(cell: &str) -> &str {
    cell.split_once(['e', 'E']).map_or(cell, |(mantissa, _)| mantissa)
}

fn is_leading_group(text: &str) -> bool {
    let digits = text.trim_start_matches(['-', '+']);
    (1..=3).contains(&digits.len()) && !digits.starts_with('0')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_locale_gives_the_same_number() {
        for cell in
            ["1234567.5", "1234567,5", "1,234,567.50", "1.234.567,50", "1 234 567,5", "1'234'567.5", "1,2345675E+06"]
        {
            assert_eq!(parse(cell, None), Ok(1_234_567.5), "{cell}");
        }
    }

    #[test]
    fn three_digits_after_one_mark_need_the_other_cells() {
        assert_eq!(decimal_mark("1,234"), None);
        assert!(parse("1,234", None).is_err());
        assert_eq!(parse("1,234", Some('.')), Ok(1234.0));
        assert_eq!(parse("1,234", Some(',')), Ok(1.234));
        assert!(parse("12,34.5", Some('.')).is_err());
    }
}
