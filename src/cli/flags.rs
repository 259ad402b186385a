//! Flags that only the command line has. Those that the library has too are in `options`.

use std::path::PathBuf;

use clap::Args;
use clap::builder::NonEmptyStringValueParser;

use crate::{Size, units};

pub const INPUTS: &str =
    "Traces, profiles or results of other tools; folders of them; or their s3://, gs:// or az:// URLs";

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Global options")]
pub struct Global {
    /// The lake: a folder, or an s3://, gs:// or az:// URL
    #[arg(
        long,
        global = true,
        env = "POPLAKE_LAKE",
        hide_env_values = true,
        default_value = "./lake",
        value_parser = NonEmptyStringValueParser::new(),
        value_name = "DIR|URL"
    )]
    pub lake: String,
    /// A folder of .sql files with your own views; those named *_metrics add metrics
    #[arg(long, global = true, env = "POPLAKE_SQL_DIR", value_name = "DIR")]
    pub sql_dir: Option<PathBuf>,
    /// The most memory to use; sorting, the replay and queries spill to TMPDIR or fail [default: the cgroup's limit]
    #[arg(long, global = true, value_name = "SIZE")]
    pub memory_limit: Option<Size>,
    /// Run `sql` and `recompute` on this Ballista scheduler
    #[arg(long, global = true, value_name = "df://HOST:PORT")]
    pub cluster: Option<String>,
}

#[derive(Args, Clone, Debug)]
pub struct ReportFlags {
    /// Where to write report.html and the CSV files
    #[arg(long, value_parser = NonEmptyStringValueParser::new(), default_value = "./report", value_name = "DIR|URL")]
    pub out: String,
    /// The percentages below which an efficiency is critical, and needs attention
    #[arg(long, value_parser = units::thresholds, default_value = "60,85", value_name = "CRITICAL,ATTENTION")]
    pub colour_limits: (f64, f64),
}

// One run, stored or not.
#[derive(Args)]
pub struct Target {
    /// A stored run's name or id, or a trace file
    #[arg(value_name = "RUN|FILE", required_unless_present = "run")]
    name: Option<String>,
    /// The same as naming the run directly
    #[arg(long, value_name = "NAME|ID", conflicts_with = "name")]
    run: Option<String>,
}

impl Target {
    pub fn name(&self) -> &str {
        self.name.as_deref().or(self.run.as_deref()).unwrap_or_default()
    }
}
