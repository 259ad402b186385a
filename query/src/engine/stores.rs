//! What queries can reach: the lake's files, to read, and nothing else.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, PoisonError, RwLock};

use async_trait::async_trait;
use bytes::Bytes;
use datafusion::common::plan_err;
use datafusion::execution::context::SQLOptions;
use datafusion::execution::object_store::ObjectStoreRegistry;
use datafusion::object_store::path::Path;
use datafusion::object_store::{
    CopyOptions, Error, GetOptions, GetResult, ListResult, MultipartUpload, ObjectMeta, ObjectStore,
    PutMultipartOptions, PutOptions, PutPayload, PutResult, Result,
};
use futures::StreamExt;
use futures::stream::BoxStream;
use poplake_lake::Store;
use url::Url;

/// Every lake has this address inside DataFusion, so no character of its real one needs escaping.
pub const LAKE_URL: &str = "poplake://lake";

/// What a user's SQL may do.
pub fn read_only() -> SQLOptions {
    SQLOptions::new().with_allow_ddl(false).with_allow_dml(false).with_allow_statements(false)
}

/// Unlike DataFusion's own registry, it does not begin with the local disk.
#[derive(Debug, Default)]
pub struct Stores(RwLock<HashMap<String, Arc<dyn ObjectStore>>>);

fn address(url: &Url) -> String {
    format!("{}://{}", url.scheme(), url.authority())
}

impl ObjectStoreRegistry for Stores {
    fn register_store(&self, url: &Url, store: Arc<dyn ObjectStore>) -> Option<Arc<dyn ObjectStore>> {
        self.0.write().unwrap_or_else(PoisonError::into_inner).insert(address(url), store)
    }

    fn get_store(&self, url: &Url) -> datafusion::common::Result<Arc<dyn ObjectStore>> {
        match self.0.read().unwrap_or_else(PoisonError::into_inner).get(&address(url)) {
            Some(store) => Ok(Arc::clone(store)),
            None => plan_err!("queries read the lake only, not {url}"),
        }
    }
}

/// Gets named files. A listing table takes a file that is not found for an empty folder, and would return no rows
/// where it should fail, so here that is an error of another kind.
#[derive(Debug)]
pub struct NamedFiles(pub Store);

impl NamedFiles {
    fn failed(&self, path: &Path, cause: Error) -> Error {
        Error::Generic { store: "lake", source: self.0.failed("read", path.as_ref(), &cause).into() }
    }
}

fn refused<T>() -> Result<T> {
    Err(Error::NotSupported { source: "queries only read the files that manifests name".into() })
}

impl std::fmt::Display for NamedFiles {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.0.location)
    }
}

#[async_trait]
impl ObjectStore for NamedFiles {
    async fn get_opts(&self, path: &Path, options: GetOptions) -> Result<GetResult> {
        let mut found = self.0.objects.get_opts(path, options).await.map_err(|cause| self.failed(path, cause))?;
        // The prefixed store answers with the full path, which a listing table would discard as another file's.
        found.meta.location = path.clone();
        Ok(found)
    }

    async fn get_ranges(&self, path: &Path, ranges: &[Range<u64>]) -> Result<Vec<Bytes>> {
        self.0.objects.get_ranges(path, ranges).await.map_err(|cause| self.failed(path, cause))
    }

    async fn put_opts(&self, _: &Path, _: PutPayload, _: PutOptions) -> Result<PutResult> {
        refused()
    }

    async fn put_multipart_opts(&self, _: &Path, _: PutMultipartOptions) -> Result<Box<dyn MultipartUpload>> {
        refused()
    }

    fn delete_stream(&self, _: BoxStream<'static, Result<Path>>) -> BoxStream<'static, Result<Path>> {
        futures::stream::iter([refused()]).boxed()
    }

    fn list(&self, _: Option<&Path>) -> BoxStream<'static, Result<ObjectMeta>> {
        futures::stream::iter([refused()]).boxed()
    }

    async fn list_with_delimiter(&self, _: Option<&Path>) -> Result<ListResult> {
        refused()
    }

    async fn copy_opts(&self, _: &Path, _: &Path, _: CopyOptions) -> Result<()> {
        refused()
    }
}
