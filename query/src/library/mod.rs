//! The SQL library: views, and what their comments say about them.

mod views;

use std::collections::HashSet;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use poplake_results::Definition;

use crate::{Error, Result};
pub use views::View;
pub(crate) use views::document;
use views::parse;

macro_rules! embedded {
    ($($file:literal)*) => { &[$(($file, include_str!(concat!("../../../sql/", $file)))),*] };
}

const FILES: &[(&str, &str)] = embedded!(
    "events.sql" "rollup/sums.sql" "rollup/scan.sql" "rollup/totals.sql" "rollup/quantities.sql" "rollup/health.sql"
    "metrics/pop.sql" "metrics/hybrid.sql" "metrics/gpu.sql" "metrics/io.sql" "report/detail.sql" "report/hotspots.sql"
    "recipes/mpi.sql" "recipes/compute.sql" "recipes/devices.sql" "recipes/runs.sql"
);

const GROUPS: [&str; 11] =
    ["overview", "application", "hybrid", "nodes", "openmp", "host", "device", "gpu_counters", "io", "custom", "raw"];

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
