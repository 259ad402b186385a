//! The tables that `replay` prints.

use clap::ValueEnum;
use poplake_report::format_value;
use poplake_results::{Blame, Unit};
use serde_json::{Value, json};

use crate::output::parts::{region_table, window_table};
use crate::output::{TableFormat, readable_table};
use crate::verbs::replay::WhatIf;
use crate::{Replayed, Result};

const SUMMARY: [&str; 8] = [
    "runtime_ns",
    "ideal_runtime_ns",
    "useful_avg_ns",
    "useful_max_ns",
    "parallel_efficiency",
    "load_balance",
    "serialization_efficiency",
    "transfer_efficiency",
];

pub struct Tables(pub Replayed);

#[derive(ValueEnum, Clone, Copy, PartialEq)]
pub enum Table {
    Summary,
    Waits,
    Blame,
    CriticalPath,
    Regions,
    Windows,
    WhatIf,
}

impl Table {
    /// Its key in JSON, and its title for people.
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Summary => ("summary", "The run, and its replay on an ideal network"),
            Self::Waits => ("waits", "Wait states, as observed and as a perfect network leaves them"),
            Self::Blame => ("blame", "Who waits, and who makes others wait"),
            Self::CriticalPath => {
                ("critical_path", "The critical path by rank; the SQL table critical_path has its pieces")
            }
            Self::Regions => ("regions", "Regions"),
            Self::Windows => ("windows", "Efficiency over time"),
            Self::WhatIf => {
                ("what_if", "What-if runs; they leave out queueing on links, so they are a lower bound on Dimemas")
            }
        }
    }
}

impl Tables {
    /// Several tables get titles, or in JSON become one object. CSV holds only one.
    pub fn render(&self, shown: &[Table], format: TableFormat) -> Result<String> {
        let named = |table: &Table| {
            let ((key, title), text) = (table.names(), self.table(*table, format)?);
            Ok(if format == TableFormat::Table { format!("{title}\n{text}") } else { format!("\n\"{key}\": {text}") })
        };
        let all = || shown.iter().map(named).collect::<Result<Vec<_>>>();
        match (format, shown) {
            (TableFormat::Table, _) => Ok(all()?.join("\n")),
            (_, [only]) => self.table(*only, format),
            _ => Ok(format!("{{{}}}", all()?.join(","))),
        }
    }

    fn table(&self, table: Table, format: TableFormat) -> Result<String> {
        let Replayed { run, measured, what_ifs } = &self.0;
        let detail = &measured.detail;
        let (columns, rows): (&[&str], Vec<Vec<Value>>) = match table {
            Table::Regions => return region_table(format, &[(run.clone(), measured.regions.clone())]),
            Table::Windows => return window_table(format, &[(run.clone(), detail.windows.clone())]),
            Table::Summary => (&SUMMARY, vec![SUMMARY.iter().map(|metric| json!(self.0.metric(metric))).collect()]),
            Table::Waits => {
                let rows = detail.waits.iter().map(|wait| {
                    vec![
                        json!(wait.cause),
                        json!(wait.call),
                        json!(wait.region),
                        json!(wait.observed_ns),
                        json!(wait.ideal_ns),
                    ]
                });
                (&["cause", "call", "region", "observed_ns", "ideal_ns"], rows.collect())
            }
            Table::Blame => (
                &["rank", "waited_ns", "caused_ns", "ideal_waited_ns", "ideal_caused_ns"],
                detail.blame.iter().map(blame_row).collect(),
            ),
            Table::CriticalPath => {
                let rows = detail.critical_path.iter().map(|part| {
                    vec![
                        json!(part.task.map(|task| task - 1)),
                        json!(part.pieces),
                        json!(part.ideal_ns),
                        json!(part.share),
                    ]
                });
                (&["rank", "pieces", "ideal_ns", "share"], rows.collect())
            }
            Table::WhatIf => (
                &["latency_ns", "bandwidth", "cpu_speed", "predicted_runtime_ns", "speedup"],
                what_ifs.iter().map(|what_if| self.what_if_row(what_if, format)).collect(),
            ),
        };
        readable_table(format, columns, &rows)
    }

    fn what_if_row(&self, WhatIf { network, runtime_ns }: &WhatIf, format: TableFormat) -> Vec<Value> {
        let rate = Some(network.bytes_per_ns * 1e9).filter(|rate| rate.is_finite());
        let bandwidth = match (format, rate) {
            (TableFormat::Table, Some(rate)) => json!(format_value(rate, Unit::BytesPerSecond)),
            (TableFormat::Table, None) => json!("unlimited"),
            _ => json!(rate),
        };
        let speedup = self.0.metric("runtime_ns").zip(*runtime_ns).map(|(real, predicted)| real / predicted as f64);
        vec![json!(network.latency_ns), bandwidth, json!(network.cpu_speed), json!(runtime_ns), json!(speedup)]
    }
}

fn blame_row(blame: &Blame) -> Vec<Value> {
    let times = [blame.waited_ns, blame.caused_ns, blame.ideal_waited_ns, blame.ideal_caused_ns];
    [json!(blame.task - 1)].into_iter().chain(times.map(Value::from)).collect()
}
