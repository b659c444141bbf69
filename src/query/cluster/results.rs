//! Streams a finished job's rows from the executors that hold them.

use std::collections::HashMap;

use anyhow::{Context, Result, anyhow, ensure};
use arrow::array::RecordBatch;
use ballista_core::client::BallistaClient;
use ballista_core::serde::protobuf::get_job_status_result::FlightProxy;
use ballista_core::serde::protobuf::{ExecuteQueryParams, PartitionLocation};
use futures::{Stream, StreamExt, TryStreamExt, stream};

use super::job::{self, Output};
use super::scheduler::{PATIENCE, Scheduler, SchedulerUrl};

/// A job that lost an executor, during or after its work, is run again from its start.
const MOST_RUNS: usize = 3;

pub(super) async fn rows(
    scheduler: Scheduler,
    query: ExecuteQueryParams,
) -> Result<impl Stream<Item = Result<RecordBatch>>> {
    let mut runs = 1;
    loop {
        match reach(&scheduler, job::run(&scheduler, query.clone()).await?).await {
            Ok(parts) => return Ok(stream::iter(parts).then(fetch).try_flatten()),
            Err(error) if runs == MOST_RUNS => return Err(error),
            Err(_) => runs += 1,
        }
    }
}

/// Connects to all that hold a part, while no row has been given and the job can still run again.
async fn reach(scheduler: &Scheduler, output: Output) -> Result<Vec<(BallistaClient, PartitionLocation)>> {
    // Ballista 55 starts a stage afresh when its input is lost, but keeps the rows that it had given, and so doubles them.
    ensure!(!scheduler.lost_results(&output.job_id).await?, "executors kept being lost while the statement ran");
    let proxy = match output.proxy {
        Some(FlightProxy::External(address)) => Some(address.parse::<SchedulerUrl>()?),
        Some(FlightProxy::Local(true)) => Some(scheduler.url.clone()),
        Some(FlightProxy::Local(false)) | None => None,
    };
    let (mut clients, mut parts) = (HashMap::<_, BallistaClient>::new(), Vec::new());
    for part in output.parts {
        let address = proxy.as_ref().map_or_else(|| holder(&part), |proxy| Ok((proxy.host.clone(), proxy.port)))?;
        let client = match clients.get(&address) {
            Some(client) => client.clone(),
            None => connect(&address.0, address.1).await?,
        };
        clients.insert(address, client.clone());
        parts.push((client, part));
    }
    Ok(parts)
}

fn holder(part: &PartitionLocation) -> Result<(String, u16)> {
    let executor = part.executor_meta.as_ref().context("the scheduler does not say who has the rows")?;
    Ok((executor.host.clone(), executor.port.try_into()?))
}

async fn connect(host: &str, port: u16) -> Result<BallistaClient> {
    let (uses_tls, tries, pause, default_window) = (false, 1, 0, 0);
    let client =
        BallistaClient::try_new(host, port, usize::MAX, uses_tls, None, tries, pause, default_window, default_window);
    tokio::time::timeout(PATIENCE, client).await.ok().and_then(Result::ok).with_context(|| {
        format!(
            "cannot reach {host}:{port}, which has the rows; if executors are out of this machine's reach, start the \
             scheduler with --enable-embedded-flight-proxy"
        )
    })
}

async fn fetch(
    (mut client, part): (BallistaClient, PartitionLocation),
) -> Result<impl Stream<Item = Result<RecordBatch>>> {
    let ((host, port), layout) = (holder(&part)?, part.layout());
    let id = part.partition_id.context("the scheduler does not say which rows to fetch")?.into();
    let executor = part.executor_meta.map(|executor| executor.id).unwrap_or_default();
    let fetched =
        patiently(client.fetch_partition_proxied(&executor, &id, part.file_id, layout, &host, port, true)).await;
    let lost = move |why: anyhow::Error| {
        anyhow!(
            "the rows on the executor at {host}:{port} were lost ({why}); it has died, or has kept them for as long as \
             the scheduler's --finished-job-data-clean-up-interval-seconds allows"
        )
    };
    let rows = stream::try_unfold(fetched.map_err(&lost)?, |mut rows| async {
        Ok(patiently(rows.try_next()).await?.map(|batch| (batch, rows)))
    });
    Ok(rows.map_err(lost))
}

/// Ballista's client would wait for ever for a machine that has frozen.
async fn patiently<T, E: std::fmt::Display>(work: impl Future<Output = Result<T, E>>) -> Result<T> {
    tokio::time::timeout(PATIENCE, work).await.context("it is silent")?.map_err(|error| anyhow!("{error}"))
}
