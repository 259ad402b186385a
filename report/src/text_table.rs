//! Plain and Markdown tables.

use std::borrow::Cow;

use crate::number::UNAVAILABLE;
use crate::text::{markdown, printable};

/// An aligned table. Columns of numbers are set to the right, and control characters are spelled out.
pub fn table(header: &[&str], rows: &[Vec<String>]) -> String {
    let mut lines: Vec<Vec<Cow<str>>> = vec![header.iter().map(|cell| printable(cell)).collect()];
    lines.extend(rows.iter().map(|row| row.iter().map(|cell| printable(cell)).collect()));
    let columns = lines.iter().map(Vec::len).max().unwrap_or(0);
    let layout: Vec<(usize, bool)> = (0..columns)
        .map(|column| {
            let widest = lines.iter().filter_map(|line| line.get(column)).map(|cell| width(cell)).max();
            (widest.unwrap_or(0), holds_numbers(rows, column))
        })
        .collect();
    let mut out = String::new();
    for line in &lines {
        let cells: Vec<String> = line
            .iter()
            .zip(&layout)
            .map(|(cell, &(width, right))| if right { align_right(cell, width) } else { align_left(cell, width) })
            .collect();
        out += cells.join("  ").trim_end();
        out.push('\n');
    }
    out
}

pub fn markdown_table(header: &[&str], rows: &[Vec<String>]) -> String {
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let rule = |column| if holds_numbers(rows, column) { "--:" } else { "---" }.to_string();
    let mut out = line(header.iter().map(|cell| markdown(cell)).collect());
    out += &line((0..header.len()).map(rule).collect());
    out.extend(rows.iter().map(|row| line(row.iter().map(|cell| markdown(cell)).collect())));
    out
}

/// Terminal columns: none for combining marks, two for East Asian characters and emoji.
pub fn width(text: &str) -> usize {
    unicode_width::UnicodeWidthStr::width(text)
}

pub fn align_left(text: &str, columns: usize) -> String {
    text.to_string() + &" ".repeat(columns.saturating_sub(width(text)))
}

pub fn align_right(text: &str, columns: usize) -> String {
    " ".repeat(columns.saturating_sub(width(text))) + text
}

fn holds_numbers(rows: &[Vec<String>], column: usize) -> bool {
    let is_number = |cell: &String| {
        let (number, unit) = cell.split_once(' ').unwrap_or((cell, ""));
        let scientific = number.split_once('e').filter(|(_, power)| power.parse::<i16>().is_ok());
        let digits = scientific.map_or(number, |(mantissa, _)| mantissa).trim_start_matches(['+', '-']);
        unit.len() <= 4
            && !digits.is_empty()
            && digits.bytes().all(|byte| byte.is_ascii_digit() || b".,".contains(&byte))
    };
    let cells = rows.iter().filter_map(|row| row.get(column));
    let mut filled = cells.filter(|cell| !cell.is_empty() && *cell != UNAVAILABLE).peekable();
    filled.peek().is_some() && filled.all(is_number)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows(cells: &[&[&str]]) -> Vec<Vec<String>> {
        cells.iter().map(|row| row.iter().map(ToString::to_string).collect()).collect()
    }

    #[test]
    fn numbers_align_right_and_wide_characters_count_twice() {
        let text = table(&["name", "time"], &rows(&[&["計算", "1.50 ms"], &["b", "7 ns"], &["short row"]]));
        assert_eq!(text, "name          time\n計算       1.50 ms\nb             7 ns\nshort row\n");
    }

    #[test]
    fn control_characters_never_reach_the_terminal() {
        let text = table(&["a\r"], &rows(&[&["\x1b[2J\n\u{9b}\u{202e}"]]));
        assert_eq!(text, "a\\r\n\\u{1b}[2J\\n\\u{9b}\\u{202e}\n");
    }

    #[test]
    fn an_exponent_keeps_a_column_numeric() {
        assert_eq!(table(&["x"], &rows(&[&["4.00e-4"], &["1.50"]])), "      x\n4.00e-4\n   1.50\n");
    }
}
