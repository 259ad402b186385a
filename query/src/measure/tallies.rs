//! Turns readers' tallies into the tables that `sql/rollup/sums.sql` would compute.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow::array::{
    ArrayRef, BooleanArray, Float64Array, Int32Array, Int64Array, RecordBatch, StringViewArray, UInt32Array,
};
use arrow::compute::take;
use poplake_model::tally::{Lengths, Tallies, Tally};
use poplake_model::{CallKind, Context, Dictionary};

use crate::Result;

/// Each view's name and rows.
pub fn tables(runs: &[(&str, &Tallies)]) -> Result<[(&'static str, Vec<RecordBatch>); 5]> {
    let per_run = |rows: fn(&str, &Tallies) -> Result<RecordBatch>| {
        runs.iter().map(|(run_id, tallies)| rows(run_id, tallies)).collect::<Result<_>>()
    };
    let parts = runs.iter().flat_map(|(run_id, tallies)| {
        tallies.parts.iter().map(|(tally, dictionary)| activity(run_id, &tallies.threads, tally, dictionary))
    });
    let activity: Vec<RecordBatch> = parts.collect::<Result<_>>()?;
    Ok([
        ("_activity", without(&activity, &["region_path"])?),
        ("_nested_activity", without(&activity, &["bin", "state", "call", "region"])?),
        ("_call_totals", per_run(calls)?),
        ("_burst_totals", per_run(bursts)?),
        ("_traffic", per_run(traffic)?),
    ])
}

fn without(batches: &[RecordBatch], columns: &[&str]) -> Result<Vec<RecordBatch>> {
    let project = |batch: &RecordBatch| {
        let is_kept = |index: &usize| !columns.contains(&batch.schema_ref().field(*index).name().as_str());
        Ok(batch.project(&Vec::from_iter((0..batch.num_columns()).filter(is_kept)))?)
    };
    batches.iter().map(project).collect()
}

fn activity(run_id: &str, threads: &[(u32, u32)], tally: &Tally, dictionary: &Dictionary) -> Result<RecordBatch> {
    let (keys, sums): (Vec<_>, Vec<_>) = tally.activity.iter().map(|(key, sums)| (*key, *sums)).unzip();
    let contexts = || dictionary.contexts.values().iter();
    let indices = UInt32Array::from_iter_values(keys.iter().map(|key| key.context));
    let per_row = |per_context: ArrayRef| take(&per_context, &indices, None);
    let text = |of: &dyn Fn(&Context) -> Option<String>| per_row(texts(contexts().map(of)));
    let flag = |of: fn(&Context) -> bool| per_row(flags(contexts().map(of)));
    let counter = |counter| Arc::new(sums.iter().map(|sums| sums.counter(counter)).collect::<Int64Array>()) as ArrayRef;
    let columns = [
        ("task", small(keys.iter().map(|key| threads[key.thread as usize].0))),
        ("thread", small(keys.iter().map(|key| threads[key.thread as usize].1))),
        ("bin", small(keys.iter().map(|key| key.bin.into()))),
        ("state_id", per_row(large(contexts().map(|context| context.state.into())))?),
        ("state", text(&|context| Some(dictionary.state_name(context.state).into()))?),
        ("call", text(&|context| dictionary.text(context.call).map(str::to_owned))?),
        ("call_kind", text(&|context| context.call_kind.label().map(str::to_owned))?),
        ("region", text(&|context| dictionary.innermost(context.region).map(str::to_owned))?),
        ("counter_set", per_row(large(contexts().map(|context| context.counter_set.into())))?),
        ("in_posix_io", flag(|context| context.in_posix_io)?),
        ("flushing", flag(|context| context.flushing)?),
        ("task_in_mpi", flag(|context| context.task_in_mpi)?),
        ("in_parallel", flags(keys.iter().map(|key| key.in_parallel))),
        ("region_path", text(&|context| dictionary.path(context.region).map(String::from))?),
        ("ns", large(sums.iter().map(|sums| sums.ns))),
        ("instructions", counter(0)),
        ("cycles", counter(1)),
    ];
    batch(run_id, &columns)
}

fn calls(run_id: &str, tallies: &Tallies) -> Result<RecordBatch> {
    let mut totals = BTreeMap::<_, Lengths>::new();
    for (tally, dictionary) in &tallies.parts {
        for (site, lengths) in dictionary.sites.values().iter().zip(&tally.calls) {
            if lengths.count == 0 || site.kind == CallKind::Region {
                continue;
            }
            totals.entry((site.kind.label(), dictionary.text(site.name))).or_default().add(*lengths);
        }
    }
    let columns = [
        ("kind", texts(totals.keys().map(|(kind, _)| *kind))),
        ("name", texts(totals.keys().map(|(_, name)| *name))),
        ("calls", large(totals.values().map(|calls| calls.count))),
        ("total_ns", large(totals.values().map(|calls| calls.total_ns))),
        ("max_ns", large(totals.values().map(|calls| calls.max_ns))),
    ];
    batch(run_id, &columns)
}

fn bursts(run_id: &str, tallies: &Tallies) -> Result<RecordBatch> {
    let mut totals = BTreeMap::<u32, Lengths>::new();
    let classes = tallies.parts.iter().flat_map(|(tally, _)| (0..).zip(&tally.bursts));
    for (exponent, lengths) in classes.filter(|(_, bursts)| bursts.count > 0) {
        totals.entry(exponent).or_default().add(*lengths);
    }
    let columns = [
        ("exponent", small(totals.keys().copied())),
        ("bursts", large(totals.values().map(|bursts| bursts.count))),
        ("total_ns", large(totals.values().map(|bursts| bursts.total_ns))),
    ];
    batch(run_id, &columns)
}

/// A sender belongs to one tally, so no pair comes twice.
fn traffic(run_id: &str, tallies: &Tallies) -> Result<RecordBatch> {
    let pairs = || tallies.parts.iter().flat_map(|(tally, _)| &tally.traffic);
    let columns = [
        ("sender_task", small(pairs().map(|((sender, _), _)| *sender))),
        ("receiver_task", small(pairs().map(|((_, receiver), _)| *receiver))),
        ("messages", large(pairs().map(|(_, (messages, _))| *messages))),
        ("bytes", Arc::new(Float64Array::from_iter_values(pairs().map(|(_, (_, bytes))| *bytes)))),
    ];
    batch(run_id, &columns)
}

fn batch(run_id: &str, columns: &[(&str, ArrayRef)]) -> Result<RecordBatch> {
    let first = UInt32Array::from_value(0, columns[0].1.len());
    let run_id = ("run_id", take(&texts([Some(run_id)].into_iter()), &first, None)?);
    let columns = [run_id].into_iter().chain(columns.iter().cloned());
    Ok(RecordBatch::try_from_iter_with_nullable(columns.map(|(name, column)| (name, column, true)))?)
}

fn small(numbers: impl Iterator<Item = u32>) -> ArrayRef {
    Arc::new(Int32Array::from_iter_values(numbers.map(|number| number as i32)))
}

fn large(numbers: impl Iterator<Item = i64>) -> ArrayRef {
    Arc::new(Int64Array::from_iter_values(numbers))
}

fn flags(flags: impl Iterator<Item = bool>) -> ArrayRef {
    Arc::new(BooleanArray::from(flags.collect::<Vec<_>>()))
}

fn texts<T: AsRef<str>>(texts: impl Iterator<Item = Option<T>>) -> ArrayRef {
    Arc::new(texts.collect::<StringViewArray>())
}
