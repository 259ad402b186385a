//! Which tables BasicAnalysis writes for a study, and how it spells them.

use poplake_model::Facts;
use poplake_report::File;
use poplake_results::{RunResult, Study};
use poplake_summaries::RawRun;

use super::file;
use super::flags::{Flags, Metrics, PopModel};
use super::rows::{self, PERCENT, Row};

const PROCESSES: &str = "Number of processes";

pub struct Layout<'a> {
    pub study: &'a Study,
    /// In the order of the study's runs.
    raw: &'a [RawRun],
    /// The columns' names, which tell runs of one size apart.
    pub labels: Vec<String>,
    pub is_hybrid: bool,
    /// The Host and Device table takes the place of the multiplicative ones.
    pub is_talp: bool,
    shows_openmp_replay: bool,
}

/// A row with its values, in the label's unit.
#[derive(Clone)]
pub struct Line {
    pub label: String,
    pub is_percentage: bool,
    /// The error is the text that stands for a missing value.
    pub cells: Vec<Result<f64, &'static str>>,
}

/// A table that is printed, written as CSV and drawn.
pub struct Tree {
    pub csv: &'static str,
    pub image: &'static str,
    pub lines: Vec<Line>,
}

impl<'a> Layout<'a> {
    pub fn new(study: &'a Study, raw: &'a [RawRun], flags: &Flags) -> Self {
        let any = |is: fn(&Facts) -> bool| flags.metrics == Metrics::Hybrid && raw.iter().any(|run| is(&run.facts));
        let is_hybrid = any(Facts::is_hybrid);
        let shapes: Vec<_> = raw.iter().map(|run| shape(&run.facts, is_hybrid)).collect();
        Self {
            study,
            raw,
            labels: told_apart(&shapes),
            is_hybrid,
            is_talp: flags.pop_model == PopModel::Talp && any(Facts::uses_gpu),
            shows_openmp_replay: flags.idle.hyb_mpiomp && any(|facts| facts.uses("OpenMP")),
        }
    }

    pub fn files(&self) -> Vec<File> {
        let processes: Vec<_> = self.facts().map(|facts| facts.processes().to_string()).collect();
        let by_processes = |lines: &[Line], spell: fn(&str) -> String| {
            csv(";", heading(&spell(PROCESSES), &processes), lines, spell, 6) + "#\n"
        };
        let by_label =
            |lines: &[Line], decimals| csv(",", heading(&quoted("Metric"), &self.labels), lines, quoted, decimals);

        let mut factors = self.application();
        factors.extend(self.lines(if self.is_hybrid { rows::HYBRID } else { &[] }));
        factors.iter_mut().for_each(|line| line.label = line.label.replacen("  ", "", 2));
        let general = self.lines(&[rows::GENERAL, rows::GENERAL_IO].concat());
        let mut files = vec![
            file("modelfactors.csv", by_processes(&factors, quoted)),
            file("other_metrics.csv", by_processes(&general, if self.is_hybrid { str::to_owned } else { quoted })),
            file("traces_metadata.txt", self.metadata()),
        ];
        let decimals = if self.is_talp { 6 } else { 2 };
        files.extend(self.trees().iter().map(|tree| file(tree.csv, by_label(&tree.lines, decimals))));
        if self.facts().any(|facts| facts.uses("OpenMP")) {
            let shapes: Vec<_> = self.facts().map(compact_shape).collect();
            let text = csv(";", heading(&quoted(PROCESSES), &shapes), &self.lines(rows::OPENMP), quoted, 6) + "#\n";
            files.push(file("omp_talp_metrics.csv", text));
        }
        if self.has("gpu_active") {
            files.push(file("device_hwc_metrics.csv", by_label(&self.lines(rows::GPU_COUNTERS), 6)));
        }
        if self.has("io_efficiency") {
            files.push(file("io_metrics.csv", by_processes(&self.lines(rows::IO), quoted)));
        }
        if self.facts().any(|facts| facts.runtimes != self.raw[0].facts.runtimes) {
            files.push(file("comparison_metrics.csv", self.comparison()));
        }
        files
    }

    pub fn trees(&self) -> Vec<Tree> {
        let tree = |csv, image, lines| Tree { csv, image, lines };
        if self.is_talp {
            let mut lines = self.lines(rows::HOST);
            lines.retain(|line| line.cells.iter().any(|cell| *cell != Err("N/A")));
            lines.extend(self.lines(rows::DEVICE));
            vec![tree("talp_metrics.csv", "efficiency_table_talp_matplot", lines)]
        } else if self.is_hybrid {
            let replay = if self.shows_openmp_replay { rows::OPENMP_REPLAY } else { &[] };
            let hybrid = self.lines(&[rows::HYBRID, replay].concat());
            vec![
                tree("efficiency_table_global.csv", "efficiency_table_global_matplot", self.application()),
                tree("efficiency_table_hybrid.csv", "efficiency_table_hybrid_matplot", hybrid),
            ]
        } else {
            vec![tree("efficiency_table.csv", "efficiency_table-matplot", self.application())]
        }
    }

    /// What goes to standard output.
    pub fn overview(&self) -> String {
        let mut tables = vec![("Overview of the general figures", self.lines(rows::GENERAL))];
        if self.has("io_efficiency") {
            tables.push(("Overview of the I/O metrics", self.lines(rows::GENERAL_IO)));
        }
        tables.extend(self.trees().into_iter().map(|tree| ("Overview of the Efficiency metrics", tree.lines)));
        if self.has("omp_parallel_efficiency") {
            tables.push(("Overview of the OpenMP metrics", self.lines(rows::OPENMP)));
        }
        let scaling = self.study.series.iter().filter_map(|series| series.scaling.as_ref());
        let scaling = scaling.map(|scaling| format!("Scaling model: {scaling}\n"));
        let tables = tables.iter().map(|(title, lines)| format!("{title}:\n{}", self.text(lines)));
        scaling.chain(tables).collect::<Vec<_>>().join("\n")
    }

    pub fn lines(&self, rows: &[Row]) -> Vec<Line> {
        let inner = self.facts().find(|facts| facts.is_hybrid() && facts.runtimes.len() > 1);
        let inner = inner.map_or("Threads".to_owned(), |facts| facts.runtimes[1..].join("+"));
        let line = |&(label, metric, factor): &Row| {
            // A run without I/O has no I/O metrics, yet they belong to its model.
            let is_foreign = self.study.definitions.iter().any(|known| known.name == metric && known.group != "io");
            let cell = |run: &RunResult| match run.measure(metric) {
                None if is_foreign => Err("N/A"),
                measure => measure.and_then(|measure| measure.value).map(|value| value * factor).ok_or("Non-Avail"),
            };
            let cells = self.study.runs.iter().map(cell).collect();
            Line { label: label.replace(rows::INNER, &inner), is_percentage: factor == PERCENT, cells }
        };
        rows.iter().map(line).collect()
    }

    pub fn has(&self, metric: &str) -> bool {
        self.study.runs.iter().any(|run| run.value(metric).is_some())
    }

    fn facts(&self) -> impl Iterator<Item = &Facts> {
        self.raw.iter().map(|run| &run.facts)
    }

    fn application(&self) -> Vec<Line> {
        let all_hybrid = self.is_hybrid && self.facts().all(Facts::is_hybrid);
        let replay = if all_hybrid { &[] } else { rows::REPLAY };
        let all_gpu = all_hybrid && self.facts().all(Facts::uses_gpu);
        let scalability = if all_gpu { &rows::SCALABILITY[..1] } else { rows::SCALABILITY };
        self.lines(&[rows::APPLICATION, replay, scalability].concat())
    }

    /// The parallel efficiencies of runs with different models, side by side.
    fn comparison(&self) -> String {
        let rows = [&rows::APPLICATION[1..], rows::REPLAY, &rows::HYBRID[1..], &rows::HOST[7..8], &rows::DEVICE[1..5]];
        let mut lines = self.lines(&rows.concat());
        for line in &mut lines {
            line.label = line.label.trim_start_matches([' ', '-', '=']).to_owned();
            line.cells.iter_mut().filter(|cell| **cell == Err("N/A")).for_each(|cell| *cell = Err(""));
        }
        lines.retain(|line| line.cells.iter().any(|cell| *cell != Err("")));
        let labels: Vec<_> = self.labels.iter().map(|label| quoted(label)).collect();
        let modes: Vec<_> = self.facts().map(|facts| quoted(&mode(facts))).collect();
        let first = heading(&quoted("Metric"), &labels).join(";");
        format!("{first}\n{}", csv(";", heading(&quoted("Trace mode"), &modes), &lines, quoted, 6))
    }

    fn metadata(&self) -> String {
        let line = |(number, RawRun { trace, facts, .. }): (usize, &RawRun)| {
            let size = std::fs::metadata(trace).map_or("unknown size".to_owned(), |metadata| size(metadata.len()));
            let (shape, per_node) = (compact_shape(facts), facts.host_threads.div_ceil(facts.nodes.max(1)));
            format!("[{number}] {trace}, {shape} processes, {per_node} tasks per node, {size}, {} mode\n", mode(facts))
        };
        (1..).zip(self.raw).map(line).collect()
    }

    fn text(&self, lines: &[Line]) -> String {
        let spell = |line: &Line| {
            let sign = if line.is_percentage { "%" } else { "" };
            let cell = |cell: &Result<f64, &str>| cell.map_or_else(str::to_owned, |value| format!("{value:.2}{sign}"));
            [line.label.replace(char::is_control, "?")].into_iter().chain(line.cells.iter().map(cell)).collect()
        };
        let table: Vec<Vec<String>> =
            [heading("Processes", &self.labels)].into_iter().chain(lines.iter().map(spell)).collect();
        let label_width = table.iter().map(|row| row[0].len()).max().unwrap_or(0);
        let width = table.iter().flat_map(|row| &row[1..]).map(String::len).fold(10, usize::max);
        let row = |row: &Vec<String>| {
            row[1..].iter().fold(format!("{:label_width$}", row[0]), |text, cell| format!("{text} | {cell:>width$}"))
                + "\n"
        };
        let rule = "=".repeat(label_width + (width + 3) * self.labels.len());
        format!("{rule}\n{}{rule}\n{}{rule}\n", row(&table[0]), table[1..].iter().map(row).collect::<String>())
    }
}

fn heading(corner: &str, columns: &[String]) -> Vec<String> {
    [&[corner.to_owned()], columns].concat()
}

fn csv(separator: &str, heading: Vec<String>, lines: &[Line], spell: fn(&str) -> String, decimals: usize) -> String {
    let cell = |cell: &Result<f64, &str>| cell.map_or_else(str::to_owned, |value| format!("{value:.decimals$}"));
    let record = |line: &Line| [spell(&line.label)].into_iter().chain(line.cells.iter().map(cell)).collect();
    [heading].into_iter().chain(lines.iter().map(record)).map(|record| record.join(separator) + "\n").collect()
}

pub fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "\"\""))
}

/// `8`, `64 (8x8)` or `48 (8x5) [8D]`.
fn shape(facts: &Facts, is_hybrid: bool) -> String {
    let (processes, ranks) = (facts.processes(), facts.ranks);
    let per_rank = |count: u32| match count.checked_rem(ranks) {
        Some(0) => (count / ranks).to_string(),
        _ => "var".to_owned(),
    };
    match (is_hybrid, facts.streams) {
        (false, _) => processes.to_string(),
        (true, 0) => format!("{processes} ({ranks}x{})", per_rank(facts.host_threads)),
        (true, streams) => format!("{processes} ({ranks}x{}) [{}D]", per_rank(streams), facts.devices),
    }
}

/// `8` or `64(8x8)`.
fn compact_shape(facts: &Facts) -> String {
    shape(facts, facts.is_hybrid()).replace(' ', "")
}

/// Adds its position to each name that is repeated.
fn told_apart(names: &[String]) -> Vec<String> {
    let label = |(number, name): (usize, &String)| match names.iter().filter(|other| *other == name).count() {
        1 => name.clone(),
        _ => format!("{name} [{number}]"),
    };
    (1..).zip(names).map(label).collect()
}

fn mode(facts: &Facts) -> String {
    let base = match facts.format.as_str() {
        _ if facts.burst_mode => "Burst",
        "nsys2prv" => "nsys2prv",
        _ => "Detailed",
    };
    facts.runtimes.iter().fold(base.to_owned(), |mode, runtime| format!("{mode}+{runtime}"))
}

fn size(bytes: u64) -> String {
    let power = (bytes.max(1).ilog2() / 10).min(4);
    format!("{:.1}{}", bytes as f64 / 1024f64.powf(power.into()), ["B", "KB", "MB", "GB", "TB"][power as usize])
}
