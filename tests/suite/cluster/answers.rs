//! A cluster gives the embedded engine's rows.

use std::fs;
use std::path::Path;

use itertools::Itertools;
use object_store::ObjectStoreExt;
use object_store::aws::AmazonS3Builder;
use serde_json::Value;
use wavelake::query::{queries, script};
use wavelake::tables::Health;

use super::servers::Cluster;
use crate::query::fixture::{Fixture, Recording, gemm, tiny};
use crate::query::{launches, runs, samples};
use crate::support::kernels::example;
use crate::support::seaweed::{self, Seaweed};
use crate::support::{Wavelake, wavelake};

/// A name that URLs and patterns would read otherwise.
const ODD_NAME: &str = "it's 100%25 a=b #é";

/// Something for each canned query, a damaged capture, and the bundled trace.
fn dataset() -> Fixture {
    let damaged = Recording { name: "damaged", health: Health::Partial, dispatch_id: None, ..gemm() };
    let mut fixture = Fixture::new([gemm(), damaged, tiny("third", "gemm", None)]);
    samples::add_all(&fixture);
    launches::add_all(&fixture);
    runs::add_all(&fixture);
    wavelake(["ingest"]).arg(example("trace")).arg("-o").arg(&fixture.path).succeeds();
    let odd = fixture.folder.path().join(format!("{ODD_NAME} [*?]"));
    fs::rename(&fixture.path, &odd).unwrap();
    // A file that no manifest names.
    let waves = fs::read_dir(odd.join("waves")).unwrap().map(|file| file.unwrap().path()).collect_vec();
    for file in waves {
        fs::copy(&file, file.with_extension("orphan.parquet")).unwrap();
    }
    fixture.path = odd;
    fixture
}

/// Each result as lines of JSON, and what was said about them all.
fn results(shell: Wavelake, statements: &[String]) -> (Vec<Vec<String>>, String) {
    let outcome = shell.arg("--format=json").stdin(&statements.join("\n")).succeeds();
    let results = serde_json::Deserializer::from_str(&outcome.stdout).into_iter::<Vec<Value>>();
    (results.map(|rows| rows.unwrap().into_iter().map(rounded).collect()).collect(), outcome.stderr)
}

/// The last digits of a sum of floats depend on the order of its terms.
fn rounded(mut row: Value) -> String {
    for value in row.as_object_mut().unwrap().values_mut().filter(|value| value.is_f64()) {
        *value = format!("{:.9e}", value.as_f64().unwrap()).into();
    }
    row.to_string()
}

/// Returns the results.
fn compare(embedded: Wavelake, on_cluster: Wavelake, statements: &[String]) -> Vec<Vec<String>> {
    let ((expected, expected_remarks), (found, remarks)) =
        (results(embedded, statements), results(on_cluster, statements));
    let with_results = statements.iter().filter(|statement| !statement.contains("create "));
    let differ = |(statement, (expected, found)): &(&String, (&Vec<_>, &Vec<_>))| {
        let outermost = statement.rsplit(')').next().unwrap();
        if statement.starts_with('.')
            || outermost.contains("order by")
            || statement.contains("from (select * from executions order")
        {
            expected != found
        } else {
            !expected.iter().sorted().eq(found.iter().sorted())
        }
    };
    let describe = |(statement, (expected, found)): (&String, (&Vec<String>, &Vec<String>))| {
        let start = |rows: &[String]| format!("{} rows: {}", rows.len(), rows.iter().take(3).join(" "));
        format!("{statement}\n  expected {}\n  found {}", start(expected), start(found))
    };
    let wrong = with_results.zip_eq(expected.iter().zip_eq(&found)).filter(differ).map(describe).join("\n");
    assert!(wrong.is_empty(), "{wrong}");
    assert_eq!(remarks, expected_remarks);
    assert!(remarks.contains("capture damaged is partial"), "{remarks}");
    found
}

fn compare_canned(embedded: Wavelake, on_cluster: Wavelake, options: &str) {
    let commands = queries().iter().map(|query| format!(".{} {options}", query.name)).collect_vec();
    for (command, rows) in commands.iter().zip(compare(embedded, on_cluster, &commands)) {
        assert!(!rows.is_empty(), "nothing here answers {command}");
    }
}

fn statements() -> Vec<String> {
    script::split(include_str!("statements.sql")).iter().map(|statement| format!("{};", statement.sql)).collect()
}

#[test]
fn every_canned_query_on_a_folder() {
    let (fixture, cluster) = (dataset(), Cluster::start());
    compare_canned(fixture.ask("shell"), cluster.on(fixture.ask("shell")), "--limit 0");
    assert!(cluster.jobs().len() >= queries().len());
    assert!(cluster.executors.iter().all(|executor| executor.tasks().0 > 0));

    // A table takes its units from the fields' metadata.
    for words in ["hotspots --kernel ^gemm --label host=x --limit 3", "stalls --kernel absent"] {
        let (found, expected) = (cluster.on(fixture.ask(words)).succeeds(), fixture.ask(words).succeeds());
        assert_eq!((found.stdout, found.stderr), (expected.stdout, expected.stderr));
    }
    let as_arrow = |command: Wavelake| command.arg("--format=arrow").0.output().unwrap().stdout;
    let waves = || fixture.sql("select *, cast(cu as varchar) as text from waves order by wave_id");
    let read = |bytes: Vec<u8>| arrow::ipc::reader::FileReader::try_new(std::io::Cursor::new(bytes), None).unwrap();
    assert_eq!(read(as_arrow(cluster.on(waves()))).schema(), read(as_arrow(waves())).schema());
}

#[test]
fn statements_on_a_folder() {
    let (fixture, cluster) = (dataset(), Cluster::pulling());
    compare(fixture.ask("shell"), cluster.on(fixture.ask("shell")), &statements());
}

#[test]
fn a_users_own_query_through_the_schedulers_proxy() {
    let options = "--enable-embedded-flight-proxy";
    let (fixture, cluster) = (dataset(), Cluster::without_executors(options, None).with_executors(""));
    let sql = "-- Waves on each SIMD.\nselect simd, count(*) as waves from waves group by 1 order by 1";
    fs::write(fixture.folder.path().join("simds.sql"), sql).unwrap();
    let ask = || fixture.ask("simds").env("WAVELAKE_QUERIES", fixture.folder.path());
    assert_eq!(cluster.on(ask()).succeeds().stdout, ask().succeeds().stdout);
    assert!(cluster.executors.iter().any(|executor| executor.tasks().0 > 0));
}

#[test]
fn executors_read_all_files_and_only_those_of_the_captures_asked_for() {
    let (fixture, cluster) = (dataset(), Cluster::start());
    let scans = |sql: &str| {
        let plan = cluster.on(fixture.sql(&format!("explain {sql}"))).arg("--format=csv").succeeds().stdout;
        plan.lines().filter(|line| line.contains("file_groups=")).map(str::to_owned).collect_vec()
    };
    // A scan that stayed here would name its files from the dataset's folder down.
    let all = scans(&queries().iter().map(|query| format!("from {}()", query.name)).join("; explain "));
    assert!(all.len() > queries().len());
    assert_eq!(all.iter().find(|scan| !scan.contains(ODD_NAME)), None);

    let id = fixture.capture_id("first");
    let [scan] = &scans(&format!("select * from code where capture_id = {id}"))[..] else { panic!() };
    assert_eq!((scan.matches(".parquet").count(), scan.matches(&format!("code/{id}-")).count()), (1, 1), "{scan}");
}

#[test]
fn a_table_of_the_index_is_read_from_its_files_once_it_is_large() {
    let kernel = "k".repeat(300_000).leak();
    let (fixture, cluster) = (Fixture::new([gemm(), tiny("long", kernel, None)]), Cluster::start());
    let ask = |sql| cluster.on(fixture.sql(sql)).arg("--format=csv").succeeds().stdout;
    assert!(!ask("explain select kernel_id from kernels").contains("file_groups="));
    assert!(ask("explain select name from kernels").contains("file_groups="));
    assert_eq!(ask("select max(length(name)) as most, count(*) as n from kernels"), "most,n\n300000,2\n");
}

fn upload(folder: &Path, server: &Seaweed, prefix: &str) {
    let store = AmazonS3Builder::new().with_endpoint(server.endpoint()).with_allow_http(true);
    let store = store.with_access_key_id(seaweed::KEY_ID).with_secret_access_key(seaweed::SECRET);
    let store = store.with_bucket_name(seaweed::BUCKET).build().unwrap();
    let runtime = tokio::runtime::Runtime::new().unwrap();
    for file in walkdir::WalkDir::new(folder).into_iter().map(|it| it.unwrap().into_path()).filter(|it| it.is_file()) {
        let key = object_store::path::Path::parse(format!("{prefix}/{}", file.strip_prefix(folder).unwrap().display()));
        runtime.block_on(store.put(&key.unwrap(), fs::read(&file).unwrap().into())).unwrap();
    }
}

#[test]
fn everything_on_s3_without_sending_keys() {
    let Some(server) = Seaweed::start() else { return };
    let fixture = dataset();
    upload(&fixture.path, server, ODD_NAME);
    let cluster = Cluster::without_executors("", Some(server.endpoint())).with_executors("");
    let shell = || {
        let mut shell = cluster.on(wavelake(["shell", &server.url(ODD_NAME)]));
        seaweed::configure(&mut shell.0, &server.endpoint());
        shell
    };
    assert!(shell().stdin("from waves;").exits_with(1).stderr.contains("add --executor-keys"));
    assert_eq!(cluster.jobs().len(), 0);

    compare_canned(fixture.ask("shell"), shell().arg("--executor-keys"), "--limit 0");
    compare(fixture.ask("shell"), shell().arg("--executor-keys"), &statements());
    let settings = cluster.get(&format!("api/job/{}/config", cluster.jobs()[0]["job_id"].as_str().unwrap())).unwrap();
    assert!(settings.contains(&server.endpoint()), "{settings}");
    for text in cluster.executors.iter().map(|executor| executor.log()).chain([cluster.scheduler.log(), settings]) {
        assert!(!text.contains(seaweed::SECRET) && !text.contains(seaweed::KEY_ID));
    }
}
