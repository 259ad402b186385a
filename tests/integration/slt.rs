//! Runs `tests/slt/*.slt`. Lines `# ingest: PATH [K=V ...]` make each file's lake, from below `tests/traces`.

use std::path::PathBuf;

use arrow::util::display::{ArrayFormatter, FormatOptions};
use poplake_lake::Lake;
use poplake_query::engine::{Engine, Session};
use poplake_query::library::Library;
use rstest::rstest;
use sqllogictest::{AsyncDB, DBOutput, DefaultColumnType, Runner};

use crate::support::*;

struct Database(Session);

#[async_trait::async_trait]
impl AsyncDB for Database {
    type Error = poplake_query::Error;
    type ColumnType = DefaultColumnType;

    async fn run(&mut self, sql: &str) -> Result<DBOutput<DefaultColumnType>, Self::Error> {
        let (options, mut rows) = (FormatOptions::default().with_null("NULL"), Vec::new());
        for batch in self.0.batches(sql).await? {
            let columns = batch
                .columns()
                .iter()
                .map(|column| ArrayFormatter::try_new(column, &options))
                .collect::<Result<Vec<_>, _>>()?;
            let cell = |column: &ArrayFormatter, row| {
                Some(column.value(row).to_string()).filter(|text| !text.is_empty()).unwrap_or("(empty)".into())
            };
            rows.extend(
                (0..batch.num_rows()).map(|row| columns.iter().map(|column| cell(column, row)).collect::<Vec<_>>()),
            );
        }
        Ok(DBOutput::Rows { types: vec![DefaultColumnType::Any; rows.first().map_or(0, Vec::len)], rows })
    }

    async fn shutdown(&mut self) {}
}

/// Each file is a test. The list is made when this file is compiled.
#[rstest]
fn script(#[files("tests/slt/**/*.slt")] path: PathBuf) {
    let script = std::fs::read_to_string(&path).unwrap();
    let sandbox = Sandbox::new();
    ingest_inputs(&sandbox, &script);
    block_on(async move {
        let engine = Engine::new(Lake::open(&sandbox.lake).await.unwrap(), Library::builtin(), None).unwrap();
        let mut runs = engine.lake.catalog().await.unwrap().runs;
        poplake_query::select::link_replays(&mut runs);
        for partitions in [1, 4] {
            let session = engine.session(runs.clone()).unwrap();
            session.context.state_ref().write().config_mut().options_mut().execution.target_partitions = partitions;
            let mut runner = Runner::new(|| std::future::ready(Ok(Database(session.clone()))));
            let outcome = runner.run_script_with_name_async(&script, path.display().to_string()).await;
            outcome.unwrap_or_else(|error| panic!("{}", error.display(false)));
        }
    });
}

fn ingest_inputs(sandbox: &Sandbox, script: &str) {
    for line in script.lines().filter_map(|line| line.strip_prefix("# ingest: ")) {
        let mut words = line.split_whitespace();
        let path = trace(words.next().unwrap());
        let mut arguments = vec!["ingest", &path];
        arguments.extend(words.flat_map(|label| ["--label", label]));
        sandbox.ok(&arguments);
    }
}

/// Planning the library's deepest views takes more stack than a test's thread has.
pub fn block_on(test: impl Future<Output = ()> + Send + 'static) {
    let runtime = tokio::runtime::Builder::new_multi_thread().thread_stack_size(32 << 20).enable_all().build().unwrap();
    runtime.block_on(runtime.spawn(test)).unwrap();
}

#[test]
fn every_recipe_is_in_a_script() {
    let paths = std::fs::read_dir(root().join("tests/slt")).unwrap().map(|entry| entry.unwrap().path());
    let scripts: String =
        paths.filter(|path| path.is_file()).map(|path| std::fs::read_to_string(path).unwrap()).collect();
    let library = Library::builtin();
    let recipes: Vec<_> =
        library.views.iter().filter(|view| view.file.starts_with("recipes/") && view.is_public()).collect();
    assert!(recipes.len() >= 20);
    for recipe in recipes {
        assert!(scripts.contains(&recipe.name), "{} has no test", recipe.name);
    }
}
