//! Executors, schedulers and files that go away, and users who change their minds.

use std::fs::{self, File};
use std::process::Child;
use std::thread;
use std::time::{Duration, Instant};

use itertools::Itertools;

use super::servers::Cluster;
use crate::support::{Scratch, eventually, process};

/// A row for each instruction. The first stage shuffles them, and the second takes its time.
const SLOW: &str = "
    select wave_id, seq, md5(repeat(cast(1000 + n as varchar), 200)) as digest
    from (select *, row_number() over (partition by capture_id, wave_id order by seq) as n from instructions)";

/// It would take days.
const ENDLESS: &str = "select sum(a.time ^ b.time ^ c.time ^ d.time) from instructions a, instructions b, \
                       instructions c, instructions d";

fn ingested() -> Scratch {
    let scratch = Scratch::with_example();
    scratch.ingest().succeeds();
    scratch
}

fn start(scratch: &Scratch, cluster: &Cluster, sql: &str) -> Child {
    let mut command = cluster.on(scratch.run(&["sql", "ds", sql, "--format=csv"])).0;
    let file = |name| File::create(scratch.path(name)).unwrap();
    command.stdout(file("out")).stderr(file("err")).spawn().unwrap()
}

/// The exit status, and what was said.
fn end(scratch: &Scratch, mut child: Child) -> (Option<i32>, String) {
    // A busy machine can take minutes over a job that is run twice.
    let start = Instant::now();
    while child.try_wait().unwrap().is_none() {
        if start.elapsed() > Duration::from_secs(600) {
            child.kill().unwrap();
        }
        thread::sleep(Duration::from_millis(20));
    }
    (child.wait().unwrap().code(), String::from_utf8(scratch.read("err")).unwrap())
}

/// Returns once it runs.
fn start_endless(scratch: &Scratch, cluster: &Cluster) -> Child {
    let child = start(scratch, cluster, ENDLESS);
    eventually(|| running_tasks(cluster), |&running| running > 0);
    child
}

fn running_tasks(cluster: &Cluster) -> usize {
    cluster.executors.iter().map(|executor| executor.tasks().1).sum()
}

#[test]
fn an_executor_killed_mid_query_loses_and_doubles_no_row() {
    let (scratch, mut cluster) = (ingested(), Cluster::pulling());
    let child = start(&scratch, &cluster, &format!("set datafusion.execution.target_partitions = 12; {SLOW}"));
    eventually(|| cluster.jobs(), |jobs| jobs.iter().any(|job| job["completed_stages"] == 1));
    // The victim holds output of the first stage, and is in the middle of the second.
    let is_busy = |&(finished, running): &(usize, usize)| finished > 0 && running > 0;
    let tasks =
        eventually(|| cluster.executors.iter().map(|it| it.tasks()).collect_vec(), |all| all.iter().any(is_busy));
    let victim = &mut cluster.executors[tasks.iter().position(is_busy).unwrap()];
    victim.kill();
    assert!(is_busy(&victim.tasks()), "it died between tasks");
    assert_eq!(scratch.read("out"), b"");

    assert_eq!(end(&scratch, child), (Some(0), String::new()));
    let found = String::from_utf8(scratch.read("out")).unwrap();
    let expected = scratch.rows(SLOW);
    assert_eq!(expected.len() as i64, scratch.number("select count(*) from instructions"));
    assert!(found.lines().skip(1).sorted().eq(expected.iter().sorted()));
    assert!(cluster.jobs().len() > 1, "only a job that lost nothing is sure to double nothing");
    assert_eq!(cluster.get("readyz").unwrap(), "ready: 1 executors registered\n");
}

#[test]
fn a_scheduler_that_cannot_say_how_a_job_went_gives_no_rows() {
    let (scratch, cluster) = (ingested(), Cluster::without_executors("--disable-rest-api", None).with_executors(""));
    let outcome = cluster.on(scratch.run(&["sql", "ds", "select wave_id from waves"])).exits_with(1);
    assert!(outcome.stdout.is_empty() && outcome.stderr.contains("turn on its REST API"), "{}", outcome.stderr);
}

#[test]
fn ctrl_c_cancels_the_job() {
    let (scratch, cluster) = (ingested(), Cluster::start());
    let child = start_endless(&scratch, &cluster);
    process::send(&child, "INT");
    assert_eq!(end(&scratch, child), (Some(130), String::new()));
    let [job] = &cluster.jobs()[..] else { panic!() };
    assert!(job["job_status"].as_str().unwrap().contains("Cancelled"), "{job}");
    eventually(|| running_tasks(&cluster), |&running| running == 0);
}

#[test]
fn losing_all_executors_or_the_scheduler_is_an_error() {
    let scratch = ingested();
    let fails_with = |child, wanted: &str| {
        let (status, said) = end(&scratch, child);
        assert!(status == Some(1) && said.contains(wanted), "{status:?} {said}");
    };
    let mut cluster = Cluster::start();
    let child = start_endless(&scratch, &cluster);
    cluster.executors.clear();
    fails_with(child, "lacks executors");
    fails_with(start(&scratch, &cluster, "select 1"), "lacks executors");

    let mut cluster = Cluster::start();
    let child = start_endless(&scratch, &cluster);
    cluster.scheduler.kill();
    fails_with(child, "cannot reach the scheduler at 127.0.0.1:");
    fails_with(start(&scratch, &cluster, "select 1"), "cannot reach the scheduler at 127.0.0.1:");
}

#[test]
fn what_a_cluster_cannot_do_is_named() {
    let scratch = ingested();
    let cluster = Cluster::without_executors("--grpc-server-max-decoding-message-size=100000", None).with_executors("");
    let fails_with = |arguments: &[&str], status, wanted: &str| {
        let said = cluster.on(scratch.run(arguments)).exits_with(status).stderr;
        assert!(said.contains(wanted), "{said}");
    };
    fails_with(&["hotspots", "in"], 1, "`wavelake ingest in -o DATASET`");
    fails_with(&["hotspots", "ds", "--memory-limit=1G"], 2, "cannot be used with");
    fails_with(&["sql", "ds", "select 1 / (seq - 3) from instructions"], 1, "on the cluster: DivideByZero");
    fails_with(&["sql", "ds", "select name, (select cu from waves) from captures"], 1, "more than one row");
    fails_with(&["sql", "ds", "select repeat('x', 200000)"], 1, "raise the --grpc-*-message-size options");
    for url in ["https://127.0.0.1:1", "127.0.0.1:port", "df://", "127.0.0.1:1/path", "me:secret@127.0.0.1:1"] {
        scratch.run(&["hotspots", "ds", "--cluster", url]).exits_with(2);
    }

    let files = fs::read_dir(scratch.path("ds/waves")).unwrap().map(Result::unwrap);
    let largest = files.max_by_key(|file| file.metadata().unwrap().len()).unwrap();
    fs::remove_file(largest.path()).unwrap();
    fails_with(&["sql", "ds", "select sum(cu) from waves"], 1, largest.file_name().to_str().unwrap());
}
