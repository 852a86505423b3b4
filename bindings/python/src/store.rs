//! Object stores, through `object_store`.

use std::{
    collections::{BTreeMap, HashMap},
    env,
    error::Error,
    io, iter,
    ops::Range,
    sync::{Arc, Mutex, OnceLock},
};

use bytes::Bytes;
use futures_util::TryStreamExt;
use object_store::{
    GetOptions, OBJECT_STORE_COALESCE_DEFAULT, ObjectMeta, ObjectStore, ObjectStoreExt, RetryError,
    aws::AmazonS3Builder, azure::MicrosoftAzureBuilder, coalesce_ranges, gcp::GoogleCloudStorageBuilder, path::Path,
};
use pyo3::{prelude::*, types::PyMapping};
use striate::{Object, Store};
use tokio::runtime::Runtime;

use crate::named;

/// The stores that one set of options reaches. It has no `Debug`, since they may be credentials.
pub struct Stores {
    pub options: BTreeMap<String, String>,
    /// By the URL of the bucket.
    buckets: Mutex<HashMap<String, Arc<dyn ObjectStore>>>,
    /// Started for the first URL. One for the whole process would not survive a fork.
    runtime: OnceLock<io::Result<Runtime>>,
}

impl Stores {
    pub fn new(options: BTreeMap<String, String>) -> Arc<Self> {
        Arc::new(Self { options, buckets: Mutex::default(), runtime: OnceLock::new() })
    }

    pub fn of(options: Option<&Bound<PyMapping>>) -> PyResult<Arc<Self>> {
        Ok(Self::new(named(options, |value| value.str()?.extract())?.into_iter().collect()))
    }

    pub fn open(self: &Arc<Self>, path: &str) -> striate::Result<striate::Table> {
        striate::Table::open_in(path, &(self.clone() as _))
    }

    pub fn reopen(self: &Arc<Self>, manifest: &str) -> striate::Result<striate::Table> {
        striate::Table::from_manifest(manifest, Some(&(self.clone() as _)))
    }

    /// Makes requests of the bucket of `url`. They are given the bucket, its URL, and the key.
    fn ask<T>(
        &self,
        url: &str,
        requests: impl AsyncFnOnce(&dyn ObjectStore, &str, Path) -> object_store::Result<T>,
    ) -> io::Result<T> {
        let (root, key) = url.split_at(url.match_indices('/').nth(2).map_or(url.len(), |(slash, _)| slash));
        let runtime = self.runtime.get_or_init(Runtime::new).as_ref().map_err(|error| error.kind())?;
        let answer = runtime.block_on(async { requests(&*self.bucket(root)?, root, Path::parse(key)?).await });
        answer.map_err(|error| io::Error::other(self.without_secrets(describe(&error))))
    }

    fn bucket(&self, root: &str) -> object_store::Result<Arc<dyn ObjectStore>> {
        let mut buckets = self.buckets.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        if let Some(bucket) = buckets.get(root) {
            return Ok(bucket.clone());
        }
        // The builders share no trait. `parse_url_opts` would pass over a misspelt option, and use other credentials.
        macro_rules! built {
            ($builder:ident) => {{
                let mut builder = $builder::from_env().with_url(root);
                for (key, value) in &self.options {
                    builder = builder.with_config(key.to_ascii_lowercase().parse()?, value);
                }
                Arc::new(builder.build()?)
            }};
        }
        let bucket: Arc<dyn ObjectStore> = match root.split(':').next() {
            Some("s3" | "s3a") => built!(AmazonS3Builder),
            Some("gs") => built!(GoogleCloudStorageBuilder),
            Some("az" | "abfs" | "abfss") => built!(MicrosoftAzureBuilder),
            _ => return Err(generic("a URL must start with s3, s3a, gs, az, abfs or abfss")),
        };
        Ok(buckets.entry(root.into()).or_insert(bucket).clone())
    }

    /// `message` with every setting blotted out that is long enough to be a credential.
    fn without_secrets(&self, message: String) -> String {
        const SHORTEST_SECRET: usize = 8;
        let inherited = env::vars_os().filter_map(|(key, value)| {
            let key = key.to_str()?;
            ["AWS_", "AZURE_", "GOOGLE_"]
                .iter()
                .any(|cloud| key.starts_with(cloud))
                .then(|| value.into_string().ok())?
        });
        let settings = self.options.values().cloned().chain(inherited).filter(|value| value.len() >= SHORTEST_SECRET);
        settings.fold(message, |message, setting| message.replace(&setting, "(hidden)"))
    }
}

impl Store for Stores {
    fn find(&self, url: &str) -> io::Result<Option<Object>> {
        self.ask(url, async |bucket, root, key| {
            if key.is_root() || url.ends_with('/') {
                return Ok(None);
            }
            match bucket.head(&key).await {
                Err(object_store::Error::NotFound { .. }) => Ok(None),
                found => Ok(Some(object(root, &found?))),
            }
        })
    }

    fn list(&self, folder: &str) -> io::Result<Vec<Object>> {
        self.ask(folder, async |bucket, root, key| {
            bucket.list(Some(&key)).map_ok(|found| object(root, &found)).try_collect().await
        })
    }

    fn read(&self, wanted: &Object, ranges: &[Range<u64>]) -> io::Result<Vec<Bytes>> {
        self.ask(&wanted.url, async |bucket, root, key| {
            let fetch = |range: Range<u64>| async {
                let changed = || generic("the file has changed since its table was opened");
                match bucket.get_opts(&key, GetOptions::new().with_range(Some(range))).await {
                    Ok(found) if object(root, &found.meta) == *wanted => found.bytes().await,
                    Ok(_) => Err(changed()),
                    Err(error) if response(&error).is_some_and(|(status, _)| status == BEYOND_THE_END) => {
                        Err(changed())
                    }
                    Err(error) => Err(error),
                }
            };
            coalesce_ranges(ranges, fetch, OBJECT_STORE_COALESCE_DEFAULT).await
        })
    }
}

/// The status for a range that a file has become too short for.
const BEYOND_THE_END: u16 = 416;

fn object(root: &str, found: &ObjectMeta) -> Object {
    // A listing and a header can differ in an ETag's quotes, and in the precision of a time.
    let e_tag = found.e_tag.as_ref().map(|tag| tag.trim_matches('"').into());
    let version = e_tag.unwrap_or_else(|| found.last_modified.timestamp().to_string());
    Object { url: format!("{root}/{}", found.location), size: found.size, version }
}

fn generic(message: &str) -> object_store::Error {
    object_store::Error::Generic { store: "striate", source: message.into() }
}

fn causes(error: &object_store::Error) -> impl Iterator<Item = &(dyn Error + 'static)> {
    iter::successors(Some(error as &dyn Error), |&error| error.source())
}

/// The status and body with which the store refused a request, if it did.
fn response(error: &object_store::Error) -> Option<(u16, &str)> {
    let refusal = causes(error).find_map(|cause| cause.downcast_ref::<RetryError>())?;
    Some((refusal.status()?.as_u16(), refusal.body().unwrap_or_default()))
}

/// The library's own message has the request's URL and the response's body, which can both quote credentials.
fn describe(error: &object_store::Error) -> String {
    let Some((status, body)) = response(error) else { return causes(error).last().unwrap_or(error).to_string() };
    let code = body.split_once("<Code>").and_then(|(_, rest)| rest.split_once("</Code>"));
    match code.filter(|(code, _)| code.bytes().all(|byte| byte.is_ascii_alphanumeric())) {
        Some((code, _)) => format!("the store answered with status {status} ({code})"),
        None => format!("the store answered with status {status}"),
    }
}
