//! Plain and Markdown tables.

use std::borrow::Cow;

use crate::number::UNAVAILABLE;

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

/// Text that Markdown shows as it is: no markup, HTML or mention.
pub fn markdown(text: &str) -> String {
    let mut out = String::new();
    for character in printable(text).chars() {
        match character {
            '<' => out += "&lt;",
            '>' => out += "&gt;",
            '&' => out += "&amp;",
            '@' => out += "@&#8203;",
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '#' | '~' | '$' => out.extend(['\\', character]),
            _ => out.push(character),
        }
    }
    out
}

/// The text with everything that could steer a terminal, or that XML forbids, spelled out.
pub fn printable(text: &str) -> Cow<'_, str> {
    let steers = |character: char| {
        character.is_control()
            || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    if !text.contains(steers) {
        return Cow::Borrowed(text);
    }
    let mut out = String::new();
    for character in text.chars() {
        if steers(character) { out.extend(character.escape_default()) } else { out.push(character) }
    }
    Cow::Owned(out)
}

/// At most `limit` characters. The middle goes, because names tend to differ at their ends.
pub fn shortened(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit || text.chars().count() <= limit {
        return Cow::Borrowed(text);
    }
    let head = limit.saturating_sub(1) / 2;
    let tail = text.chars().count() - limit.saturating_sub(head + 1);
    Cow::Owned(text.chars().take(head).chain(['…']).chain(text.chars().skip(tail)).collect())
}

/// Text as part of a file name or address. If it has to be changed, a hash of it keeps different texts apart.
pub fn file_stem(text: &str) -> String {
    let safe = |character: char| if character.is_ascii_alphanumeric() || character == '_' { character } else { '-' };
    let stem = text.chars().take(48).map(safe).collect::<String>().to_ascii_lowercase();
    if stem == text {
        return stem;
    }
    // FNV-1a, because published addresses must not change with the Rust version.
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    format!("{stem}.{:016x}", text.bytes().fold(0xcbf2_9ce4_8422_2325, step))
}

pub fn capitalised(text: &str) -> String {
    let mut characters = text.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}

/// Terminal columns: none for combining marks, two for East Asian characters and emoji.
pub fn width(text: &str) -> usize {
    let columns = |character: char| match u32::from(character) {
        0x300..=0x36f | 0x200b..=0x200d | 0xfe00..=0xfe0f => 0,
        0x1100..=0x115f | 0x2e80..=0xa4cf | 0xac00..=0xd7a3 | 0xf900..=0xfaff | 0xff00..=0xff60 => 2,
        0x1f300..=0x1faff | 0x20000..=0x3fffd => 2,
        _ => 1,
    };
    text.chars().map(columns).sum()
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
        let digits = number.trim_start_matches(['+', '-']);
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
    fn markdown_keeps_markup_out() {
        assert_eq!(markdown("a|<b>[c](d) @e\n"), "a\\|&lt;b&gt;\\[c\\](d) @&#8203;e\\\\n");
    }

    #[test]
    fn long_names_keep_both_ends() {
        assert_eq!(shortened("épreuve_number_16", 9), "épre…r_16");
        assert_eq!(shortened("short", 9), "short");
    }
}
