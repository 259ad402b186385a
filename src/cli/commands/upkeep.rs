//! Looking after the lake.

use clap::Args;
use poplake_results::Unit;

use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::output::{counted, print, say};
use crate::{Age, Error, Lake, Result, Select};

#[derive(Args)]
pub struct Verify {
    /// First puts lost and altered manifests and edits back from their copies
    #[arg(long)]
    repair: bool,
    #[command(flatten)]
    select: Select,
}

impl Verify {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let lake = context.lake().await?;
        if self.repair {
            lake.repair().await?.iter().for_each(|path| say(format!("restored {path}")));
        }
        let verified = lake.verify(&self.select).await?;
        if verified.problems.is_empty() {
            print(format!("{} and {} are whole", counted(verified.runs, "run"), counted(verified.files, "file")))?;
            return Ok(Exit::Done);
        }
        print(verified.problems.join("\n"))?;
        let found = counted(verified.problems.len(), "problem");
        Err(Error::unusable(format!("found {found}; {}", verified.advice.join("; "))))
    }
}

pub async fn compact(context: &Context) -> Result<Exit> {
    let folded = context.lake().await?.compact().await?;
    print(format!("folded {} into a snapshot", counted(folded, "new object")))?;
    Ok(Exit::Done)
}

#[derive(Args)]
pub struct Gc {
    /// Lists the files and deletes nothing
    #[arg(long)]
    dry_run: bool,
    /// Keeps files that were needed or written more recently than this, for the sake of running queries and ingests
    #[arg(long, default_value = "24h", value_name = "AGE")]
    grace: Age,
}

impl Gc {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let garbage = context.lake().await?.collect_garbage(self.grace, self.dry_run).await?;
        let files = counted(garbage.len(), "file");
        let size = poplake_report::format_value(garbage.iter().map(|file| file.bytes as f64).sum(), Unit::Bytes);
        if self.dry_run {
            let listed: String = garbage.iter().map(|file| format!("{} ({})\n", file.path, file.reason)).collect();
            print(format!("{listed}would delete {files}, {size}"))?;
        } else {
            print(format!("deleted {files}, {size}"))?;
        }
        Ok(Exit::Done)
    }
}

#[derive(Args)]
pub struct Recompute {
    /// Also the runs whose results are current
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    select: Select,
}

impl Recompute {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let result = context.lake().await?.recompute(&self.select, self.force).await?;
        print(format!("recomputed {}", counted(result.recomputed, "run")))?;
        Ok(Exit::after(&result.failures))
    }
}

#[derive(Args)]
pub struct Copy {
    /// The other lake
    #[arg(value_name = "DIR|URL")]
    other: String,
    #[command(flatten)]
    select: Select,
}

impl Copy {
    pub async fn push(self, context: &Context) -> Result<Exit> {
        self.copy(&context.lake().await?, &context.open(&self.other).await?).await
    }

    pub async fn pull(self, context: &Context) -> Result<Exit> {
        self.copy(&context.open(&self.other).await?, &context.lake().await?).await
    }

    async fn copy(&self, source: &Lake, target: &Lake) -> Result<Exit> {
        let result = source.copy_to(target, &self.select).await?;
        print(format!("copied {}; {} there already", counted(result.copied, "run"), result.there_already))?;
        Ok(Exit::after(&result.failures))
    }
}
