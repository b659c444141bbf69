//! A SeaweedFS server on loopback, as a real S3-compatible store. It needs no other module of the tests.
//!
//! A server takes no writes in its first 15 seconds, so the tests of one process share it, each with its own prefix.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::net::{TcpListener, TcpStream};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::OnceLock;
use std::time::{Duration, Instant};
use std::{env, thread};

// As in seaweed.sh.
pub const BUCKET: &str = "traces";
/// Anyone can read the bucket, and write under this prefix.
pub const OPEN_PREFIX: &str = "open";
pub const REGION: &str = "us-east-1";
pub const KEY_ID: &str = "dummy-key-id";
pub const SECRET: &str = "dummy-secret-key";

pub struct Seaweed {
    _guard: Child,
    port: u16,
    log: File,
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
        let listeners = [(); 8].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let ports = listeners.map(|listener| listener.local_addr().unwrap().port());
        let log = tempfile::tempfile().unwrap();
        let guard = Command::new("sh")
            .args(["-c", include_str!("seaweed.sh"), "seaweed.sh"])
            .args(ports.map(|port| port.to_string()))
            // Ctrl-C must not end it before it has cleared up.
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(log.try_clone().unwrap())
            .spawn()
            .unwrap();
        let server = Self { _guard: guard, port: ports[0], log };
        // The filer takes requests without a signature, and a folder under /buckets is a bucket.
        server.await_success(ports[1], &format!("PUT /buckets/{BUCKET}/ready"), &" ".repeat(1 << 20));
        server.await_success(ports[0], &format!("GET /{BUCKET}/ready"), "");
        server
    }

    fn await_success(&self, port: u16, request: &str, body: &str) {
        let ask = || {
            let (mut stream, mut reply) = (TcpStream::connect(("127.0.0.1", port))?, [0; 10]);
            stream.set_read_timeout(Some(Duration::from_secs(30)))?;
            write!(stream, "{request} HTTP/1.0\r\nHost: 127.0.0.1\r\nContent-Length: {}\r\n\r\n{body}", body.len())?;
            stream.read_exact(&mut reply).map(|()| reply)
        };
        let start = Instant::now();
        while !ask().is_ok_and(|reply| reply == *b"HTTP/1.0 2") {
            let log = || (&self.log).rewind().and_then(|()| std::io::read_to_string(&self.log)).unwrap();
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
