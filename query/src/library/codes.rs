//! Names for the numbers that stored tables hold, so that no SQL spells one.
//!
//! | Code | Stands for |
//! |---|---|
//! | `$state_useful`, and so on for each [`Activity`] | its `state_id` |
//! | `$is_mpi_call`, and so on for each [`EventKind`] | a condition on the column `event_type` |
//! | `$launch_tag` | the `tag` of a kernel's launch |
//! | `$tracer_start` | the name of the call in which the tracer starts up |

use std::borrow::Cow;
use std::ops::RangeInclusive;

use datafusion::sql::sqlparser::dialect::GenericDialect;
use datafusion::sql::sqlparser::tokenizer::{Token, Tokenizer};
use poplake_model::{Activity, Call, EventKind, Message};

/// Replaces the codes outside literals and comments. Whatever is wrong with the text is left for the parser to say.
pub fn fill_in(sql: &str) -> Cow<'_, str> {
    if !sql.contains('$') {
        return sql.into();
    }
    let Ok(tokens) = Tokenizer::new(&GenericDialect, sql).with_unescape(false).tokenize() else { return sql.into() };
    if tokens.iter().all(|token| meaning(token).is_none()) {
        return sql.into();
    }
    tokens.iter().map(|token| meaning(token).unwrap_or_else(|| token.to_string())).collect()
}

fn meaning(token: &Token) -> Option<String> {
    let Token::Placeholder(code) = token else { return None };
    if let Some(activity) = code.strip_prefix("$state_") {
        return Some(activity.parse::<Activity>().ok()?.id().to_string());
    }
    if let Some(kind) = code.strip_prefix("$is_") {
        let conditions: Vec<_> = kind.parse::<EventKind>().ok()?.ids().iter().map(is_type_in).collect();
        return Some(format!("({})", conditions.join(" OR ")));
    }
    match code.as_str() {
        "$launch_tag" => Some(Message::LAUNCH_TAG.to_string()),
        "$tracer_start" => Some(format!("'{}'", Call::TRACER_START)),
        _ => None,
    }
}

fn is_type_in(types: &RangeInclusive<u32>) -> String {
    match (types.start(), types.end()) {
        (first, last) if first == last => format!("event_type = {first}"),
        (first, last) => format!("event_type BETWEEN {first} AND {last}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_are_filled_in_and_all_other_text_stays() {
        let sql = "SELECT '$state_useful''s', \"$state_io\", $1 -- $state_idle\nWHERE state_id IN ($state_useful, $state_nap)";
        assert_eq!(fill_in(sql), sql.replace("($state_useful", "(1"));
        assert_eq!(fill_in("$is_mpi_caller"), format!("(event_type = {})", EventKind::MpiCaller.id()));
    }
}
