//! A run has the same structure whether its tasks are surveyed together or side by side, in memory or in files.

use std::path::Path;

use poplake_model::MemoryBudget;
use poplake_results::structure::{Iteration, Structure};
use poplake_structure::trace::Subject;
use walkdir::WalkDir;

use crate::in_memory::read;
use crate::planted::{CAUSES, planted};

fn results(path: &Path, tasks_per_part: Option<usize>, budget: MemoryBudget) -> (Structure, Vec<Iteration>) {
    let (mut trace, subject) = read(path);
    if let Some(tasks) = tasks_per_part {
        let mut edges = Vec::from_iter(subject.first_threads().into_iter().step_by(tasks));
        edges.push(subject.threads.len() as u32);
        trace.parts = edges.array_windows().map(|[first, end]| *first..*end).collect();
    }
    let Ok(analysis) = poplake_structure::analyse(&mut trace, &Subject { budget, ..subject });
    (analysis.structure, Vec::from_iter(analysis.iterations))
}

fn compare(path: &Path) {
    let together = results(path, None, MemoryBudget::default());
    for (tasks, budget) in [(1, MemoryBudget::default()), (3, MemoryBudget::new(1))] {
        assert_eq!(results(path, Some(tasks), budget), together, "{} in parts of {tasks}", path.display());
    }
}

#[test]
fn with_every_planted_cause() {
    let folder = tempfile::tempdir().unwrap();
    for (cause, case) in (0..CAUSES.len()).flat_map(|cause| (0..4).map(move |case| (cause, case))) {
        compare(&planted(cause, case).run().write(folder.path()));
    }
}

#[test]
fn with_the_callers_and_regions_of_recorded_runs() {
    let recorded = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/traces/recorded");
    let files = WalkDir::new(recorded).into_iter().map(|file| file.unwrap().into_path());
    let traces = Vec::from_iter(files.filter(|path| poplake_paraver::has_trace_name(path)));
    assert!(traces.len() > 10);
    traces.iter().for_each(|path| compare(path));
}
