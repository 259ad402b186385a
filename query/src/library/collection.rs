//! The built-in views together with a user's.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use poplake_results::Definition;

use super::definitions::{self, CUSTOM_GROUP};
use super::parse;
use super::view::View;
use crate::tables::table_docs;
use crate::{Error, Result};

/// Raise it whenever a change to `sql/` or to `query/structure` changes a stored result. A test holds the results of each version.
pub const DEFINITIONS_VERSION: u32 = 2;

/// The path and text of every file below `sql/`.
const BUILTIN_FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/sql_files.rs"));

#[derive(Clone, Debug)]
pub struct Library {
    pub views: Vec<View>,
}

impl Library {
    pub fn builtin() -> Arc<Self> {
        static BUILTIN: LazyLock<Arc<Library>> = LazyLock::new(|| {
            let views = BUILTIN_FILES
                .iter()
                .flat_map(|(file, text)| parse::views(file, text).expect("the built-in library is well formed"));
            Arc::new(Library { views: views.collect() })
        });
        Arc::clone(&BUILTIN)
    }

    /// The built-in views and those of the `.sql` files in a folder.
    pub fn with_folder(folder: &Path) -> Result<Arc<Self>> {
        let files = sql_files(folder).map_err(|cause| Error::Unusable(format!("{}: {cause}", folder.display())))?;
        let mut library = Self::clone(&Self::builtin());
        let mut metric_names = library.definitions().into_iter().map(|metric| metric.name).collect();
        for file in files {
            let text = poplake_model::input::read_text(&file).map_err(|error| Error::Unusable(error.to_string()))?;
            for view in parse::views(&file.display().to_string(), &text).map_err(Error::Usage)? {
                library.add_custom(view, &mut metric_names)?;
            }
        }
        Ok(Arc::new(library))
    }

    fn add_custom(&mut self, mut view: View, metric_names: &mut HashSet<String>) -> Result<()> {
        if self.view(&view.name).is_some() || table_docs().any(|table| table.name == view.name) {
            return Err(Error::Usage(format!("{}: there is already a table or view named {}", view.file, view.name)));
        }
        for metric in &mut view.metrics {
            if !metric_names.insert(metric.name.clone()) {
                return Err(Error::Usage(format!("{}: there is already a metric named {}", view.file, metric.name)));
            }
            CUSTOM_GROUP.clone_into(&mut metric.group);
        }
        self.views.push(View { is_custom: true, is_stored: false, needs: None, ..view });
        Ok(())
    }

    pub fn view(&self, name: &str) -> Option<&View> {
        self.views.iter().find(|view| view.name == name)
    }

    /// The built-in views that define metrics.
    pub(crate) fn formulas(&self) -> impl Iterator<Item = &View> {
        self.views.iter().filter(|view| !view.is_custom && !view.metrics.is_empty())
    }

    /// Every documented metric, group by group, parents before their children.
    pub fn definitions(&self) -> Vec<Definition> {
        let per_run: Vec<_> = self.views.iter().flat_map(|view| &view.metrics).collect();
        definitions::in_order(&per_run)
    }
}

fn sql_files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in std::fs::read_dir(folder)? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("sql")) {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}

#[cfg(test)]
mod tests {
    use poplake_results::{Tag, Unit};

    use super::*;
    use crate::library::view::Need;

    /// A metric with a mistyped group or parent would silently be left out of the order.
    #[test]
    fn every_metric_has_one_place_in_the_order() {
        let library = Library::builtin();
        let declared = library.formulas().flat_map(|view| &view.metrics).chain(definitions::series_definitions());
        let ordered = library.definitions();
        for metric in declared {
            assert_eq!(ordered.iter().filter(|other| other.name == metric.name).count(), 1, "{}", metric.name);
        }
    }

    #[test]
    fn tags_agree_with_units() {
        for metric in Library::builtin().definitions() {
            assert!(!metric.has(Tag::Factor) || metric.unit == Unit::Efficiency, "{}", metric.name);
            assert!(!metric.has(Tag::Cumulative) || metric.unit.is_amount(), "{}", metric.name);
            let is_total_time = metric.unit == Unit::Ns && metric.name != "iteration_ns";
            assert!(!is_total_time || metric.has(Tag::Cumulative), "{}", metric.name);
        }
    }

    #[test]
    fn views_have_distinct_names_and_use_only_known_tables_and_codes() {
        let library = Library::builtin();
        let mut names = HashSet::new();
        for view in &library.views {
            assert!(names.insert(&view.name), "{} is defined twice", view.name);
            assert!(!view.sql.contains('$'), "{} uses an unknown code", view.name);
            if let Some(Need::Table(name)) = &view.needs {
                assert!(table_docs().any(|table| table.name == name), "{} needs {name}", view.name);
            }
        }
    }
}
