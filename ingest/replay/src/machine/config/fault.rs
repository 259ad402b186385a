//! What can be wrong with a line of a machine file.

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("expected {expected}, but found {found}")]
    Syntax { expected: &'static str, found: String },
    #[error("\"{0}\" is not a record of Dimemas's machine files")]
    UnknownRecord(String),
    #[error(
        "\"{record}\" has {found} fields in place of {expected}; they are separated by commas, and decimals take a point"
    )]
    FieldCount { record: String, found: usize, expected: &'static str },
    #[error("{field} must be {expected}, not \"{found}\"")]
    Value { field: &'static str, expected: &'static str, found: String },
    #[error("the replay does not model {0}")]
    NotModelled(String),
}

impl Fault {
    pub fn not_modelled(what: impl Into<String>) -> Self {
        Self::NotModelled(what.into())
    }
}
