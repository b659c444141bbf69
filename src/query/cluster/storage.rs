//! The dataset as executors reach it: a folder at the same path, or a bucket.

use anyhow::{Context, Result, ensure};
use ballista_core::serde::protobuf::KeyValuePair;
use datafusion::datasource::physical_plan::{FileGroup, FileScanConfig};
use datafusion::execution::object_store::ObjectStoreUrl;
use object_store::path::Path;

use crate::dataset::Dataset;

#[derive(Debug)]
pub(super) struct Storage {
    pub url: ObjectStoreUrl,
    /// The dataset's place in that store.
    root: Path,
    pub settings: Vec<KeyValuePair>,
}

impl Storage {
    pub fn of(dataset: &Dataset, executor_keys: bool) -> Result<Self> {
        let Some(bucket) = dataset.bucket() else {
            let root = Path::from_absolute_path(dataset.path());
            let root = root.with_context(|| format!("executors cannot open {}", dataset.path().display()))?;
            return Ok(Self { url: ObjectStoreUrl::local_filesystem(), root, settings: Vec::new() });
        };
        // Nothing tells whether an executor has keys, and nothing but keys in the settings keeps it from asking.
        let access = bucket.access();
        ensure!(
            executor_keys || access.may_ask_instance,
            "your keys are never sent to a cluster, whose scheduler shows them to anyone. Start each executor with \
             AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, then add --executor-keys; an executor that has none asks \
             its machine's instance metadata service"
        );
        let is_plain = access.endpoint.as_ref().map(|endpoint| endpoint.starts_with("http://").to_string());
        let settings = [
            ("s3.region", Some(access.region.clone())),
            ("s3.endpoint", access.endpoint.clone()),
            ("s3.allow_http", is_plain),
        ];
        let settings = settings.map(|(key, value)| KeyValuePair { key: key.to_owned(), value }).into();
        let url = ObjectStoreUrl::parse(format!("s3://{}", bucket.name()))?;
        Ok(Self { url, root: Path::parse(bucket.prefix())?, settings })
    }

    /// The same scan of the dataset's files, under the names that executors know them by.
    pub fn shared(&self, mut scan: FileScanConfig) -> FileScanConfig {
        let rename = |group: FileGroup| {
            let mut files = group.into_inner();
            for file in files.iter_mut().map(|file| &mut file.object_meta) {
                file.location = self.root.parts().chain(file.location.parts()).collect();
            }
            FileGroup::new(files)
        };
        scan.file_groups = std::mem::take(&mut scan.file_groups).into_iter().map(rename).collect();
        scan.object_store_url = self.url.clone();
        scan
    }
}
