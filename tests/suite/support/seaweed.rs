//! A SeaweedFS server on loopback, as a real S3-compatible store. It needs no other module of the tests.
//!
//! A server takes no writes in its first 15 seconds, so the tests of one process share it, each with its own prefix.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::{Duration, Instant};
use std::{env, thread};

pub const BUCKET: &str = "traces";
/// Anyone can read the bucket, and write under this prefix.
pub const OPEN_PREFIX: &str = "open";
pub const REGION: &str = "us-east-1";
pub const KEY_ID: &str = "dummy-key-id";
pub const SECRET: &str = "dummy-secret-key";

/// Runs the server until its own input ends, which it does however the tests' process ends.
const GUARD: &str = r#"weed "$@" </dev/null & read -r _; kill -9 $!; wait; rm -rf "$HOME" $SOCKETS"#;

const PORT_OPTIONS: [&str; 8] = [
    "s3.port",
    "s3.port.grpc",
    "filer.port",
    "filer.port.grpc",
    "master.port",
    "master.port.grpc",
    "volume.port",
    "volume.port.grpc",
];

pub struct Seaweed {
    _guard: Child,
    port: u16,
    folder: PathBuf,
}

impl Seaweed {
    /// Without `weed` on the path a test skips, except in CI.
    pub fn start() -> Option<&'static Self> {
        static SERVER: OnceLock<Seaweed> = OnceLock::new();
        if !env::split_paths(&env::var_os("PATH").unwrap_or_default()).any(|folder| folder.join("weed").is_file()) {
            assert!(env::var_os("CI").is_none(), "CI needs weed (SeaweedFS)");
            let test = thread::current().name().unwrap_or_default().to_owned();
            std::io::stderr().write_all(format!("SKIPPED {test}: needs weed (SeaweedFS)\n").as_bytes()).unwrap();
            return None;
        }
        Some(SERVER.get_or_init(Self::launch))
    }

    fn launch() -> Self {
        let folder = tempfile::tempdir().unwrap().keep();
        let identities = format!(
            r#"{{"identities": [
                {{"name": "tests", "credentials": [{{"accessKey": "{KEY_ID}", "secretKey": "{SECRET}"}}], "actions": ["Admin"]}},
                {{"name": "anonymous", "actions": ["Read", "List", "Write:{BUCKET}/{OPEN_PREFIX}/*"]}}
            ]}}"#
        );
        fs::write(folder.join("s3.json"), identities).unwrap();
        let log = File::create(folder.join("log")).unwrap();
        let ports = PORT_OPTIONS.map(|_| TcpListener::bind("127.0.0.1:0").unwrap());
        let ports = ports.map(|listener| listener.local_addr().unwrap().port());
        let guard = Command::new("sh")
            .args(["-c", GUARD, "sh", "-logtostderr", "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"])
            .args(["-master.telemetry=false", "-master.peers=none", "-master.volumeSizeLimitMB=1024", "-volume.max=64"])
            .args(["-volume.minFreeSpace=0", "-filer", "-filer.localSocket=filer.sock", "-s3", "-s3.config=s3.json"])
            .args(["-s3.ip.bind=127.0.0.1", "-s3.localSocket=s3.sock", "-s3.port.iceberg=0", "-s3.iam=false"])
            .args(PORT_OPTIONS.iter().zip(ports).map(|(option, port)| format!("-{option}={port}")))
            .current_dir(&folder)
            .env_clear()
            .envs([("PATH", env::var_os("PATH").unwrap()), ("HOME", folder.clone().into())])
            .env("SOCKETS", ports.map(|port| format!("/tmp/seaweedfs-*-grpc-{port}.sock")).join(" "))
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(log.try_clone().unwrap())
            .stderr(log)
            .spawn()
            .unwrap();
        let server = Self { _guard: guard, port: ports[0], folder };
        // The filer takes requests without a signature, and a folder under /buckets is a bucket.
        server.await_success(ports[2], &format!("PUT /buckets/{BUCKET}/ready"), &" ".repeat(1 << 20));
        server.await_success(ports[0], &format!("GET /{BUCKET}/ready"), "");
        server
    }

    fn await_success(&self, port: u16, request: &str, body: &str) {
        let ask = || {
            let (mut stream, mut reply) = (TcpStream::connect(("127.0.0.1", port))?, String::new());
            stream.set_read_timeout(Some(Duration::from_secs(30)))?;
            write!(stream, "{request} HTTP/1.0\r\nHost: 127.0.0.1\r\nContent-Length: {}\r\n\r\n{body}", body.len())?;
            stream.read_to_string(&mut reply).map(|_| reply)
        };
        let start = Instant::now();
        while !ask().is_ok_and(|reply| reply.starts_with("HTTP/1.0 2")) {
            let log = || fs::read_to_string(self.folder.join("log")).unwrap();
            assert!(start.elapsed() < Duration::from_secs(120), "SeaweedFS does not answer {request}:\n{}", log());
            thread::sleep(Duration::from_millis(50));
        }
    }

    pub fn endpoint(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    pub fn url(&self, dataset: &str) -> String {
        format!("s3://{BUCKET}/{dataset}")
    }

    pub fn configure(&self, command: &mut Command) {
        configure(command, &self.endpoint());
    }
}

/// Gives a command this endpoint and the dummy keys, and none of the user's own settings.
pub fn configure(command: &mut Command, endpoint: &str) {
    for (name, _) in env::vars_os() {
        let upper = name.to_string_lossy().to_uppercase();
        if upper.starts_with("AWS_") || upper.ends_with("_PROXY") || upper == "WAVELAKE_INSTANCE_CREDENTIALS" {
            command.env_remove(name);
        }
    }
    command.envs([
        ("AWS_ENDPOINT_URL", endpoint),
        ("AWS_REGION", REGION),
        ("AWS_ACCESS_KEY_ID", KEY_ID),
        ("AWS_SECRET_ACCESS_KEY", SECRET),
    ]);
}
