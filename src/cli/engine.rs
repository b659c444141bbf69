//! The options that say where statements run: on this machine, or on a cluster.

use std::path::Path;

use anyhow::Result;

use super::Status;
use super::ingest::CodeArgs;
use super::source::{self, Needs};
#[cfg(feature = "cluster")]
use crate::query::SchedulerUrl;
use crate::query::{Limits, Session};

#[derive(clap::Args)]
pub struct EngineArgs {
    #[command(flatten)]
    limits: Limits,

    /// Run on the Ballista cluster with this scheduler, such as df://scheduler:50050
    #[arg(long, value_name = "URL", conflicts_with = "memory_limit")]
    cluster: Option<SchedulerUrl>,

    /// Let the cluster's executors read S3 with their own keys, or else their machines' instance metadata
    #[arg(long, requires = "cluster")]
    executor_keys: bool,
}

impl EngineArgs {
    /// Also says how a command that answers from the session ends.
    pub fn open(self, path: &Path, code: CodeArgs, needs: Needs) -> Result<(Session, Status)> {
        #[cfg(feature = "cluster")]
        if let Some(url) = self.cluster {
            anyhow::ensure!(
                crate::dataset::Dataset::exists_at(path) || !path.exists(),
                "{0} is no dataset, and a cluster reads only datasets: `wavelake ingest {0} -o DATASET` makes one, in \
                 a folder or a bucket that the executors share",
                path.display()
            );
            let source = source::open(path, code, needs)?;
            return Ok((Session::on_cluster(source.dataset, url, self.executor_keys)?, source.status));
        }
        let source = source::open(path, code, needs)?;
        Ok((Session::within(source.dataset, self.limits)?, source.status))
    }
}

#[cfg(not(feature = "cluster"))]
#[derive(Clone)]
enum SchedulerUrl {}

#[cfg(not(feature = "cluster"))]
impl std::str::FromStr for SchedulerUrl {
    type Err = &'static str;

    fn from_str(_: &str) -> Result<Self, Self::Err> {
        Err("this wavelake was built without clusters; in its source folder, run \
             `cargo install --locked --path . --features cluster`")
    }
}
