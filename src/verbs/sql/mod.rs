//! Read-only SQL on the lake.

mod chains;
pub mod describe;
mod encode;

use std::io::Write;
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, StringArray};
use datafusion::prelude::DataFrame;
use encode::Encoder;
pub use encode::RowFormat;
use futures::TryStreamExt;
use poplake_lake::Entry;
use poplake_query::engine::{Engine, Session};
use poplake_query::measure::{add_custom_metrics, focused_session};
use poplake_query::select::link_replays;
use poplake_results::Focus;
use serde::de::DeserializeOwned;

use crate::{Error, Lake, Part, Result, Select};

impl Lake {
    /// The rows of one query over the selected runs. A row becomes a struct with the columns' names, or a map.
    pub async fn sql<T: DeserializeOwned>(&self, query: &str, select: &Select) -> Result<Vec<T>> {
        let mut json = Vec::new();
        self.write_sql(query, select, RowFormat::Json, &mut json).await?;
        serde_json::from_slice(&json).map_err(|cause| Error::usage(format!("the rows do not fit their type: {cause}")))
    }

    /// Writes the rows as they arrive, and returns their number.
    pub async fn write_sql(
        &self,
        query: &str,
        select: &Select,
        format: RowFormat,
        out: &mut (impl Write + Send),
    ) -> Result<usize> {
        self.database(select.clone(), &Part::default()).await?.write(query, format, out).await
    }

    pub(crate) async fn database(&self, select: Select, part: &Part) -> Result<Database> {
        self.existing().await?;
        let engine = self.engine_on_cluster().await?;
        Ok(Database { lake: self.clone(), engine, select, focus: part.focus()?, max_rows: None })
    }
}

/// What a shell or a connection queries. Each query sees the lake as it is then.
pub struct Database {
    pub lake: Lake,
    pub engine: Engine,
    select: Select,
    focus: Focus,
    /// A longer result is an error.
    pub max_rows: Option<usize>,
}

impl Database {
    pub async fn runs(&self) -> Result<Vec<Entry>> {
        let mut runs = self.lake.catalog().await?;
        let selector = self.lake.selector(&self.select, &runs);
        if !selector.is_empty() {
            runs = selector.pick(&runs)?.into_iter().cloned().collect();
            link_replays(&mut runs);
        }
        add_custom_metrics(&self.engine, &mut runs).await?;
        Ok(runs)
    }

    /// Returns the number of rows.
    pub async fn write(&self, query: &str, format: RowFormat, out: &mut (impl Write + Send)) -> Result<usize> {
        let (session, frame) = self.plan(query).await?;
        let mut batches = frame.execute_stream().await.map_err(|cause| session.failure(cause))?;
        let mut encoder = Encoder::new(format, batches.schema())?;
        let mut rows = 0;
        while let Some(batch) = batches.try_next().await.map_err(|cause| session.failure(cause))? {
            rows += batch.num_rows();
            self.max_rows.map_or(Ok(()), |limit| check_row_count(rows, limit))?;
            out.write_all(&encoder.encode(&batch)?).map_err(Error::output)?;
        }
        out.write_all(&encoder.finish(rows)?).and_then(|()| out.flush()).map_err(Error::output)?;
        Ok(rows)
    }

    async fn plan(&self, query: &str) -> Result<(Session, DataFrame)> {
        chains::check(query)?;
        let session = focused_session(&self.engine, &self.runs().await?, &self.focus).await?;
        let frame = session.query(query).await?;
        Ok((session, frame))
    }
}

/// Writes a table of texts as a query's rows would be. Returns their number.
pub fn write_texts<const N: usize>(
    names: [&str; N],
    rows: &[[String; N]],
    format: RowFormat,
    out: &mut impl Write,
) -> Result<usize> {
    let column = |index: usize| Arc::new(StringArray::from_iter_values(rows.iter().map(|row| &row[index]))) as ArrayRef;
    let batch = RecordBatch::try_from_iter(names.into_iter().zip((0..N).map(column)));
    let batch = batch.map_err(|cause| Error::Internal(cause.to_string()))?;
    let mut encoder = Encoder::new(format, batch.schema())?;
    let bytes = [encoder.encode(&batch)?, encoder.finish(rows.len())?].concat();
    out.write_all(&bytes).and_then(|()| out.flush()).map_err(Error::output)?;
    Ok(rows.len())
}

pub fn check_row_count(rows: usize, limit: usize) -> Result<()> {
    if rows > limit {
        return Err(Error::usage(format!(
            "the result has more than the limit of {limit} rows; add a LIMIT or an aggregate"
        )));
    }
    Ok(())
}
