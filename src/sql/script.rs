//! The text of queries, before it is parsed.

use datafusion::sql::sqlparser::dialect::GenericDialect;
use datafusion::sql::sqlparser::keywords::Keyword;
use datafusion::sql::sqlparser::tokenizer::{Token, Tokenizer};

use crate::failure::{Failure, Result};

/// Each link of a chain is one more level of recursion in the planner, and the parser's own limit does not count them.
const MAX_CHAIN: usize = 1000;

/// Splits a script at its semicolons, and at line ends after a backslash command. Also says whether the last is ended.
pub fn statements(script: &str) -> (Vec<&str>, bool) {
    let (mut found, mut rest) = (Vec::new(), script.trim());
    while !rest.is_empty() {
        let (length, has_content) = if rest.starts_with('\\') {
            (Some(rest.find('\n').unwrap_or(rest.len())), true)
        } else {
            first_statement(rest)
        };
        found.extend(has_content.then(|| rest[..length.unwrap_or(rest.len())].trim().trim_end_matches(';')));
        let Some(length) = length else { return (found, !has_content) };
        rest = rest[length..].trim();
    }
    (found, true)
}

/// The length up to and with the first semicolon outside strings and comments, and whether anything comes before it.
fn first_statement(text: &str) -> (Option<usize>, bool) {
    let mut tokens = Vec::new();
    // An unclosed string is left for the parser to complain about.
    let is_broken = Tokenizer::new(&GenericDialect, text).tokenize_with_location_into_buf(&mut tokens).is_err();
    let end = tokens.iter().position(|token| token.token == Token::SemiColon);
    let has_content =
        tokens[..end.unwrap_or(tokens.len())].iter().any(|token| !matches!(token.token, Token::Whitespace(_)));
    let offset = |index: usize| {
        let place = tokens[index].span.start;
        let line_start: usize = text.split_inclusive('\n').take(place.line as usize - 1).map(str::len).sum();
        line_start + text[line_start..].chars().take(place.column as usize).map(char::len_utf8).sum::<usize>()
    };
    (end.map(offset), has_content || end.is_none() && is_broken)
}

/// Refuses chains such as `a + b + ...`, `a OR b OR ...` or `... UNION ...` that would overflow the stack.
pub fn check_chains(statement: &str) -> Result<()> {
    // The parser words the complaint about text that cannot be split.
    let tokens = Tokenizer::new(&GenericDialect, statement).tokenize().unwrap_or_default();
    let (mut operators, mut set_operators, mut enclosing) = (0, 0, Vec::new());
    for token in tokens {
        match token {
            Token::LParen => enclosing.push(operators),
            Token::RParen => operators = enclosing.pop().unwrap_or(0),
            Token::Comma => operators = enclosing.last().copied().unwrap_or(0),
            Token::Plus | Token::Minus | Token::Mul | Token::Div | Token::Mod | Token::StringConcat => operators += 1,
            Token::Word(word) => match word.keyword {
                Keyword::AND | Keyword::OR => operators += 1,
                Keyword::UNION | Keyword::INTERSECT | Keyword::EXCEPT => set_operators += 1,
                _ => {}
            },
            _ => {}
        }
        if usize::max(operators, set_operators) > MAX_CHAIN {
            return Err(Failure::usage(format!(
                "the query chains more than the limit of {MAX_CHAIN} operators; use IN (...) or VALUES for long lists"
            )));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    #[test]
    fn semicolons_in_strings_and_comments_end_nothing() {
        let (found, is_ended) = super::statements("SELECT 'é;' -- a;b\n, 2; \\d runs\nSELECT 3");
        assert_eq!((found, is_ended), (vec!["SELECT 'é;' -- a;b\n, 2", "\\d runs", "SELECT 3"], false));
    }
}
