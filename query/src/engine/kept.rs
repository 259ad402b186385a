//! Keeps the rows of a view that is computed once: in memory or, if they would fill that, in a scratch file.

use std::fmt;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use datafusion::catalog::streaming::StreamingTable;
use datafusion::common::Result;
use datafusion::execution::runtime_env::RuntimeEnv;
use datafusion::execution::{SendableRecordBatchStream, SpillFile, TaskContext};
use datafusion::physical_plan::SpillManager;
use datafusion::physical_plan::metrics::{ExecutionPlanMetricsSet, SpillMetrics};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::streaming::PartitionStream;
use futures::{Stream, StreamExt, TryStreamExt, stream};

use super::memory::pool_bytes;
use super::providers::{Provider, memory_table};

/// No operator counts these rows, so each view may have only this part of the pool.
const VIEWS_PER_POOL: usize = 8;

pub async fn keep(mut rows: SendableRecordBatchStream, runtime: &Arc<RuntimeEnv>) -> Result<Provider> {
    let room_bytes = pool_bytes(runtime).map_or(usize::MAX, |bytes| bytes / VIEWS_PER_POOL);
    let mut batches = Vec::new();
    let mut held_bytes = 0;
    while let Some(batch) = rows.try_next().await? {
        held_bytes += own_bytes(&batch)?;
        batches.push(batch);
        if held_bytes > room_bytes {
            return spill(batches[0].schema(), stream::iter(batches).map(Ok).chain(rows), runtime).await;
        }
    }
    let schema = batches.first().map_or(rows.schema(), RecordBatch::schema);
    Ok(memory_table(schema, batches)?)
}

/// An aggregate's batches are slices of one large one.
fn own_bytes(batch: &RecordBatch) -> Result<usize> {
    batch.columns().iter().map(|column| Ok(column.to_data().get_slice_memory_size()?)).sum()
}

async fn spill(
    schema: SchemaRef,
    mut rows: impl Stream<Item = Result<RecordBatch>> + Unpin,
    runtime: &Arc<RuntimeEnv>,
) -> Result<Provider> {
    let metrics = SpillMetrics::new(&ExecutionPlanMetricsSet::new(), 0);
    let manager = SpillManager::new(Arc::clone(runtime), metrics, Arc::clone(&schema));
    let mut file = manager.create_in_progress_file("the totals of a roll-up")?;
    while let Some(batch) = rows.try_next().await? {
        file.append_batch(&batch)?;
    }
    let spilled = file.finish()?.map(|file| Arc::new(Spilled { manager, file }) as _);
    Ok(Arc::new(StreamingTable::try_new(schema, Vec::from_iter(spilled))?))
}

struct Spilled {
    manager: SpillManager,
    file: Arc<dyn SpillFile>,
}

impl PartitionStream for Spilled {
    fn schema(&self) -> &SchemaRef {
        self.manager.schema()
    }

    fn execute(&self, _: Arc<TaskContext>) -> SendableRecordBatchStream {
        let opened = self.manager.read_spill_as_stream_unbuffered(Arc::clone(&self.file), None);
        Box::pin(RecordBatchStreamAdapter::new(Arc::clone(self.schema()), stream::iter([opened]).try_flatten()))
    }
}

impl fmt::Debug for Spilled {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "rows in a scratch file")
    }
}

#[cfg(test)]
mod tests {
    use datafusion::execution::runtime_env::RuntimeEnvBuilder;
    use datafusion::prelude::{SessionConfig, SessionContext};
    use rstest::rstest;

    use super::*;
    use crate::engine::rows::integers;

    #[rstest]
    #[case(1000, false)]
    #[case(1_000_000, true)]
    #[tokio::test]
    async fn kept_rows_can_be_read_twice(#[case] count: i64, #[case] is_spilled: bool) {
        let runtime = RuntimeEnvBuilder::new().with_memory_limit(20 << 20, 1.0).build_arc().unwrap();
        let context = SessionContext::new_with_config_rt(SessionConfig::new(), Arc::clone(&runtime));
        let rows = context.sql(&format!("SELECT value FROM range({count})")).await.unwrap();
        let kept = keep(rows.execute_stream().await.unwrap(), &runtime).await.unwrap();
        assert_eq!(runtime.disk_manager.used_disk_space() > 0, is_spilled);

        context.register_table("kept", kept).unwrap();
        let twice = "SELECT sum(value) AS total FROM (SELECT * FROM kept UNION ALL SELECT * FROM kept)";
        let total = context.sql(twice).await.unwrap().collect().await.unwrap();
        assert_eq!(integers(&total[0], "total").unwrap().value(0), count * (count - 1));
    }
}
