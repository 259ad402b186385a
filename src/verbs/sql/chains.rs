//! Refuses chains such as `a + b + ...`, `a OR b OR ...` or `... UNION ...` that would overflow the stack.

use datafusion::sql::sqlparser::dialect::GenericDialect;
use datafusion::sql::sqlparser::keywords::Keyword;
use datafusion::sql::sqlparser::tokenizer::{Token, Tokenizer};

use crate::{Error, Result};

/// Each link of a chain is one more level of recursion in the planner, and the parser's own limit does not count them.
const MAX_CHAIN: usize = 1000;

pub fn check(statement: &str) -> Result<()> {
    // The parser words the complaint about text that cannot be split.
    let tokens = Tokenizer::new(&GenericDialect, statement).tokenize().unwrap_or_default();
    let mut operators = 0;
    let mut set_operators = 0;
    let mut operators_outside_parentheses = Vec::new();
    for token in tokens {
        match token {
            Token::LParen => operators_outside_parentheses.push(operators),
            Token::RParen => operators = operators_outside_parentheses.pop().unwrap_or(0),
            Token::Comma => operators = operators_outside_parentheses.last().copied().unwrap_or(0),
            Token::Plus | Token::Minus | Token::Mul | Token::Div | Token::Mod | Token::StringConcat => operators += 1,
            Token::Word(word) => match word.keyword {
                Keyword::AND | Keyword::OR => operators += 1,
                Keyword::UNION | Keyword::INTERSECT | Keyword::EXCEPT => set_operators += 1,
                _ => {}
            },
            _ => {}
        }
        if usize::max(operators, set_operators) > MAX_CHAIN {
            return Err(Error::usage(format!(
                "the query chains more than the limit of {MAX_CHAIN} operators; use IN (...) or VALUES for long lists"
            )));
        }
    }
    Ok(())
}
