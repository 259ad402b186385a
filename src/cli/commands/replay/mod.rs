//! `replay`: why ranks wait, what the critical path is, and what another machine would change.

mod tables;

use clap::Args;
use poplake_query::measure::Windows;
use tables::{Table, Tables};

use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::flags::Target;
use crate::output::{TableFormat, print};
use crate::{ReplayOptions, Replayed, Result};

#[derive(Args)]
pub struct Replay {
    #[command(flatten)]
    target: Target,
    /// Prints only this table [default: all; for CSV, the what-if runs or else the waits]
    #[arg(long, value_enum, ignore_case = true)]
    table: Option<Table>,
    #[arg(long, value_enum, default_value_t, ignore_case = true, help = "How to print them")]
    format: TableFormat,
    #[command(flatten)]
    options: ReplayOptions,
}

impl Replay {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let name = self.target.name();
        let replayed = context.lake_for(name).await?.replay(name, &self.options).await?;
        let shown = self.tables_to_show(&replayed)?;
        print(Tables(replayed).render(&shown, self.format)?)?;
        Ok(Exit::Done)
    }

    fn tables_to_show(&self, replayed: &Replayed) -> Result<Vec<Table>> {
        let has_what_ifs = !replayed.what_ifs.is_empty();
        Ok(match (self.table, self.format) {
            (Some(table), _) => vec![table],
            (None, TableFormat::Csv) => vec![if has_what_ifs { Table::WhatIf } else { Table::Waits }],
            (None, _) if has_what_ifs => vec![Table::Summary, Table::WhatIf],
            (None, _) => {
                let mut tables = vec![Table::Summary, Table::Waits, Table::Blame, Table::CriticalPath];
                if !replayed.measured.regions.is_empty() {
                    tables.push(Table::Regions);
                }
                if self.options.windows.windows()? != Windows::Default {
                    tables.push(Table::Windows);
                }
                tables
            }
        })
    }
}
