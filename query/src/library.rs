//! The SQL library: views, and what their comments say about them.
//!
//! The comment just above a `CREATE VIEW` documents it. Its tags are `@column name: meaning`,
//! `@metric name | label | group | parent | unit` with indented lines of meaning and `= formula`,
//! `@needs X` (the view is empty for runs without X) and `@stored` (a roll-up computes it once).

use std::collections::HashSet;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use poplake_results::{Definition, Unit};

use crate::{Error, Result};

macro_rules! embedded {
    ($($file:literal)*) => { &[$(($file, include_str!(concat!("../../sql/", $file)))),*] };
}

const FILES: &[(&str, &str)] = embedded!(
    "events.sql" "rollup/sums.sql" "rollup/scan.sql" "rollup/totals.sql" "rollup/quantities.sql" "rollup/health.sql"
    "metrics/pop.sql" "metrics/hybrid.sql" "metrics/gpu.sql" "metrics/io.sql" "report/detail.sql" "report/hotspots.sql"
    "recipes/mpi.sql" "recipes/compute.sql" "recipes/devices.sql" "recipes/runs.sql"
);

const GROUPS: [&str; 11] =
    ["overview", "application", "hybrid", "nodes", "openmp", "host", "device", "gpu_counters", "io", "custom", "raw"];

#[derive(Clone, Debug, Default)]
pub struct View {
    pub name: String,
    pub file: String,
    pub sql: String,
    pub meaning: String,
    /// (name, meaning) pairs.
    pub columns: Vec<(String, String)>,
    pub metrics: Vec<Definition>,
    pub needs: Option<String>,
    pub is_stored: bool,
    pub is_custom: bool,
}

impl View {
    pub fn is_public(&self) -> bool {
        !self.name.starts_with('_')
    }
}

#[derive(Clone, Debug)]
pub struct Library {
    pub views: Vec<View>,
}

impl Library {
    pub fn builtin() -> Arc<Self> {
        static BUILTIN: LazyLock<Arc<Library>> = LazyLock::new(|| {
            let views =
                FILES.iter().flat_map(|(file, text)| parse(file, text).expect("the built-in library is well formed"));
            Arc::new(Library { views: views.collect() })
        });
        Arc::clone(&BUILTIN)
    }

    /// The built-in views and those of the `.sql` files in a folder.
    pub fn with_folder(folder: &Path) -> Result<Arc<Self>> {
        let unreadable = |cause: std::io::Error| Error::Unusable(format!("{}: {cause}", folder.display()));
        let mut files: Vec<_> = std::fs::read_dir(folder)
            .map_err(unreadable)?
            .map(|entry| Ok(entry?.path()))
            .collect::<Result<_, _>>()
            .map_err(unreadable)?;
        files.retain(|file| file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("sql")));
        files.sort();
        let mut library = Self::clone(&Self::builtin());
        let mut metric_names: HashSet<_> = library.definitions().into_iter().map(|metric| metric.name).collect();
        for file in files {
            let text = poplake_model::input::read_text(&file).map_err(|error| Error::Unusable(error.to_string()))?;
            for mut view in parse(&file.display().to_string(), &text).map_err(Error::Usage)? {
                if library.view(&view.name).is_some()
                    || crate::engine::table_docs().any(|table| table.name == view.name)
                {
                    return Err(Error::Usage(format!(
                        "{}: there is already a table or view named {}",
                        view.file, view.name
                    )));
                }
                for metric in &mut view.metrics {
                    if !metric_names.insert(metric.name.clone()) {
                        return Err(Error::Usage(format!(
                            "{}: there is already a metric named {}",
                            view.file, metric.name
                        )));
                    }
                    metric.group = "custom".to_owned();
                }
                library.views.push(View { is_custom: true, is_stored: false, needs: None, ..view });
            }
        }
        Ok(Arc::new(library))
    }

    pub fn view(&self, name: &str) -> Option<&View> {
        self.views.iter().find(|view| view.name == name)
    }

    /// Every documented metric, group by group, parents before their children.
    pub fn definitions(&self) -> Vec<Definition> {
        fn descend(parent: Option<&str>, group: &[&Definition], out: &mut Vec<Definition>) {
            for definition in group.iter().filter(|definition| definition.parent.as_deref() == parent) {
                out.push(Definition::clone(definition));
                descend(Some(&definition.name), group, out);
            }
        }
        let series = crate::compare::series::definitions();
        // Each tree opens with its global efficiency, and its scalabilities follow the per-run factors.
        let (roots, others): (Vec<_>, Vec<_>) =
            series.iter().partition(|definition| definition.name.ends_with("global_efficiency"));
        let per_run = self.views.iter().flat_map(|view| &view.metrics);
        let all: Vec<_> = roots.into_iter().chain(per_run).chain(others).collect();
        let mut ordered = Vec::new();
        for group in GROUPS {
            descend(
                None,
                &all.iter().copied().filter(|definition| definition.group == group).collect::<Vec<_>>(),
                &mut ordered,
            );
        }
        ordered
    }
}

fn parse(file: &str, text: &str) -> Result<Vec<View>, String> {
    let mut views: Vec<View> = Vec::new();
    let mut comment = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        if let Some(remark) = line.strip_prefix("--") {
            comment.push(remark);
            continue;
        }
        let comment = std::mem::take(&mut comment);
        match (opening(line), views.last_mut()) {
            (Some((name, rest)), _) => {
                let documented = document(&comment).map_err(|cause| format!("{file}, above line {number}: {cause}"))?;
                views.push(View {
                    name: name.to_lowercase(),
                    file: file.to_owned(),
                    sql: format!("{rest}\n"),
                    ..documented
                });
            }
            (None, Some(view)) => view.sql.extend([line, "\n"]),
            (None, None) if line.trim().is_empty() => {}
            (None, None) => {
                return Err(format!("{file}, line {number}: expected a line that begins with CREATE VIEW name AS"));
            }
        }
    }
    for view in &mut views {
        view.sql = view.sql.trim().trim_end_matches(';').to_owned();
        let statement = format!("CREATE VIEW {} AS\n{};", view.name, view.sql);
        view.metrics.iter_mut().for_each(|metric| metric.sql = Some(statement.clone()));
    }
    Ok(views)
}

/// The name and the rest of a line `CREATE [OR REPLACE] VIEW name [AS] ...`.
fn opening(line: &str) -> Option<(&str, &str)> {
    fn after<'a>(text: &'a str, keyword: &str) -> Option<&'a str> {
        let (word, rest) = text.trim_start().split_once(char::is_whitespace).unwrap_or((text.trim_start(), ""));
        word.eq_ignore_ascii_case(keyword).then_some(rest)
    }
    let rest = after(line, "create")?;
    let rest = after(after(rest, "or").and_then(|rest| after(rest, "replace")).unwrap_or(rest), "view")?.trim_start();
    let (name, rest) = rest.split_once(char::is_whitespace)?;
    Some((name, after(rest, "as")?))
}

/// Reads comment lines, without their dashes.
pub(crate) fn document(comment: &[&str]) -> Result<View, String> {
    let mut view = View::default();
    let extend = |text: &mut String, more: &str| text.extend([if text.is_empty() { "" } else { " " }, more]);
    for line in comment {
        let text = line.trim();
        match (text.split_once(' ').unwrap_or((text, "")), view.metrics.last_mut().filter(|_| line.starts_with("  "))) {
            (("@stored", _), _) => view.is_stored = true,
            (("@needs", need), _) => view.needs = Some(need.to_owned()),
            (("@column", rest), _) => {
                let (name, meaning) = rest.split_once(':').ok_or("expected @column name: meaning")?;
                view.columns.push((name.to_owned(), meaning.trim().to_owned()));
            }
            (("@metric", rest), _) => {
                let &[name, label, group, parent, unit] = rest.split('|').map(str::trim).collect::<Vec<_>>().as_slice()
                else {
                    return Err("expected @metric name | label | group | parent | unit".to_owned());
                };
                let unit: Unit = serde_json::from_value(unit.into()).map_err(|cause| cause.to_string())?;
                let (name, label, group, parent) =
                    (name.into(), label.into(), group.into(), (!parent.is_empty()).then(|| parent.into()));
                view.metrics.push(Definition { name, label, group, parent, unit, ..Definition::default() });
            }
            (("=", formula), Some(metric)) => metric.formula = formula.to_owned(),
            (_, Some(metric)) => extend(&mut metric.meaning, text),
            (_, None) => extend(&mut view.meaning, text),
        }
    }
    Ok(view)
}
