//! One job on the scheduler, from its submission until it has ended or been cancelled.

use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use ballista_core::serde::protobuf::execute_query_failure_result::Failure;
use ballista_core::serde::protobuf::get_job_status_result::FlightProxy;
use ballista_core::serde::protobuf::job_status::Status;
use ballista_core::serde::protobuf::scheduler_grpc_client::SchedulerGrpcClient;
use ballista_core::serde::protobuf::{
    CancelJobParams, ExecuteQueryParams, GetJobStatusParams, PartitionLocation, execute_query_result,
};
use futures::channel::oneshot;
use tonic::transport::Channel;

use super::scheduler::{PATIENCE, Scheduler};

/// The pause between two looks at a job is this share of its age, within these bounds.
const PAUSE_DIVISOR: u32 = 16;
const LEAST_PAUSE: Duration = Duration::from_millis(3);
const LONGEST_PAUSE: Duration = Duration::from_millis(200);

const READY_CHECK_PERIOD: Duration = Duration::from_secs(2);

/// How long Ctrl-C waits for the scheduler to confirm.
const CANCEL_PATIENCE: Duration = Duration::from_secs(3);

/// Where a finished job's rows lie.
pub(super) struct Output {
    pub job_id: String,
    pub parts: Vec<PartitionLocation>,
    pub proxy: Option<FlightProxy>,
}

/// Dropping the future cancels the job. That can happen as its runtime shuts down, so the job has a thread of its own.
pub(super) async fn run(scheduler: &Scheduler, query: ExecuteQueryParams) -> Result<Output> {
    let ((reply, outcome), (alive, thread_end)) = (oneshot::channel(), mpsc::channel());
    let scheduler = scheduler.clone();
    thread::Builder::new().spawn(move || {
        let _alive = alive;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Into::into);
        let work = async { Job::submit(&scheduler, query).await?.follow(|| reply.is_canceled()).await };
        let outcome = runtime.and_then(|runtime| runtime.block_on(work));
        let _ = reply.send(outcome);
    })?;
    let mut interest = Interest { outcome, thread_end };
    (&mut interest.outcome).await?
}

struct Interest {
    outcome: oneshot::Receiver<Result<Output>>,
    thread_end: mpsc::Receiver<()>,
}

impl Drop for Interest {
    fn drop(&mut self) {
        self.outcome.close();
        let _ = self.thread_end.recv_timeout(CANCEL_PATIENCE);
    }
}

struct Job<'a> {
    scheduler: &'a Scheduler,
    client: SchedulerGrpcClient<Channel>,
    id: String,
}

impl<'a> Job<'a> {
    async fn submit(scheduler: &'a Scheduler, query: ExecuteQueryParams) -> Result<Self> {
        scheduler.check_ready().await?;
        let mut client = scheduler.connect().await?;
        let mut request = tonic::Request::new(query);
        ballista_core::version::insert_version_header(request.metadata_mut());
        let response = client.execute_query(request).await.map_err(|status| refusal(scheduler, status))?;
        match response.into_inner().result.context("the scheduler neither took nor refused the job")? {
            execute_query_result::Result::Success(taken) => Ok(Self { scheduler, client, id: taken.job_id }),
            execute_query_result::Result::Failure(refused) => match refused.failure {
                Some(Failure::PlanParsingFailure(why)) => bail!("the scheduler refuses the plan: {why}"),
                other => bail!("the scheduler refuses the job: {other:?}"),
            },
        }
    }

    async fn follow(mut self, is_abandoned: impl Fn() -> bool) -> Result<Output> {
        let start = Instant::now();
        let (mut last_known, mut last_ready) = (start, start);
        loop {
            let asked = self.client.get_job_status(GetJobStatusParams { job_id: self.id.clone() }).await;
            if asked.is_err() {
                self.cancel().await;
            }
            let answer = asked.map_err(|status| refusal(self.scheduler, status))?.into_inner();
            let status = answer.status.and_then(|job| job.status);
            if status.is_some() {
                last_known = Instant::now();
            }
            match status {
                Some(Status::Successful(job)) => {
                    return Ok(Output { job_id: self.id, parts: job.partition_location, proxy: answer.flight_proxy });
                }
                Some(Status::Failed(job)) => return Err(Failed(job.error).into()),
                // A job that is still queued would ignore it.
                Some(Status::Running(_)) if is_abandoned() => self.cancel().await,
                _ => ensure!(last_known.elapsed() < PATIENCE, "the scheduler has lost job {}; ask again", self.id),
            }
            if last_ready.elapsed() > READY_CHECK_PERIOD {
                if let Err(error) = self.scheduler.check_ready().await {
                    self.cancel().await;
                    return Err(error);
                }
                last_ready = Instant::now();
            }
            tokio::time::sleep((start.elapsed() / PAUSE_DIVISOR).clamp(LEAST_PAUSE, LONGEST_PAUSE)).await;
        }
    }

    async fn cancel(&mut self) {
        // Whoever cancels has something else to report.
        let _ = self.client.cancel_job(CancelJobParams { job_id: self.id.clone() }).await;
    }
}

/// What the scheduler says of a job that failed.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(super) struct Failed(pub String);

fn refusal(scheduler: &Scheduler, status: tonic::Status) -> anyhow::Error {
    match status.code() {
        _ if std::error::Error::source(&status).is_some() => scheduler.unreachable(status),
        tonic::Code::OutOfRange => anyhow!(
            "the plan names more files than the scheduler takes ({}); ask about fewer captures, or raise the \
             --grpc-*-message-size options of the scheduler and the executors",
            status.message()
        ),
        _ => anyhow!("the scheduler at {} refuses: {}", scheduler.url, status.message()),
    }
}
