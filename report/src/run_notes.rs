//! One run's main loop and findings on a terminal.

use poplake_results::RunResult;
use poplake_results::structure::Finding;

use crate::findings::{evidence, headline, location};
use crate::loop_figures::{loop_words, main_loop};
use crate::text::{capitalised, printable};

const MOST_FINDINGS: usize = 5;
const INDENT: &str = "     ";

const HEALTHY: &str = "This run is healthy: no cause takes a notable share of its time.";
const NOT_JUDGED: &str = "There are no findings, because this run's efficiency is not known.";

/// What to say of a run without findings.
pub fn no_findings(result: &RunResult) -> &'static str {
    if result.value("parallel_efficiency").is_some() { HEALTHY } else { NOT_JUDGED }
}

/// Lines of at most `width` columns, unless a word is longer.
pub fn run_notes(result: &RunResult, width: usize) -> String {
    let mut paragraphs = Vec::new();
    if let Some(main_loop) = main_loop(result) {
        paragraphs.push(wrapped(&format!("Main loop: {}.", loop_words(main_loop)), "  ", "  ", width));
    }
    if result.findings.is_empty() {
        paragraphs.push(wrapped(no_findings(result), "  ", "  ", width));
    }
    let findings = (1..).zip(result.findings.iter().take(MOST_FINDINGS));
    paragraphs.extend(findings.map(|(number, finding)| finding_lines(number, finding, width)));
    paragraphs.concat()
}

fn finding_lines(number: usize, finding: &Finding, width: usize) -> String {
    let mut lines = wrapped(&headline(finding), &format!("  {number}. "), INDENT, width);
    let place = location(finding);
    if !place.is_empty() {
        lines += &wrapped(&format!("Where: {place}"), INDENT, INDENT, width);
    }
    lines + &wrapped(&capitalised(&evidence(finding)), INDENT, INDENT, width)
}

/// Empty for an empty text.
fn wrapped(text: &str, first_indent: &str, indent: &str, width: usize) -> String {
    if text.is_empty() {
        return String::new();
    }
    let options = textwrap::Options::new(width).initial_indent(first_indent).subsequent_indent(indent);
    textwrap::fill(&printable(text), options.break_words(false).word_splitter(textwrap::WordSplitter::NoHyphenation))
        + "\n"
}
