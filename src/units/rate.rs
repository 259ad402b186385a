//! Bandwidths, which networks give in bits and programs in bytes.

use super::amount::{Amount, BYTES};

const EXAMPLES: &str = "12.5GB/s, 100Gbit/s or inf";

/// In bytes per second.
pub fn bandwidth(text: &str) -> Result<f64, String> {
    let text = text.trim();
    if text.eq_ignore_ascii_case("inf") {
        return Ok(f64::INFINITY);
    }
    let amount = Amount::split(strip_suffix(text, "/s").or_else(|| strip_suffix(text, "ps")).unwrap_or(text));
    if is_case_blind(amount.unit, text) {
        return Err("this could be bits or bytes: write Gbit/s or GB/s".to_owned());
    }
    let prefix_of_bits = strip_suffix(amount.unit, "bits").or_else(|| strip_suffix(amount.unit, "bit"));
    let rate = match prefix_of_bits.or_else(|| amount.unit.strip_suffix('b')) {
        Some(prefix) => Amount { unit: &format!("{prefix}B"), ..amount }.in_units(BYTES, EXAMPLES)? as f64 / 8.0,
        // A bare number is refused: Dimemas would take it as MB/s.
        None => amount.in_units(&BYTES[1..], EXAMPLES)? as f64,
    };
    if rate > 0.0 { Ok(rate) } else { Err("must be above 0; `inf` is no limit".to_owned()) }
}

/// Whether the unit was typed all in one case, so that its `b` or `B` says nothing. `gbps` is never bytes.
fn is_case_blind(unit: &str, text: &str) -> bool {
    let is_all_lower = matches!(unit, "mb" | "gb" | "tb" | "mib" | "gib" | "tib") && !text.ends_with("ps");
    is_all_lower || text.ends_with("BPS")
}

fn strip_suffix<'a>(text: &'a str, suffix: &str) -> Option<&'a str> {
    let (rest, end) = text.split_at_checked(text.len().checked_sub(suffix.len())?)?;
    end.eq_ignore_ascii_case(suffix).then_some(rest)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::bandwidth;

    #[rstest]
    fn a_small_b_is_bits(
        #[values(
            "10Gb/s",
            "10Gbit/s",
            "10 Gbps",
            "10gbps",
            "10GBit/s",
            "10000Mb/s",
            "1e7kb/s",
            "1.25GB/s",
            "1.25GBps"
        )]
        text: &str,
    ) {
        assert_eq!(bandwidth(text), Ok(1.25e9));
    }

    #[test]
    fn binary_prefixes_hold_for_bits_too() {
        assert_eq!(bandwidth("8Gibit/s"), bandwidth("1GiB/s"));
    }

    #[rstest]
    fn a_unit_in_one_case_is_ambiguous(#[values("10gb/s", "10GBPS")] text: &str) {
        assert!(bandwidth(text).unwrap_err().contains("bits or bytes"));
    }
}
