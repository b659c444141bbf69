//! A network and a server that fail.

use std::collections::HashSet;
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::thread;

use super::*;
use crate::support::eventually;

/// Makes the first of each distinct request go wrong.
fn first_time(action: impl Fn(&Request) -> Action + Send + Sync) -> impl Fn(&Request) -> Action + Send + Sync {
    let seen = Mutex::new(HashSet::new());
    move |request| {
        let is_new = seen.lock().unwrap().insert((request.method.clone(), request.target.clone()));
        if is_new { action(request) } else { Action::Pass }
    }
}

#[test]
fn a_writer_whose_replies_are_lost_knows_that_it_won() {
    let Some(machine) = Machine::new("lost-replies") else { return };
    let (lossy, _) = machine.behind(first_time(|_| Action::LoseReply));
    assert!(!lossy.ingest("a").arg("--label=run=1").succeeds().stderr.contains("already"));
    lossy.ingest("ab").succeeds();
    assert_eq!(machine.contents(), "2 run=1");
}

#[test]
fn requests_that_are_turned_away_are_repeated() {
    let Some(machine) = Machine::new("busy") else { return };
    let (busy, _) = machine.behind(first_time(|request| match request.is("PUT", "/_log/") {
        true => Action::Answer(409, "<Error><Code>ConditionalRequestConflict</Code></Error>".into()),
        false => Action::Answer(503, "<Error><Code>SlowDown</Code></Error>".into()),
    }));
    busy.ingest("a").succeeds();
    assert_eq!(busy.column("select count(trace_id) from traces"), "1");
    assert_eq!(machine.contents(), "1");
}

#[test]
fn the_server_can_go_away_at_any_step() {
    // The request at which it goes, whether it acts on that one, and whether files are left without a capture.
    let steps =
        [("/waves/", true, true), ("/_log/", false, true), ("/_log/", true, false), ("/_commits/", true, false)];
    for (number, (part, acts, leaves_orphans)) in steps.into_iter().enumerate() {
        let Some(machine) = Machine::new(&format!("gone-{number}")) else { return };
        machine.ingest("c").succeeds();
        let is_gone = AtomicBool::new(false);
        let (cut_off, _) = machine.behind(move |request| {
            let was_gone = is_gone.fetch_or(request.is("PUT", part), Ordering::SeqCst);
            match request.is("PUT", part) {
                _ if was_gone => Action::HangUp,
                true if acts => Action::LoseReply,
                true => Action::HangUp,
                false => Action::Pass,
            }
        });
        let error = cut_off.ingest("ab").env("AWS_MAX_ATTEMPTS", "2").exits_with(1).stderr;
        assert_says(&error, "no reply from 127.0.0.1:");

        machine.run("verify DS").succeeds();
        machine.ingest("ab").succeeds();
        assert_eq!(machine.run("verify DS").succeeds().stderr.contains("to no capture"), leaves_orphans, "{part}");
        assert_says(&machine.run("prune DS --orphans --yes").succeeds().stderr, "no orphans older than 24h");
        machine.run("prune DS --orphans --older-than 0h --yes").succeeds();
        assert_eq!(machine.contents(), "1 2");
    }
}

#[test]
fn many_captures_do_not_each_wait_for_a_dead_server() {
    let Some(machine) = Machine::new("dead") else { return };
    (1..=6).for_each(|run| drop(add_run(&machine.scratch, run)));
    let (cut_off, proxy) = machine.behind(|it| if it.is("GET", "_log") { Action::HangUp } else { Action::Pass });
    cut_off.run("ingest in -o DS").env("AWS_MAX_ATTEMPTS", "1").exits_with(1);
    assert!(proxy.requests().iter().filter(|request| request.is("GET", "_log")).count() < 6);
}

#[test]
fn a_server_that_hangs_gives_an_error_and_ctrl_c_ends_the_wait() {
    let Some(machine) = Machine::new("hangs") else { return };
    machine.ingest("a").succeeds();
    let waiting = Arc::new(AtomicUsize::new(0));
    let counter = waiting.clone();
    let (stuck, _) = machine.behind(move |request| {
        if request.target.contains("/waves/") {
            counter.fetch_add(1, Ordering::SeqCst);
            loop {
                thread::park();
            }
        }
        Action::Pass
    });
    let query = || stuck.run("sql DS").arg("select * from waves");
    for mut command in [stuck.ingest("b"), query(), stuck.run("verify DS")] {
        waiting.store(0, Ordering::SeqCst);
        let mut child = command.0.env("AWS_TIMEOUT", "1h").stderr(Stdio::null()).spawn().unwrap();
        eventually(|| waiting.load(Ordering::SeqCst), |&count| count > 0);
        Command::new("kill").args(["-INT", &child.id().to_string()]).status().unwrap();
        assert_eq!(eventually(|| child.try_wait().unwrap(), Option::is_some).unwrap().code(), Some(130));
    }
    assert_says(&query().env("AWS_TIMEOUT", "2s").env("AWS_MAX_ATTEMPTS", "1").exits_with(1).stderr, "timed out");
    assert_eq!(machine.column("select count(*) from captures"), "1");
}

#[test]
fn a_store_that_ignores_conditional_writes_is_read_but_not_written() {
    let Some(machine) = Machine::new(&format!("{}/ds", seaweed::OPEN_PREFIX)) else { return };
    let is_conditional = |request: &Request| request.headers.contains("if-none-match");
    let (careless, _) = machine.behind(move |it| if is_conditional(it) { Action::Unconditional } else { Action::Pass });
    assert_says(&careless.ingest("a").exits_with(1).stderr, "ignores conditional writes");
    assert_eq!(machine.names(), ["_wavelake.lock"]);

    machine.ingest("a").succeeds();
    let before = machine.names();
    for words in ["ingest a -o DS --label a=b", "label DS a=b --all", "prune DS --all --yes", "reindex DS"] {
        assert_says(&careless.run(words).exits_with(1).stderr, "ignores conditional writes");
    }
    assert_eq!((careless.contents(), machine.names()), ("1".to_owned(), before));
}
