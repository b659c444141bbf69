//! What a bucket answers, and what it is asked.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;

#[test]
fn every_command_answers_as_in_a_folder() {
    let Some(machine) = Machine::new("commands/ünï code+1") else { return };
    let same = |words: &str| {
        let [remote, local] = [words, &words.replace("DS", "ds")].map(|words| machine.run(words).succeeds().stdout);
        assert_eq!(remote, local, "{words}");
        remote
    };
    machine.scratch.copy(&example("trace"), "in");
    same("ingest in -o DS --label run=1");
    let second = add_run(&machine.scratch, 2);
    same(&format!("ingest {second} -o DS --label run=2"));

    let canned = wavelake::query::every_query().filter(|query| query.name != "summary");
    for name in canned.map(|query| query.name).filter(|name| !["trend", "regressions"].contains(name)) {
        same(&format!("{name} DS --format=csv"));
    }
    for words in [
        "trend DS --by run --format=csv",
        "regressions DS --by run --format=csv",
        "annotate DS --kernel gemm",
        "diff DS --before run=1 --after run=2 --format=csv",
        "diff DS DS --format=csv",
        "export DS --to folded -o -",
        "export DS --to perfetto --kernel gemm -o -",
        "label DS extra=yes --label run=2",
        "prune DS --label run=2 --yes",
        "reindex DS",
        "verify DS --rows",
    ] {
        same(words);
    }
    let query = "select count(*), sum(duration), (select count(*) from labels) as labels from instructions;";
    let [remote, local] = ["shell DS", "shell ds"].map(|words| machine.run(words).stdin(query).succeeds());
    assert_eq!((&remote.stdout, &remote.stderr), (&local.stdout, &local.stderr));
    assert_says(&machine.run("captures DS --format=csv").succeeds().stdout, "extra=yes run=2");
    assert_says(&machine.run("summary DS").succeeds().stdout, "gfx942");
    assert_says(&machine.run("report DS -o -").succeeds().stdout, "gemm");
    let script = machine.run("export DS --to duckdb -o -").succeeds().stdout;
    assert_says(&script, &format!("'{}/waves/", machine.server.url(&machine.prefix)));
    same("prune DS --all --whole --yes");
    assert_eq!(machine.contents(), "");
}

#[test]
fn a_copy_either_way_is_a_working_dataset() {
    let Some(machine) = Machine::new("copies") else { return };
    machine.ingest("a").succeeds();
    machine.download(&machine.scratch.path("ds"));
    assert!(machine.scratch.path("ds/_log").exists());
    machine.run("ingest ab -o ds --label made=here").succeeds();
    assert!(!machine.scratch.path("ds/_log").exists(), "a writer would complete its last entry unjudged");
    assert_tidy(&Dataset::open(machine.scratch.path("ds")).unwrap());

    let back = Machine { prefix: "copies-back".into(), ..machine.clone() };
    back.upload(&machine.scratch.path("ds"));
    back.ingest("c").succeeds();
    back.run("label DS seen=yes --label made=here").succeeds();
    assert_eq!(back.contents(), "1 2 made=here seen=yes");
}

#[test]
fn no_dataset_is_made_inside_a_table() {
    let Some(machine) = Machine::new("nested") else { return };
    machine.ingest("a").succeeds();
    let inner = Machine { prefix: "nested/waves/inner".into(), ..machine.clone() };
    assert_says(&inner.ingest("a").exits_with(1).stderr, "is inside a table of the dataset");
    assert!(inner.names().is_empty());
    Machine { prefix: "not-nested/waves".into(), ..machine }.ingest("a").succeeds();
}

#[test]
fn a_query_on_one_capture_fetches_only_its_files_and_each_once() {
    let Some(machine) = Machine::new("one-capture") else { return };
    (1..=3).for_each(|run| drop(add_run(&machine.scratch, run)));
    machine.run("ingest in -o DS").succeeds();
    machine.run("reindex DS").succeeds();
    let id = machine.column("select min(capture_id) from captures");
    let (watched, proxy) = machine.behind(|_| Action::Pass);
    let by_sql = format!("select sum(duration) from instructions where capture_id = {id}");
    for command in [watched.run(&format!("hotspots DS --capture {id}")), watched.run("sql DS").arg(by_sql)] {
        command.succeeds();
        let targets = proxy.requests().into_iter().map(|request| request.target).collect_vec();
        let is_shared = |target: &&String| ["?", "/_index/", "wavelake.json"].iter().any(|it| target.contains(it));
        let own = targets.iter().filter(|target| !is_shared(target)).collect_vec();
        assert!(own.len() > 1 && own.iter().all(|target| target.contains(&format!("/{id}-"))), "{own:#?}");
        assert!(own.iter().all_unique(), "{own:#?}");
    }
}

#[test]
fn listings_go_past_the_first_page() {
    let Some(machine) = Machine::new("pages") else { return };
    let dataset = Dataset::temporary().unwrap();
    for letter in ('\u{4e00}'..).take(1010) {
        let Admission::Write(attempt) = dataset.admit(submission(&letter.to_string())).unwrap() else { panic!() };
        attempt.commit(Health::Ok).unwrap();
    }
    machine.upload(dataset.path());
    let (watched, proxy) = machine.behind(|_| Action::Pass);
    assert_says(&watched.run("reindex DS").succeeds().stderr, "Indexed 1,010 captures");
    assert!(proxy.requests().iter().any(|request| request.is("GET", "continuation-token")));
    watched.ingest("a").succeeds();
    assert!(proxy.requests().len() < 100, "the index spares reading the manifests");
}

#[test]
fn a_large_file_goes_in_parts_and_is_read_in_ranges() {
    let Some(machine) = Machine::new("parts") else { return };
    let mut noise = vec![0; 10 << 20];
    ChaCha8Rng::seed_from_u64(1).fill(&mut noise[..]);
    noise.iter_mut().for_each(|byte| *byte &= 0x7f);
    machine.scratch.copy(&example("trace"), "in");
    machine.scratch.write("in/ui_output_agent_4242_dispatch_1/source_0_gemm.hip", noise);
    machine.run("ingest in -o ds").succeeds();

    let (failing, proxy) = machine.behind(|request| match request.is("PUT", "partNumber=2") {
        true => Action::Answer(403, String::new()),
        false => Action::Pass,
    });
    failing.run("ingest in -o DS").exits_with(1);
    assert!(proxy.requests().iter().any(|request| request.is("DELETE", "uploadId")));
    assert_eq!(machine.contents(), "");

    let is_first = AtomicBool::new(true);
    let (lossy, _) = machine.behind(move |request| {
        let is_lost = request.is("POST", "uploadId") && is_first.swap(false, Ordering::SeqCst);
        if is_lost { Action::LoseReply } else { Action::Pass }
    });
    lossy.run("ingest in -o DS").succeeds();
    machine.run("verify DS --rows").succeeds();
    let query = "select count(*), sum(octet_length(text) * line) from source_lines";
    assert_eq!(machine.column(query), machine.scratch.rows(query).concat());
}

#[test]
fn verify_names_what_is_missing_damaged_or_foreign() {
    let Some(machine) = Machine::new("verify") else { return };
    machine.ingest("a").succeeds();
    let file_of = |table: &str| machine.names().into_iter().rfind(|name| name.starts_with(table)).unwrap();
    let (missing, damaged) = (file_of("waves/"), file_of("traces/"));
    block_on(machine.objects().delete(&missing.as_str().into())).unwrap();
    machine.put(&damaged, "PAR1");
    machine.put("code/notes.txt", "mine");
    let faults = machine.run("verify DS").exits_with(3).stdout;
    for part in [&missing, &format!("{damaged} is damaged"), "code/notes.txt belongs to no capture", "3 faults"] {
        assert_says(&faults, part);
    }
    assert_says(&machine.run("sql DS").arg("select * from waves").exits_with(1).stderr, &missing);
    machine.run("prune DS --orphans --older-than 0h --yes").succeeds();
    assert!(machine.names().contains(&"code/notes.txt".to_owned()));
}

#[test]
fn a_prefix_with_other_objects_is_left_alone() {
    let Some(machine) = Machine::new("foreign") else { return };
    machine.put("deep/notes.txt", "mine");
    assert_says(&machine.ingest("a").exits_with(1).stderr, "is not a dataset and is not empty");
    assert_says(&machine.run("hotspots DS").exits_with(1).stderr, "is not a dataset");
    assert_eq!(machine.names(), ["deep/notes.txt"]);
    assert_says(&machine.run("captures s3://no-bucket/ds").exits_with(1).stderr, "NoSuchBucket");
}
