//! Users' text made safe for a terminal, Markdown or a file name.

use std::borrow::Cow;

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

#[cfg(test)]
mod tests {
    use super::*;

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
