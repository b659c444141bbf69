//! Where a store is and who asks it, from the `AWS_*` variables.

use std::collections::BTreeMap;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey as Key, S3ConditionalPut};
use object_store::{BackoffConfig, Certificate, ClientOptions, RetryConfig};
use url::Url;

/// Off a cloud machine, asking for instance credentials only waits. On one, it takes a role that nobody chose.
const INSTANCE_OPT_IN: &str = "WAVELAKE_INSTANCE_CREDENTIALS";

/// With any of these sets, `object_store` does not fall back to the instance metadata service.
const CREDENTIALS: [&[Key]; 4] = [
    &[Key::AccessKeyId, Key::SecretAccessKey],
    &[Key::WebIdentityTokenFile, Key::RoleArn],
    &[Key::ContainerCredentialsRelativeUri],
    &[Key::ContainerCredentialsFullUri, Key::ContainerAuthorizationTokenFile],
];

const ATTEMPTS: usize = 10;
const BACKOFF: BackoffConfig =
    BackoffConfig { init_backoff: Duration::from_millis(200), max_backoff: Duration::from_secs(5), base: 3.0 };
/// No attempt starts later than this. It leaves room for a second after one that took the client's 30 seconds.
const LAST_ATTEMPT: Duration = Duration::from_secs(45);

/// The settings that are no secret.
#[derive(Clone, Debug)]
pub struct Access {
    /// Amazon's if there is none.
    pub endpoint: Option<String>,
    pub region: String,
    pub is_unsigned: bool,
    /// Whether the user has opted in to asking the instance metadata service.
    pub may_ask_instance: bool,
}

pub(super) fn from_environment() -> Result<(AmazonS3Builder, Access)> {
    let variables = Variables::read();
    let (mut builder, mut client) = (AmazonS3Builder::new(), ClientOptions::new());
    for (name, value) in variables.0.iter().filter(|(name, _)| name.starts_with("AWS_")) {
        match name.to_ascii_lowercase().parse() {
            Ok(Key::Client(key)) => client = client.with_config(key, value),
            Ok(key) => {
                // The client would panic on putting it in a header.
                ensure!(!value.contains(char::is_control), "{name} holds a line break or another control character");
                builder = builder.with_config(key, value);
            }
            Err(_) => {}
        }
    }
    let endpoint = builder.get_config_value(&Key::S3Endpoint).or(builder.get_config_value(&Key::Endpoint));
    if let Some(endpoint) = &endpoint {
        ensure!(is_plain_url(endpoint), "AWS_ENDPOINT_URL must look like https://HOST or http://HOST:PORT");
        client = client.with_allow_http(endpoint.starts_with("http://"));
    }
    if let Some(file) = variables.get("AWS_CA_BUNDLE") {
        let certificates = || anyhow::Ok(Certificate::from_pem_bundle(&fs::read(file)?)?);
        let certificates = certificates().with_context(|| format!("cannot read AWS_CA_BUNDLE, {file}"))?;
        client = certificates.into_iter().fold(client, ClientOptions::with_root_certificate);
    }
    let region = builder.get_config_value(&Key::Region).unwrap_or_else(|| "us-east-1".to_owned());
    ensure!(is_plain_name(&region), "AWS_REGION must look like eu-west-1");
    let attempts = variables.get("AWS_MAX_ATTEMPTS").map_or(Some(ATTEMPTS), |text| text.parse().ok());
    let attempts = attempts.filter(|&count| count > 0).context("AWS_MAX_ATTEMPTS must be 1 or more")?;
    let is_unsigned = variables.is_on("AWS_SKIP_SIGNATURE");

    let builder = builder
        .with_client_options(client)
        .with_retry(RetryConfig { backoff: BACKOFF, max_retries: attempts - 1, retry_timeout: LAST_ATTEMPT })
        .with_conditional_put(S3ConditionalPut::ETagMatch)
        .with_skip_signature(is_unsigned);
    let builder = if is_unsigned {
        // These are never sent, and leave no way to the metadata service.
        builder.with_access_key_id("").with_secret_access_key("")
    } else {
        with_credentials(builder, &variables)?
    };
    Ok((builder, Access { endpoint, region, is_unsigned, may_ask_instance: variables.is_on(INSTANCE_OPT_IN) }))
}

fn with_credentials(builder: AmazonS3Builder, variables: &Variables) -> Result<AmazonS3Builder> {
    let has = |key: &Key| builder.get_config_value(key).is_some();
    ensure!(
        has(&Key::AccessKeyId) == has(&Key::SecretAccessKey),
        "only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set"
    );
    if CREDENTIALS.iter().any(|keys| keys.iter().all(has)) {
        return Ok(builder);
    }
    if !variables.is_on(INSTANCE_OPT_IN) {
        bail!(
            "there are no credentials. Do one of these:\n  \
             with keys:             set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY\n  \
             with a profile or SSO: eval \"$(aws configure export-credentials --format env)\"\n  \
             with an EC2 role:      set {INSTANCE_OPT_IN}=true\n  \
             for a public bucket:   set AWS_SKIP_SIGNATURE=true"
        );
    }
    ensure!(!variables.is_on("AWS_EC2_METADATA_DISABLED"), "AWS_EC2_METADATA_DISABLED forbids {INSTANCE_OPT_IN}");
    let Some(endpoint) = variables.get("AWS_EC2_METADATA_SERVICE_ENDPOINT") else { return Ok(builder) };
    ensure!(is_plain_url(endpoint), "AWS_EC2_METADATA_SERVICE_ENDPOINT must look like http://HOST");
    Ok(builder.with_metadata_endpoint(endpoint.trim_end_matches('/')))
}

/// An empty variable counts as unset, since that is what CI systems make of a secret that they lack.
struct Variables(BTreeMap<String, String>);

impl Variables {
    fn read() -> Self {
        let texts = env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        Self(
            texts.map(|(name, value)| (name, value.trim().to_owned())).filter(|(_, value)| !value.is_empty()).collect(),
        )
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    fn is_on(&self, name: &str) -> bool {
        self.get(name).is_some_and(|value| ["true", "1", "yes", "on"].contains(&value.to_lowercase().as_str()))
    }
}

/// Messages name the endpoint, so it must not hold a password.
fn is_plain_url(text: &str) -> bool {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-._~:/[]".contains(letter);
    let rest = text.strip_prefix("http://").or(text.strip_prefix("https://"));
    rest.is_some_and(|rest| !rest.starts_with('/') && rest.chars().all(is_plain)) && Url::parse(text).is_ok()
}

/// Whether it can stand in a URL as it is.
pub(super) fn is_plain_name(name: &str) -> bool {
    let is_plain = |part: &str| part.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter));
    name.split('.').all(|part| !part.is_empty() && is_plain(part))
}
