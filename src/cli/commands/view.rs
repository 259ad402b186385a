//! `view`: the explorer, on loopback.

use std::net::SocketAddr;

use clap::Args;

use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::{IngestOptions, Result, serve};

#[derive(Args)]
pub struct View {
    /// A stored run's name or id, or a trace file [default: the newest run]
    #[arg(value_name = "RUN|FILE")]
    target: Option<String>,
    /// The port on 127.0.0.1 [default: any free one]
    #[arg(long, default_value_t = 0, hide_default_value = true)]
    port: u16,
    /// Shows a cut-off trace file as far as it goes
    #[arg(long)]
    allow_partial: bool,
}

impl View {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let (lake, run_id) = match &self.target {
            Some(name) => {
                let reading = IngestOptions { allow_partial: self.allow_partial, ..IngestOptions::default() };
                let (lake, entry) = context.lake_for(name).await?.target(name, reading).await?;
                (lake, Some(entry.manifest.run_id))
            }
            None => (context.lake().await?, None),
        };
        serve::view(lake, run_id.as_deref(), SocketAddr::from(([127, 0, 0, 1], self.port))).await?;
        Ok(Exit::Done)
    }
}
