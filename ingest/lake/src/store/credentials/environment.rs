//! The variables that configure a client.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use crate::store::patience::Patience;

const FALLBACK: &str = "POPLAKE_CREDENTIALS";
const PATIENCE: &str = "POPLAKE_STORE_PATIENCE";

/// An empty variable counts as unset, as it does for the clouds' own tools. CI systems leave many of them.
pub struct Environment(BTreeMap<String, String>);

/// What the user allows if there are no credentials.
#[derive(Clone, Copy, PartialEq)]
pub enum Fallback {
    None,
    Anonymous,
    Instance,
}

impl Environment {
    pub fn of_process() -> Self {
        let variables = std::env::vars_os();
        Self::new(variables.filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok())))
    }

    pub fn new(variables: impl Iterator<Item = (String, String)>) -> Self {
        let trimmed = variables.map(|(name, value)| (name, value.trim().to_owned()));
        Self(trimmed.filter(|(_, value)| !value.is_empty()).collect())
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// The variables with this prefix that object_store has a setting for.
    pub fn settings<Key: FromStr>(&self, prefix: &str) -> impl Iterator<Item = (Key, &str)> {
        let prefixed = self.0.iter().filter(move |(name, _)| name.starts_with(prefix));
        prefixed.filter_map(|(name, value)| Some((name.to_ascii_lowercase().parse().ok()?, value.as_str())))
    }

    /// The file that a variable names, or else the usual one. Both may begin with `~/`.
    pub fn file(&self, variable: &str, usual: &str) -> Option<PathBuf> {
        let path = self.get(variable).unwrap_or(usual);
        match path.strip_prefix("~/") {
            Some(below_home) => Some(PathBuf::from(self.get("HOME")?).join(below_home)),
            None => Some(path.into()),
        }
    }

    pub fn fallback(&self) -> Result<Fallback, String> {
        match self.get(FALLBACK) {
            None => Ok(Fallback::None),
            Some("anonymous") => Ok(Fallback::Anonymous),
            Some("instance") => Ok(Fallback::Instance),
            Some(_) => Err(format!("{FALLBACK} must be `anonymous` or `instance`")),
        }
    }

    pub fn patience(&self) -> Result<Patience, String> {
        let Some(text) = self.get(PATIENCE) else { return Ok(Patience::default()) };
        let seconds = text.parse().map_err(|_| format!("{PATIENCE} must be a whole number of seconds"))?;
        Ok(Patience { outage: Duration::from_secs(seconds), ..Patience::default() })
    }
}

pub fn no_credentials(sources: &str) -> String {
    format!("no credentials: provide {sources}, or set {FALLBACK} to `anonymous` or `instance`")
}

pub fn is_plain_http(endpoint: Option<String>) -> bool {
    endpoint.is_some_and(|endpoint| endpoint.starts_with("http://"))
}
