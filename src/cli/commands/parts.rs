//! `regions` and `windows`.

use clap::Args;

use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::output::parts::{region_table, window_table};
use crate::output::{TableFormat, print, say};
use crate::{Part, Result, Select, WindowOptions};

const NO_REGIONS: &str =
    "these runs mark no user functions, NVTX ranges or named phases; `metrics --region` takes any call or TYPE=VALUE";

#[derive(Args)]
pub struct Regions {
    #[arg(long, value_enum, default_value_t, ignore_case = true, help = "How to print them")]
    format: TableFormat,
    #[command(flatten)]
    select: Select,
    #[command(flatten)]
    part: Part,
}

impl Regions {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let runs = context.lake().await?.regions(&self.select, &self.part).await?;
        if runs.iter().all(|(_, regions)| regions.is_empty()) {
            say(NO_REGIONS);
        }
        print(region_table(self.format, &runs)?)?;
        Ok(Exit::Done)
    }
}

#[derive(Args)]
pub struct OverTime {
    #[arg(long, value_enum, default_value_t, ignore_case = true, help = "How to print them")]
    format: TableFormat,
    #[command(flatten)]
    windows: WindowOptions,
    #[command(flatten)]
    select: Select,
    #[command(flatten)]
    part: Part,
}

impl OverTime {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let runs = context.lake().await?.windows(&self.select, &self.part, &self.windows).await?;
        print(window_table(self.format, &runs)?)?;
        Ok(Exit::Done)
    }
}
