//! Which tables `replay` has, and how several are put together.

use clap::ValueEnum;

use super::{ideal, predicted};
use crate::error::{Error, Result};
use crate::output::TableFormat;
use crate::output::parts::{region_table, window_table};
use crate::verbs::replay::{Predictions, Replayed};

#[derive(ValueEnum, Clone, Copy, PartialEq)]
pub enum Table {
    Summary,
    Waits,
    Blame,
    CriticalPath,
    Regions,
    Windows,
    WhatIf,
    Fit,
    Sweep,
}

impl Table {
    pub fn is_prediction(self) -> bool {
        matches!(self, Self::WhatIf | Self::Fit | Self::Sweep)
    }

    /// Its name in JSON.
    fn key(self) -> &'static str {
        match self {
            Self::Summary => "summary",
            Self::Waits => "waits",
            Self::Blame => "blame",
            Self::CriticalPath => "critical_path",
            Self::Regions => "regions",
            Self::Windows => "windows",
            Self::WhatIf => "what_if",
            Self::Fit => "fit",
            Self::Sweep => "sweep",
        }
    }

    fn title(self, predictions: &Predictions) -> &'static str {
        match self {
            Self::Summary => "The run, and its replay on an ideal network",
            Self::Waits => "Wait states, as observed and as a perfect network leaves them",
            Self::Blame => "Who waits, and who makes others wait",
            Self::CriticalPath => "The critical path by rank; the SQL table critical_path has its pieces",
            Self::Regions => "Regions",
            Self::Windows => "Efficiency over time",
            Self::WhatIf => predicted::what_if_title(predictions),
            Self::Fit => "The network that fits best, and its error from MPI_Init to MPI_Finalize and in the calls",
            Self::Sweep => "Runtime against the network; past a knee, a better one gains under 5 %",
        }
    }
}

/// What the tables are made of.
pub enum Results {
    Whole(Box<Replayed>),
    Predictions(Box<Predictions>),
}

impl Results {
    /// Several tables get titles, or in JSON become one object. CSV holds only one.
    pub fn render(&self, shown: &[Table], format: TableFormat) -> Result<String> {
        let mut parts = Vec::new();
        for &table in shown {
            let text = self.table(table, format)?;
            parts.push(match format {
                TableFormat::Table => format!("{}\n{text}", table.title(self.predictions())),
                _ if shown.len() == 1 => return Ok(text),
                _ => format!("\n\"{}\": {text}", table.key()),
            });
        }
        Ok(if format == TableFormat::Table { parts.join("\n") } else { format!("{{{}}}", parts.join(",")) })
    }

    fn predictions(&self) -> &Predictions {
        match self {
            Self::Whole(replayed) => &replayed.predictions,
            Self::Predictions(predictions) => predictions,
        }
    }

    fn table(&self, table: Table, format: TableFormat) -> Result<String> {
        let network = self.predictions().network.as_ref();
        match (table, self, network) {
            (Table::WhatIf, ..) => predicted::what_ifs(self.predictions(), format),
            (Table::Fit, _, Some(study)) => predicted::fit(study, format),
            (Table::Sweep, _, Some(study)) => predicted::sweeps(study, format),
            (Table::Summary, Self::Whole(replayed), _) => ideal::summary(replayed, format),
            (Table::Waits, Self::Whole(replayed), _) => ideal::waits(&replayed.measured.detail.waits, format),
            (Table::Blame, Self::Whole(replayed), _) => ideal::blame(&replayed.measured.detail.blame, format),
            (Table::CriticalPath, Self::Whole(replayed), _) => {
                ideal::critical_path(&replayed.measured.detail.critical_path, format)
            }
            (Table::Regions, Self::Whole(replayed), _) => {
                region_table(format, &[(replayed.run.clone(), replayed.measured.regions.clone())])
            }
            (Table::Windows, Self::Whole(replayed), _) => {
                window_table(format, &[(replayed.run.clone(), replayed.measured.detail.windows.clone())])
            }
            _ => Err(Error::Internal(format!("the table {} was not computed", table.key()))),
        }
    }
}
