//! The flags, and which tables they lead to.

use clap::Args;
use poplake_query::measure::Windows;

use super::tables::{Results, Table};
use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::flags::Target;
use crate::error::Result;
use crate::output::{TableFormat, print};
use crate::verbs::replay::{ReplayOptions, Replayed};

#[derive(Args)]
pub struct Replay {
    #[command(flatten)]
    target: Target,
    /// Prints only this table [default: all; for CSV, the predictions or else the waits]
    #[arg(long, value_enum, ignore_case = true)]
    table: Option<Table>,
    #[arg(long, value_enum, default_value_t, ignore_case = true, help = "How to print them")]
    format: TableFormat,
    #[command(flatten)]
    options: ReplayOptions,
}

impl Replay {
    pub async fn run(mut self, context: &Context) -> Result<Exit> {
        self.options.fit |= self.table == Some(Table::Fit);
        self.options.sweep |= self.table == Some(Table::Sweep);
        let name = self.target.name();
        let lake = if self.options.store.is_some() { context.lake().await? } else { context.lake_for(name).await? };
        let predictions = self.prediction_tables();
        let only_table = match self.format {
            TableFormat::Csv => self.table.or(predictions.last().copied()).or(Some(Table::Waits)),
            _ => self.table,
        };
        let (results, shown) = match only_table {
            Some(table) if table.is_prediction() => {
                (Results::Predictions(Box::new(lake.predict(name, &self.options).await?)), vec![table])
            }
            None if !predictions.is_empty() => {
                let replayed = lake.replay_briefly(name, &self.options).await?;
                (Results::Whole(Box::new(replayed)), [Table::Summary].into_iter().chain(predictions).collect())
            }
            _ => {
                let replayed = lake.replay(name, &self.options).await?;
                let shown = only_table.map_or_else(|| self.ideal_tables(&replayed), |table| Ok(vec![table]))?;
                (Results::Whole(Box::new(replayed)), shown)
            }
        };
        print(results.render(&shown, self.format)?)?;
        Ok(Exit::Done)
    }

    fn prediction_tables(&self) -> Vec<Table> {
        let options = &self.options;
        let candidates = [
            (Table::Fit, options.fit || options.sweep),
            (Table::Sweep, options.sweep),
            (Table::WhatIf, options.change_something() || options.store.is_some()),
        ];
        candidates.into_iter().filter(|(_, is_asked_for)| *is_asked_for).map(|(table, _)| table).collect()
    }

    fn ideal_tables(&self, replayed: &Replayed) -> Result<Vec<Table>> {
        let mut tables = vec![Table::Summary, Table::Waits, Table::Blame, Table::CriticalPath];
        if !replayed.measured.regions.is_empty() {
            tables.push(Table::Regions);
        }
        if self.options.windows.windows()? != Windows::Default {
            tables.push(Table::Windows);
        }
        Ok(tables)
    }
}
