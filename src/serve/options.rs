//! The flags of `serve`.

use std::net::SocketAddr;
use std::path::PathBuf;

use clap::Parser;

use super::limits::Limits;
use crate::{Age, Error, Result, Size};

pub const TOKEN_VARIABLE: &str = "POPLAKE_TOKEN";

#[derive(Parser)]
pub struct ServeOptions {
    /// Where to serve HTTP. Any other than a loopback address needs a token
    #[arg(long, default_value = "127.0.0.1:8080", value_name = "IP:PORT")]
    pub listen: SocketAddr,
    /// Where to serve the PostgreSQL protocol; the token is the password
    #[arg(long, value_name = "IP:PORT")]
    pub postgres: Option<SocketAddr>,
    /// A file that holds the token [default: the variable POPLAKE_TOKEN]
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// Ingests each trace here once its sidecar NAME.labels appears
    #[arg(long, value_name = "DIR|URL")]
    pub inbox: Option<String>,
    /// How often to look in the inbox
    #[arg(long, default_value = "30s", value_name = "AGE")]
    pub poll: Age,
    /// The largest upload
    #[arg(long, default_value = "16GiB", value_name = "SIZE")]
    pub max_upload: Size,
    /// Queries and reports that may run at once; others wait
    #[arg(long, default_value_t = 8, value_parser = clap::value_parser!(u16).range(1..), value_name = "N")]
    pub max_queries: u16,
    #[command(flatten)]
    pub limits: Limits,
}

impl ServeOptions {
    /// The defaults, but for uploads.
    pub fn for_viewing() -> Self {
        Self { max_upload: Size(0), ..Self::parse_from([""]) }
    }

    /// Only a service on loopback may go without one.
    pub fn token(&self) -> Result<Option<String>> {
        let text = match &self.token_file {
            Some(file) => poplake_model::input::read_text(file)?,
            None => std::env::var(TOKEN_VARIABLE).unwrap_or_default(),
        };
        if !text.trim().is_empty() {
            return Ok(Some(text.trim().to_owned()));
        }
        match [self.listen].into_iter().chain(self.postgres).find(|address| !address.ip().is_loopback()) {
            Some(open) => {
                Err(Error::usage(format!("serving on {open} needs a token: set {TOKEN_VARIABLE} or give --token-file")))
            }
            None => Ok(None),
        }
    }
}
