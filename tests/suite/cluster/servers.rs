//! A stock scheduler and its executors, as processes on loopback.

use std::fs::{self, File};
use std::net::TcpListener;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::Value;
use tempfile::TempDir;

use crate::support::{Wavelake, eventually, seaweed};

/// Runs a program until its own input ends, which it does however the test's process ends.
const GUARD: &str = r#""$@" </dev/null & read -r _; kill -9 $!; wait"#;

pub struct Server {
    guard: Child,
    folder: TempDir,
}

impl Server {
    /// It always has an endpoint and keys, without which Ballista would ask for instance metadata.
    fn start(program: &str, options: &str, endpoint: &str) -> Self {
        let program = Path::new(env!("CARGO_BIN_EXE_wavelake")).with_file_name(program);
        assert!(program.exists(), "tests/cluster.sh builds {}", program.display());
        let folder = tempfile::tempdir().unwrap();
        let log = File::create(folder.path().join("log")).unwrap();
        let mut command = Command::new("sh");
        command.args(["-c", GUARD, "sh"]).arg(program).args(options.split_whitespace());
        command.args(["--bind-host=127.0.0.1", "--external-host=127.0.0.1"]);
        // Code that is not optimised needs far more stack.
        command.current_dir(&folder).env("TMPDIR", folder.path()).env("RUST_MIN_STACK", "67108864");
        seaweed::configure(command.env_remove("RUST_LOG"), endpoint);
        let guard = command.stdin(Stdio::piped()).stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
        Self { guard, folder }
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.folder.path().join("log")).unwrap()).into_owned()
    }

    /// How many tasks an executor has finished, and how many it is running.
    pub fn tasks(&self) -> (usize, usize) {
        let log = self.log();
        let finished = log.matches("Finished task").count();
        (finished, log.matches("Execute task").count() + log.matches("Received task:").count() - finished)
    }

    /// With SIGKILL, so it tells nobody.
    pub fn kill(&mut self) {
        // This closes the input first.
        let _ = self.guard.wait();
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}

pub struct Cluster {
    pub scheduler: Server,
    pub executors: Vec<Server>,
    port: u16,
    endpoint: String,
}

/// From below the range that outgoing connections use, one of which could take a port before its server does.
fn free_ports<const N: usize>() -> [u16; N] {
    static TRIED: AtomicU32 = AtomicU32::new(0);
    let next = || 10_000 + ((std::process::id() % 200 * 100 + TRIED.fetch_add(1, Ordering::Relaxed)) % 20_000) as u16;
    [(); N].map(|()| std::iter::repeat_with(next).find(|&port| TcpListener::bind(("127.0.0.1", port)).is_ok()).unwrap())
}

impl Cluster {
    /// Two executors, for datasets in folders.
    pub fn start() -> Self {
        Self::without_executors("", None).with_executors("")
    }

    /// As the manual advises: a scheduler that pushes tasks can hang after it loses an executor.
    pub fn pulling() -> Self {
        Self::without_executors("-s pull-staged", None).with_executors("-s pull-staged")
    }

    /// Without an `endpoint`, S3 is at the scheduler's own port, which serves none.
    pub fn without_executors(options: &str, endpoint: Option<String>) -> Self {
        let [port] = free_ports();
        let endpoint = endpoint.unwrap_or_else(|| format!("http://127.0.0.1:{port}"));
        let timing = "--executor-timeout-seconds=10 --expire-dead-executor-interval-seconds=1";
        let scheduler = Server::start("ballista-scheduler", &format!("-p {port} {timing} {options}"), &endpoint);
        let cluster = Self { scheduler, executors: Vec::new(), port, endpoint };
        eventually(|| cluster.get("healthz").map_err(|_| cluster.scheduler.log()), Result::is_ok).unwrap();
        cluster
    }

    pub fn with_executors(mut self, options: &str) -> Self {
        for count in 1..=2 {
            let [flight, grpc, health] = free_ports();
            let options = format!(
                "--scheduler-host=127.0.0.1 --scheduler-port={} -p {flight} --bind-grpc-port={grpc} \
                 --bind-health-port={health} --vcores=2 --executor-heartbeat-interval-seconds=1 {options}",
                self.port
            );
            let executor = Server::start("ballista-executor", &options, &self.endpoint);
            let ready = format!("ready: {count} ");
            eventually(|| (self.get("readyz").unwrap(), executor.log()), |(said, _)| said.starts_with(&ready));
            self.executors.push(executor);
        }
        self
    }

    pub fn get(&self, path: &str) -> reqwest::Result<String> {
        let request = async {
            let client = reqwest::Client::builder().no_proxy().tls_built_in_root_certs(false).build()?;
            client.get(format!("http://127.0.0.1:{}/{path}", self.port)).send().await?.text().await
        };
        tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(request)
    }

    pub fn jobs(&self) -> Vec<Value> {
        serde_json::from_str(&self.get("api/jobs").unwrap()).unwrap()
    }

    /// The same command, on this cluster.
    pub fn on(&self, command: Wavelake) -> Wavelake {
        command.arg(format!("--cluster=df://127.0.0.1:{}", self.port))
    }
}
