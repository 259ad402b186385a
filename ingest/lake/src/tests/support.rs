use std::fs;
use std::path::{Path, PathBuf};

use chrono::TimeDelta;
use serde_json::json;
use tempfile::TempDir;

use crate::commit::Outcome;
use crate::gc::Sweep;
use crate::lake::Lake;
use crate::record::{Edit, Entry, Manifest};
use crate::schema::Kind::Text;
use crate::schema::{Table, column};
use crate::staging::Staging;
use crate::verify::Remedy;

/// As much of the `runs` table as the lake itself reads.
static RUNS: Table = Table::new("runs", "", &[column("content_hash", Text, ""), column("source", Text, "")]);

pub struct Scratch {
    folder: TempDir,
    pub lake: Lake,
}

impl Scratch {
    pub async fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { lake: Lake::open_or_new(folder.path().to_str().unwrap()).await.unwrap(), folder }
    }

    /// The lake that release 1 wrote, which has one run, two edits and a snapshot.
    pub async fn of_release_1() -> Self {
        let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/lakes/format-1");
        let scratch = Self::new().await;
        for file in files_below(&fixture) {
            scratch.write(file.strip_prefix(&fixture).unwrap().to_str().unwrap(), fs::read(&file).unwrap());
        }
        scratch
    }

    pub fn path(&self, key: &str) -> PathBuf {
        self.folder.path().join(key)
    }

    pub fn write(&self, key: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(key).parent().unwrap()).unwrap();
        fs::write(self.path(key), bytes).unwrap();
    }

    pub fn files(&self, prefix: &str) -> Vec<PathBuf> {
        files_below(&self.path(prefix))
    }

    /// A run of two files, a summary and its row of `runs`.
    pub async fn stage(&self, content_hash: &str) -> (Staging, Manifest) {
        let staging = self.lake.stage();
        let mut manifest =
            Manifest { run_id: staging.run_id.clone(), content_hash: content_hash.to_owned(), ..Manifest::default() };
        manifest.results.files.push(staging.put_summary(b"{}").await.unwrap());
        let (table, row) =
            RUNS.batch(&staging.run_id, &[json!({"content_hash": content_hash, "source": "t.prv"})]).unwrap();
        manifest.files.extend(staging.put_table(table, &row).await.unwrap());
        (staging, manifest)
    }

    pub async fn ingest(&self, content_hash: &str) -> Entry {
        let (staging, manifest) = self.stage(content_hash).await;
        match self.lake.commit(staging, manifest).await.unwrap() {
            Outcome::Committed(entry) => entry,
            Outcome::Duplicate(_) => panic!("{content_hash} is there already"),
        }
    }

    pub async fn runs(&self) -> Vec<Entry> {
        self.lake.catalog().await.unwrap().runs
    }

    pub async fn only_run(&self) -> Entry {
        let [run] = self.runs().await.try_into().unwrap();
        run
    }

    pub async fn edit(&self, edit: Edit) {
        self.lake.edit(&mut self.only_run().await, edit).await.unwrap();
    }

    pub async fn remedies(&self) -> Vec<Remedy> {
        let problems = self.lake.verify(&self.runs().await).await.unwrap();
        problems.into_iter().map(|problem| problem.remedy).collect()
    }

    /// `gc` without grace, on a lake whose claims have expired.
    pub async fn collect(&self) -> Sweep {
        self.files("_claims").into_iter().for_each(|claim| fs::remove_file(claim).unwrap());
        self.lake.collect_garbage(TimeDelta::zero(), false).await.unwrap()
    }
}

pub fn label(key: &str, value: &str) -> Edit {
    Edit::Label([(key.to_owned(), Some(value.to_owned()))].into())
}

pub fn alter(path: &Path, from: &str, to: &str) {
    let text = fs::read_to_string(path).unwrap();
    assert!(text.contains(from), "{from}");
    fs::write(path, text.replace(from, to)).unwrap();
}

fn files_below(folder: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path).collect()
}
