//! Datasets in a bucket of a real SeaweedFS, through the binary.

mod commands;
mod failures;
mod proxy;
mod races;
mod settings;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use futures::{StreamExt, TryStreamExt, stream};
use object_store::aws::AmazonS3Builder;
use object_store::prefix::PrefixStore;
use object_store::{ObjectStore, ObjectStoreExt};

use super::*;
use crate::support::seaweed::{self, Seaweed};
use proxy::{Action, Proxy, Request};

/// A dataset of its own in the bucket, and a machine that reaches it by some endpoint.
#[derive(Clone)]
struct Machine {
    server: &'static Seaweed,
    endpoint: String,
    prefix: String,
    scratch: Arc<Scratch>,
    rivals: Arc<Rivals>,
}

/// Counts those that have yet to return. They run on a proxy's thread, where a panic would go unnoticed.
#[derive(Default)]
struct Rivals(Arc<AtomicUsize>);

impl Drop for Rivals {
    fn drop(&mut self) {
        assert!(std::thread::panicking() || self.0.load(Ordering::SeqCst) == 0, "a rival failed, or never ran");
    }
}

impl Machine {
    fn new(prefix: &str) -> Option<Self> {
        let server = Seaweed::start()?;
        Some(Self {
            server,
            endpoint: server.endpoint(),
            prefix: prefix.to_owned(),
            scratch: lettered_inputs().into(),
            rivals: Arc::default(),
        })
    }

    /// The same dataset through a proxy.
    fn behind(&self, rule: impl Fn(&Request) -> Action + Send + Sync + 'static) -> (Self, Proxy) {
        let proxy = Proxy::to(&self.endpoint, rule);
        (Self { endpoint: proxy.endpoint.clone(), ..self.clone() }, proxy)
    }

    /// Its first request of this kind waits for what another machine does.
    fn held_at(&self, method: &'static str, part: &'static str, rival: impl Fn(&Self) + Send + Sync + 'static) -> Self {
        let (other, is_first) = (Self { rivals: Arc::default(), ..self.clone() }, AtomicBool::new(true));
        let pending = self.rivals.0.clone();
        pending.fetch_add(1, Ordering::SeqCst);
        let rule = move |request: &Request| {
            if request.is(method, part) && is_first.swap(false, Ordering::SeqCst) {
                rival(&other);
                pending.fetch_sub(1, Ordering::SeqCst);
            }
            Action::Pass
        };
        self.behind(rule).0
    }

    /// `DS` stands for the dataset.
    fn run(&self, words: &str) -> Wavelake {
        let url = self.server.url(&self.prefix);
        let mut command =
            self.scratch.run(&words.split(' ').map(|it| if it == "DS" { &url } else { it }).collect_vec());
        seaweed::configure(&mut command.0, &self.endpoint);
        command
    }

    fn ingest(&self, letters: &str) -> Wavelake {
        self.run(&format!("ingest {letters} -o DS"))
    }

    #[track_caller]
    fn column(&self, query: &str) -> String {
        self.run("sql DS --format=csv").arg(query).succeeds().stdout.lines().skip(1).join(" ")
    }

    /// The number of traces in each capture, and the labels. Nothing else may be in the table folders.
    #[track_caller]
    fn contents(&self) -> String {
        assert_eq!(self.run("verify DS").succeeds().stderr, "");
        self.column(
            "select cast(count(*) as varchar) as item from traces group by capture_id
             union all select key || '=' || value from labels order by item",
        )
    }

    fn objects(&self) -> impl ObjectStore {
        let builder = AmazonS3Builder::new().with_endpoint(self.server.endpoint()).with_allow_http(true);
        let builder = builder.with_access_key_id(seaweed::KEY_ID).with_secret_access_key(seaweed::SECRET);
        PrefixStore::new(builder.with_bucket_name(seaweed::BUCKET).build().unwrap(), self.prefix.as_str())
    }

    fn names(&self) -> Vec<String> {
        block_on(self.objects().list(None).map_ok(|object| object.location.to_string()).try_collect()).unwrap()
    }

    fn put(&self, name: &str, text: &'static str) {
        block_on(self.objects().put(&name.into(), text.into())).unwrap();
    }

    fn upload(&self, folder: &Path) {
        sync(&object_store::local::LocalFileSystem::new_with_prefix(folder).unwrap(), &self.objects());
    }

    fn download(&self, folder: &Path) {
        fs::create_dir_all(folder).unwrap();
        sync(&self.objects(), &object_store::local::LocalFileSystem::new_with_prefix(folder).unwrap());
    }
}

/// Captures that are named by their traces, with a letter for each.
fn lettered_inputs() -> Scratch {
    let scratch = Scratch::empty();
    let traces = ["0_2", "1_2", "0_3", "1_3"].map(|end| format!("1000_4242_shader_engine_{end}.att"));
    for letters in ["a", "b", "c", "ab", "bc", "cd", "abc"] {
        let names = letters.bytes().map(|letter| traces[usize::from(letter - b'a')].as_str());
        for name in names.chain(["1000_gfx942_code_object_id_2.out"]) {
            scratch.copy(&example(&format!("trace/generated/{name}")), &format!("{letters}/{name}"));
        }
    }
    scratch
}

/// Copies every object, as `aws s3 sync` would.
fn sync(from: &dyn ObjectStore, to: &dyn ObjectStore) {
    block_on(async {
        let objects: Vec<_> = from.list(None).try_collect().await.unwrap();
        let copy = async |object: object_store::ObjectMeta| {
            let bytes = from.get(&object.location).await.unwrap().bytes().await.unwrap();
            to.put(&object.location, bytes.into()).await.unwrap();
        };
        stream::iter(objects).for_each_concurrent(8, copy).await;
    });
}

fn block_on<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(work)
}

#[track_caller]
fn assert_says(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}
