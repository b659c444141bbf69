//! What lies between `object_store`'s S3 client and the network, and the wording of its failures.

use std::error::Error;
use std::sync::Arc;
use std::{io, iter};

use anyhow::anyhow;
use async_trait::async_trait;
use bytes::Bytes;
use itertools::Itertools;
use object_store::ClientOptions;
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpService, ReqwestConnector,
};
use tokio::runtime::{Builder, Handle, Runtime};

/// The threads that requests run on. They are not a query's, whose computing would make requests time out.
#[derive(Clone, Debug)]
pub(super) struct Network {
    pub threads: Handle,
    _owner: Arc<Owner>,
}

#[derive(Debug)]
struct Owner(Option<Runtime>);

impl Drop for Owner {
    fn drop(&mut self) {
        // The last user can be a task, in which a runtime must not wait for its threads.
        self.0.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

impl Network {
    pub fn new() -> io::Result<Self> {
        let runtime = Builder::new_multi_thread().thread_name("network").enable_all().build()?;
        Ok(Self { threads: runtime.handle().clone(), _owner: Arc::new(Owner(Some(runtime))) })
    }
}

impl HttpConnector for Network {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        let client = ReqwestConnector::default().connect(options)?;
        Ok(HttpClient::new(Transport { client, network: self.clone() }))
    }
}

#[derive(Debug)]
struct Transport {
    client: HttpClient,
    network: Network,
}

/// No whole reply came, so the request may or may not have had its effect.
#[derive(Debug, thiserror::Error)]
#[error("no reply from {server}: {cause}")]
struct NoReply {
    server: String,
    cause: String,
}

#[async_trait]
impl HttpService for Transport {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let server = request.uri().authority().map(ToString::to_string).unwrap_or_default();
        // A set stops its task when it is dropped.
        let mut task = tokio::task::JoinSet::new();
        task.spawn_on(exchange(self.client.clone(), request), &self.network.threads);
        let cause = match task.join_next().await {
            Some(Ok(Ok(reply))) => return Ok(reply),
            Some(Ok(Err(error))) => root_cause(&error).to_string(),
            _ => "the request was cancelled".to_owned(),
        };
        // The client always repeats this kind. Each of our requests can be repeated, the conditional ones included.
        Err(HttpError::new(HttpErrorKind::Request, NoReply { server, cause }))
    }
}

/// Reads the whole reply, so that one which breaks off is asked for again too.
async fn exchange(client: HttpClient, request: HttpRequest) -> Result<HttpResponse, HttpError> {
    let (head, body) = client.execute(request).await?.into_parts();
    let body = body.bytes().await?;
    let body = if head.status.is_success() { body } else { gist(&String::from_utf8_lossy(&body)) };
    Ok(HttpResponse::from_parts(head, body.into()))
}

/// The code of an error reply. The rest can quote the request, with its key and its session token.
fn gist(xml: &str) -> Bytes {
    let code = xml.split_once("<Code>").and_then(|(_, rest)| rest.split_once("</Code>"));
    code.map(|(code, _)| code.to_owned()).unwrap_or_default().into()
}

fn root_cause<'a>(error: &'a (dyn Error + 'static)) -> &'a (dyn Error + 'static) {
    iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error)
}

pub(super) fn is_unanswered(error: &object_store::Error) -> bool {
    root_cause(error).is::<NoReply>()
}

/// Whether the object is missing, and not its bucket.
pub(super) fn is_missing(error: &object_store::Error) -> bool {
    matches!(error, object_store::Error::NotFound { .. }) && !root_cause(error).to_string().contains("NoSuchBucket")
}

const ADVICE: [(&str, &str); 9] = [
    ("NoSuchBucket", "wavelake does not create buckets"),
    ("InvalidAccessKeyId", "check AWS_ACCESS_KEY_ID and AWS_ENDPOINT_URL"),
    ("SignatureDoesNotMatch", "check AWS_SECRET_ACCESS_KEY"),
    ("ExpiredToken", "get new credentials"),
    ("InvalidToken", "check AWS_SESSION_TOKEN"),
    ("AccessDenied", "the credentials lack a permission"),
    ("AuthorizationHeaderMalformed", "set AWS_REGION to the bucket's region"),
    ("redirect without LOCATION", "set AWS_REGION to the bucket's region"),
    ("RequestTimeTooSkewed", "set this machine's clock"),
];

/// The cause alone, without the client's account of its attempts.
pub fn explain(error: &object_store::Error) -> anyhow::Error {
    let cause = root_cause(error).to_string().replace("Server returned non-2xx status code:", "the server answered");
    let advice = ADVICE.iter().find(|(sign, _)| cause.contains(sign)).map(|&(_, advice)| advice);
    anyhow!(iter::once(cause.trim_end_matches([':', ' '])).chain(advice).join("; "))
}
