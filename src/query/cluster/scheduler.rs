//! Where the scheduler is, and what it says of its executors.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};
use ballista_core::serde::protobuf::scheduler_grpc_client::SchedulerGrpcClient;
use reqwest::StatusCode;
use serde::Deserialize;
use tonic::transport::{Channel, Endpoint};
use url::Url;

const DEFAULT_PORT: u16 = 50050;

/// Ballista's own number of partitions, for a scheduler that does not list its executors.
const DEFAULT_CORES: usize = 16;

/// How long the scheduler may take over any one request.
pub(super) const PATIENCE: Duration = Duration::from_secs(20);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SchedulerUrl {
    pub(super) host: String,
    pub(super) port: u16,
}

impl FromStr for SchedulerUrl {
    type Err = anyhow::Error;

    /// Ballista's own clients write `df://`.
    fn from_str(text: &str) -> Result<Self> {
        let (scheme, rest) = text.split_once("://").unwrap_or(("df", text));
        let is_plain = ["df", "http"].contains(&scheme.to_ascii_lowercase().as_str());
        ensure!(is_plain, "Ballista's scheduler speaks only df:// or http://, which are the same");
        // Under `http`, port 80 would be taken for no port.
        if let Ok(url) = Url::parse(&format!("df://{}", rest.trim_end_matches('/')))
            && let Some(host) = url.host_str()
            && url.path().is_empty()
            && !rest.contains(['@', '?', '#'])
        {
            return Ok(Self { host: host.to_owned(), port: url.port().unwrap_or(DEFAULT_PORT) });
        }
        bail!("expected a scheduler's host and port, such as df://scheduler:{DEFAULT_PORT}")
    }
}

impl fmt::Display for SchedulerUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}", self.host, self.port)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Scheduler {
    pub url: SchedulerUrl,
    http: reqwest::Client,
}

impl Scheduler {
    pub fn new(url: SchedulerUrl) -> Result<Self> {
        // Like the gRPC calls to the same port, these go straight to it. A kept connection would die with its runtime.
        let http = reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
        let http = http.tls_built_in_root_certs(false).pool_max_idle_per_host(0).timeout(PATIENCE).build()?;
        Ok(Self { url, http })
    }

    /// The scheduler would keep a job waiting for ever for its first executor.
    pub async fn check_ready(&self) -> Result<()> {
        let (status, text) = self.get("readyz").await.map_err(|error| self.unreachable(error))?;
        match text.trim().split_once(": ") {
            Some(("ready", count)) if !count.starts_with("0 ") => Ok(()),
            Some(("ready" | "not ready", count)) => {
                bail!("the cluster at {} lacks executors ({count}); start `ballista-executor`", self.url)
            }
            _ => bail!("{} is no scheduler of Ballista 55: it answers {status} when asked if it is ready", self.url),
        }
    }

    /// Of all executors together.
    pub async fn cores(&self) -> usize {
        #[derive(Deserialize)]
        struct Executor {
            specification: Specification,
        }
        #[derive(Deserialize)]
        struct Specification {
            vcores: u16,
        }
        let listed = self.get("api/executors").await.ok();
        let executors = listed.and_then(|(_, text)| serde_json::from_str::<Vec<Executor>>(&text).ok());
        executors.map_or(DEFAULT_CORES, |all| all.iter().map(|it| usize::from(it.specification.vcores)).sum())
    }

    /// Whether a job had to do some work again because an executor that held its result was lost.
    pub async fn lost_results(&self, job_id: &str) -> Result<bool> {
        #[derive(Deserialize)]
        struct Job {
            stages: Vec<Stage>,
        }
        #[derive(Deserialize)]
        struct Stage {
            tasks: Vec<Task>,
        }
        #[derive(Deserialize)]
        struct Task {
            status: serde_json::Value,
        }
        let (status, text) =
            self.get(&format!("api/job/{job_id}/stages")).await.map_err(|error| self.unreachable(error))?;
        let Ok(Job { stages }) = serde_json::from_str(&text) else {
            bail!("the scheduler at {} answers {status} when asked how a job went; turn on its REST API", self.url)
        };
        Ok(stages.iter().flat_map(|stage| &stage.tasks).any(|task| task.status["Failed"]["reason"] == "ResultLost"))
    }

    async fn get(&self, path: &str) -> reqwest::Result<(StatusCode, String)> {
        let response = self.http.get(format!("http://{}/{path}", self.url)).send().await?;
        Ok((response.status(), response.text().await?))
    }

    pub async fn connect(&self) -> Result<SchedulerGrpcClient<Channel>> {
        let endpoint = Endpoint::new(format!("http://{}", self.url))?.connect_timeout(PATIENCE).timeout(PATIENCE);
        let channel = endpoint.connect().await.map_err(|error| self.unreachable(error))?;
        Ok(SchedulerGrpcClient::new(channel).max_decoding_message_size(usize::MAX))
    }

    pub fn unreachable(&self, error: impl Into<anyhow::Error>) -> anyhow::Error {
        anyhow!("cannot reach the scheduler at {}: {}", self.url, error.into().root_cause())
    }
}
