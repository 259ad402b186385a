//! Splits a script into statements: at semicolons, and at the line end after a backslash command.

use datafusion::sql::sqlparser::dialect::GenericDialect;
use datafusion::sql::sqlparser::tokenizer::{Location, Token, Tokenizer, Whitespace};

#[derive(Debug, PartialEq)]
pub struct Script<'a> {
    pub statements: Vec<&'a str>,
    /// Whether the last statement is ended, so that a shell need not wait for more.
    pub is_complete: bool,
}

impl<'a> Script<'a> {
    pub fn split(text: &'a str) -> Self {
        let mut tokens = Vec::new();
        // An unclosed string is left for the parser to complain about.
        let is_broken = Tokenizer::new(&GenericDialect, text).tokenize_with_location_into_buf(&mut tokens).is_err();
        let lines = Lines::of(text);
        let mut statements = Vec::new();
        let mut start = None;
        for token in &tokens {
            let is_command = start.is_some_and(|start: usize| text[start..].starts_with('\\'));
            let ends_statement = match token.token {
                Token::SemiColon => true,
                Token::Whitespace(Whitespace::Newline) => is_command,
                _ => false,
            };
            if ends_statement {
                statements.extend(start.take().map(|start| text[start..lines.offset(token.span.start)].trim()));
            } else if start.is_none() && !matches!(token.token, Token::Whitespace(_)) {
                start = Some(lines.offset(token.span.start));
            }
        }
        let broken_start = is_broken.then(|| tokens.last().map_or(0, |last| lines.offset(last.span.end)));
        let unended = start.or(broken_start).map(|start| text[start..].trim());
        statements.extend(unended);
        Self { statements, is_complete: unended.is_none_or(|statement| statement.starts_with('\\')) }
    }
}

/// Turns the tokenizer's lines and columns into byte offsets.
struct Lines<'a> {
    text: &'a str,
    starts: Vec<usize>,
}

impl<'a> Lines<'a> {
    fn of(text: &'a str) -> Self {
        let later_starts = text.match_indices('\n').map(|(offset, _)| offset + 1);
        Self { text, starts: [0].into_iter().chain(later_starts).collect() }
    }

    fn offset(&self, place: Location) -> usize {
        let start = self.starts[place.line as usize - 1];
        start + self.text[start..].chars().take(place.column as usize - 1).map(char::len_utf8).sum::<usize>()
    }
}

#[cfg(test)]
mod tests {
    use super::Script;

    #[test]
    fn semicolons_in_strings_and_comments_end_nothing() {
        let script = Script::split("SELECT 'é;' -- a;b\n, 2; \\d runs\nSELECT 3");
        assert_eq!(script.statements, ["SELECT 'é;' -- a;b\n, 2", "\\d runs", "SELECT 3"]);
        assert!(!script.is_complete);
    }

    #[test]
    fn comments_alone_are_no_statement_and_an_open_string_is_one() {
        assert_eq!(Script::split("SELECT 1;; -- done"), Script { statements: vec!["SELECT 1"], is_complete: true });
        assert_eq!(Script::split("SELECT 1; 'a;"), Script { statements: vec!["SELECT 1", "'a;"], is_complete: false });
    }
}
