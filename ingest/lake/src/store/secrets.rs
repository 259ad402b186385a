//! Keeps credentials out of messages.

use std::sync::Arc;

/// Shorter texts occur by chance, and hiding them would garble the message.
const SHORTEST_SECRET: usize = 4;

#[derive(Clone, Default)]
pub struct Secrets(Arc<[String]>);

impl Secrets {
    pub fn new(secrets: impl IntoIterator<Item = String>) -> Self {
        Self(secrets.into_iter().filter(|secret| secret.len() >= SHORTEST_SECRET).collect())
    }

    /// The text on one line, without keys or the query strings that carry signatures.
    pub fn redact(&self, text: &str) -> String {
        let words: Vec<&str> = text.split_whitespace().map(without_query).collect();
        self.0.iter().fold(words.join(" "), |line, secret| line.replace(secret, "***"))
    }
}

fn without_query(word: &str) -> &str {
    match word.split_once('?') {
        Some((address, _)) if address.contains("://") => address,
        _ => word,
    }
}
