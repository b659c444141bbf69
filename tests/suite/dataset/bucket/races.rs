//! Two machines at once. A proxy holds one at a chosen request while the other goes ahead.

use std::thread;

use super::*;

const CLAIM: &str = "/_log/";

#[test]
fn machines_create_a_dataset_and_ingest_one_capture_at_once() {
    let Some(machine) = Machine::new("at-once") else { return };
    let commands = (1..=3).map(|number| machine.ingest("ab").arg(format!("--label=m{number}=yes"))).collect_vec();
    thread::scope(|scope| commands.into_iter().for_each(|command| drop(scope.spawn(|| command.succeeds()))));
    assert_eq!(machine.contents(), "2 m1=yes m2=yes m3=yes");
}

#[test]
fn the_later_of_two_commits_is_judged_again() {
    let cases = [
        ("ab", 0, "2 first=1 second=2"),
        ("a", 0, "2 first=1 second=2"),
        ("abc", 0, "3 first=1 second=2"),
        ("bc", 1, "2 first=1"),
        ("cd", 0, "2 2 first=1 second=2"),
    ];
    for (letters, status, contents) in cases {
        let Some(machine) = Machine::new(&format!("later-{letters}")) else { return };
        let slow = machine.held_at("PUT", CLAIM, |other| drop(other.ingest("ab").arg("--label=first=1").succeeds()));
        slow.ingest(letters).arg("--label=second=2").exits_with(status);
        assert_eq!(machine.contents(), contents, "{letters}");
    }
}

#[test]
fn a_commit_that_has_its_number_and_no_manifest_yet_counts() {
    let Some(machine) = Machine::new("halfway") else { return };
    let slow = machine.held_at("PUT", "/_commits/", |other| {
        assert_says(&other.ingest("bc").exits_with(1).stderr, "shares files");
        other.ingest("abc").succeeds();
    });
    slow.ingest("ab").succeeds();
    assert_eq!(machine.contents(), "3");
}

#[test]
fn label_and_prune_race_with_ingest() {
    let cases = [
        ("label DS late=1 --all", "ingest a -o DS --label=rival=1", 0, "1 late=1 rival=1"),
        ("label DS late=1 --all", "ingest ab -o DS", 1, "2"),
        ("prune DS --all --whole --yes", "ingest a -o DS --label=keep=1", 0, "1 keep=1"),
        ("ingest ab -o DS", "label DS rival=1 --all", 0, "2 rival=1"),
        ("ingest ab -o DS", "prune DS --all --whole --yes", 0, "2"),
    ];
    for (number, (slow, rival, status, contents)) in cases.into_iter().enumerate() {
        let Some(machine) = Machine::new(&format!("revise-{number}")) else { return };
        machine.ingest("a").succeeds();
        machine.held_at("PUT", CLAIM, move |other| drop(other.run(rival).succeeds())).run(slow).exits_with(status);
        assert_eq!(machine.contents(), contents, "{slow} after {rival}");
    }
}

#[test]
fn prune_spares_young_orphans_and_a_writer_whose_files_it_took_cannot_commit() {
    let Some(machine) = Machine::new("slow-writer") else { return };
    let spared = machine.held_at("PUT", CLAIM, |other| drop(other.run("prune DS --all --yes").succeeds()));
    spared.ingest("a").succeeds();
    let robbed = machine.held_at("PUT", CLAIM, |other| {
        other.run("prune DS --orphans --older-than 0h --yes").succeeds();
    });
    assert_says(&robbed.ingest("b").exits_with(1).stderr, "took its files for orphans");
    assert_eq!(machine.contents(), "1");
}

#[test]
fn prune_spares_files_that_are_committed_just_before_it_acts() {
    let Some(machine) = Machine::new("slow-prune") else { return };
    let (at_claim, may_commit) = (Arc::new(std::sync::Barrier::new(2)), Arc::new(std::sync::Barrier::new(2)));
    let waits = [at_claim.clone(), may_commit.clone()];
    let writer = machine.held_at("PUT", CLAIM, move |_| waits.iter().for_each(|barrier| _ = barrier.wait()));
    let ingest = writer.ingest("a");
    let ingest = std::sync::Mutex::new(Some(thread::spawn(|| ingest.succeeds())));
    at_claim.wait();
    let pruner = machine.held_at("PUT", CLAIM, move |_| {
        may_commit.wait();
        ingest.lock().unwrap().take().unwrap().join().unwrap();
    });
    assert_says(&pruner.run("prune DS --orphans --older-than 0h --yes").succeeds().stderr, "no orphans");
    assert_eq!(machine.contents(), "1");
}

#[test]
fn index_writers_leave_each_other_whole() {
    let Some(machine) = Machine::new("index") else { return };
    machine.ingest("a").arg("--label=run=1").succeeds();
    // Either of two writers with one number can be the one that counts.
    for _ in 0..3 {
        machine
            .held_at("PUT", "commits.msgpack", |other| drop(other.run("reindex DS").succeeds()))
            .run("reindex DS")
            .succeeds();
        let newest = machine
            .names()
            .into_iter()
            .filter(|name| name.starts_with("_index/"))
            .counts_by(|name| name[7..8].to_owned());
        assert_eq!(newest.into_iter().max().unwrap().1, 12);
    }
    let slow = machine.held_at("GET", "/labels/", |other| drop(other.run("label DS run=2 --all").succeeds()));
    slow.run("reindex DS").succeeds();
    assert_eq!(machine.contents(), "1 run=2");
}

#[test]
fn a_statement_outlasts_the_replacement_of_its_files() {
    let Some(machine) = Machine::new("replaced") else { return };
    machine.ingest("a").succeeds();
    let reader = machine.held_at("GET", "/traces/replaced/traces/", |other| drop(other.ingest("ab").succeeds()));
    assert_eq!(reader.column("select count(trace_id) from traces"), "2");
}
