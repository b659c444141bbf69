//! URLs, credentials and secrets. Every endpoint that could be asked is a mock on loopback.

use super::*;

const TOKEN: &str = "dummy-session-token";

/// Its metadata endpoint is the mock.
fn without_keys(machine: &Machine, metadata: &Proxy) -> Wavelake {
    let mut command = machine.run("captures DS").env("AWS_ACCESS_KEY_ID", "");
    command.0.env_remove("AWS_SECRET_ACCESS_KEY");
    command.env("AWS_METADATA_ENDPOINT", &metadata.endpoint)
}

/// Answers as the instance metadata service does, and as a container's does.
fn credential_service(machine: &Machine) -> Proxy {
    Proxy::to(&machine.endpoint, |request| {
        let (id, secret) = (seaweed::KEY_ID, seaweed::SECRET);
        let keys = format!(
            r#"{{"AccessKeyId": "{id}", "SecretAccessKey": "{secret}", "Token": "{TOKEN}",
                "Expiration": "2999-01-01T00:00:00Z"}}"#
        );
        Action::Answer(200, if request.target.ends_with("/role") { keys } else { "role".into() })
    })
}

#[test]
fn the_metadata_service_is_asked_only_after_opting_in() {
    let Some(machine) = Machine::new("credentials") else { return };
    let metadata = credential_service(&machine);
    let (watched, store) = machine.behind(|_| Action::Answer(404, String::new()));
    let command = || without_keys(&watched, &metadata);
    for partial in ["AWS_PROFILE", "AWS_ROLE_ARN", "AWS_SESSION_TOKEN", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"] {
        let error = command().env(partial, "dummy").exits_with(1).stderr;
        assert_says(&error, "there are no credentials");
        assert_says(&error, "aws configure export-credentials");
    }
    assert_says(&command().env("AWS_ACCESS_KEY_ID", "id").exits_with(1).stderr, "only one of");
    let opted_in = || command().env("WAVELAKE_INSTANCE_CREDENTIALS", "true");
    assert_says(&opted_in().env("AWS_EC2_METADATA_DISABLED", "true").exits_with(1).stderr, "forbids");
    assert_eq!((metadata.requests().len(), store.requests().len()), (0, 0));

    let standard = credential_service(&machine);
    machine.scratch.write("token", "dummy");
    for (command, service) in [
        (opted_in(), &metadata),
        (opted_in().env("AWS_EC2_METADATA_SERVICE_ENDPOINT", &standard.endpoint), &standard),
        (
            command()
                .env("AWS_CONTAINER_CREDENTIALS_FULL_URI", format!("{}/role", standard.endpoint))
                .env("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", "token"),
            &standard,
        ),
    ] {
        assert_says(&command.exits_with(1).stderr, "is not a dataset");
        assert!(!service.requests().is_empty() && metadata.requests().is_empty());
        let headers = store.requests().remove(0).headers;
        assert!(headers.contains(seaweed::KEY_ID) && headers.contains(TOKEN), "{headers}");
    }
}

#[test]
fn a_public_bucket_is_read_without_signing() {
    let Some(machine) = Machine::new("public") else { return };
    machine.ingest("a").succeeds();
    let (metadata, (watched, store)) = (credential_service(&machine), machine.behind(|_| Action::Pass));
    assert_says(&without_keys(&watched, &metadata).env("AWS_SKIP_SIGNATURE", "true").succeeds().stdout, "gfx942");
    assert!(metadata.requests().is_empty() && store.requests().iter().all(|it| !it.headers.contains("authorization")));
    assert_says(&machine.ingest("b").env("AWS_SKIP_SIGNATURE", "true").exits_with(1).stderr, "AccessDenied");
}

#[test]
fn mistakes_are_named_and_secrets_are_not() {
    let Some(machine) = Machine::new("secrets") else { return };
    machine.ingest("a").succeeds();
    // Amazon's replies do quote the request.
    let (quoting, _) = machine.behind(|request| match request.target.contains("/waves/") {
        true => Action::Answer(400, format!("<Error><Code>ExpiredToken</Code><Token-0>{TOKEN}</Token-0></Error>")),
        false => Action::Pass,
    });
    let with = |name, value: &str| machine.run("captures DS").env(name, value);
    let with_password = machine.endpoint.replace("//", &format!("//user:{TOKEN}@"));
    for (command, cause) in [
        (quoting.run("sql DS").arg("select * from waves"), "ExpiredToken; get new credentials"),
        (quoting.ingest("b"), "ExpiredToken; get new credentials"),
        (with("AWS_SECRET_ACCESS_KEY", TOKEN), "check AWS_SECRET_ACCESS_KEY"),
        (with("AWS_SESSION_TOKEN", &format!("{TOKEN}\nmore")), "AWS_SESSION_TOKEN holds a line break"),
        (with("AWS_ENDPOINT_URL", &with_password), "AWS_ENDPOINT_URL must look like"),
        (with("AWS_ENDPOINT_URL", machine.endpoint.trim_start_matches("http://")), "AWS_ENDPOINT_URL must look like"),
        (with("AWS_REGION", "us east"), "AWS_REGION must look like"),
        (with("AWS_MAX_ATTEMPTS", "0"), "AWS_MAX_ATTEMPTS must be"),
        (machine.run(&format!("hotspots s3://key:{TOKEN}@traces/ds")), "expected s3://BUCKET/PREFIX"),
        (machine.run("hotspots s3://traces/a/../b"), "the prefix is not valid"),
    ] {
        let error = command.exits_with(1).stderr;
        assert_says(&error, cause);
        assert!(!error.contains(TOKEN) && !error.contains(seaweed::SECRET), "{error}");
    }
}

#[test]
fn another_kind_of_url_is_refused_and_makes_no_folder() {
    let scratch = runs(1);
    for words in ["ingest in -o gs://bucket/ds", "hotspots gs://bucket/ds", "verify gs://bucket/ds"] {
        assert_says(&command(&scratch, words).exits_with(1).stderr, "gs:// is not supported");
    }
    assert_says(&command(&scratch, "ingest gs://bucket/in -o ds").exits_with(1).stderr, "must be local");
    assert_eq!(entries(scratch.path("")), [scratch.path("in")]);
}
