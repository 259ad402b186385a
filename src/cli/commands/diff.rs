//! `diff`.

use clap::Args;

use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::output::{ListFormat, print};
use crate::{Part, Result};

#[derive(Args)]
pub struct Diff {
    /// The earlier run's name or id
    #[arg(value_name = "A")]
    before: String,
    /// The later run's
    #[arg(value_name = "B")]
    after: String,
    #[arg(long, value_enum, default_value_t, ignore_case = true, help = "How to print it")]
    format: ListFormat,
    #[command(flatten)]
    part: Part,
}

impl Diff {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let diff = context.lake().await?.diff(&self.before, &self.after, &self.part).await?;
        print(poplake_report::diff(&diff, self.format.into()))?;
        Ok(Exit::Done)
    }
}
