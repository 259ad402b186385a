//! Where a cause lies.

use poplake_results::structure::{Finding, Location};

use crate::code_name::abbreviated;

const MOST_RANGES: usize = 6;
const MOST_LINES: usize = 3;

/// Such as `phase step.c:40, halo.c:12 < step.c:40, ranks 0-3`; empty if nothing is known.
pub fn location(finding: &Finding) -> String {
    let Location { phase, function, lines, ranks, threads } = &finding.location;
    let is_in_phase_name = |text: &str| phase.as_ref().is_some_and(|phase| phase.contains(text));
    let lines = lines[..lines.len().min(MOST_LINES)].join(" < ");
    let parts = [
        phase.as_ref().map(|phase| format!("phase {}", abbreviated(phase))),
        function.as_ref().filter(|function| !is_in_phase_name(function)).map(|function| abbreviated(function).into()),
        Some(lines).filter(|lines| !lines.is_empty() && !is_in_phase_name(lines)),
        numbered("rank", ranks),
        numbered("thread", threads),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// Such as `ranks 0-3, 8`. The numbers rise.
fn numbered(noun: &str, numbers: &[u32]) -> Option<String> {
    let range = |row: &[u32]| match row {
        [first, .., last] => format!("{first}-{last}"),
        _ => row[0].to_string(),
    };
    let rows: Vec<&[u32]> = numbers.chunk_by(|a, b| a + 1 == *b).collect();
    let (shown, hidden) = rows.split_at(rows.len().min(MOST_RANGES));
    let mut text = shown.iter().copied().map(range).collect::<Vec<_>>().join(", ");
    if !hidden.is_empty() {
        text += &format!(" and {} more", hidden.concat().len());
    }
    (!numbers.is_empty()).then(|| format!("{noun}{} {text}", if numbers.len() == 1 { "" } else { "s" }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_are_given_as_ranges() {
        assert_eq!(numbered("rank", &[]), None);
        assert_eq!(numbered("rank", &[700]).unwrap(), "rank 700");
        assert_eq!(numbered("rank", &[0, 1, 2, 3, 8]).unwrap(), "ranks 0-3, 8");
        assert_eq!(numbered("rank", &[0, 2, 4, 6, 8, 10, 12, 13]).unwrap(), "ranks 0, 2, 4, 6, 8, 10 and 2 more");
    }
}
