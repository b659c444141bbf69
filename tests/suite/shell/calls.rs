//! Canned queries as table functions.

use std::collections::BTreeMap;

use wavelake::dataset::Dataset;
use wavelake::query::Session;

use crate::query::fixture::{Fixture, gemm, tiny};

fn csv(fixture: &Fixture, sql: &str) -> String {
    fixture.sql(sql).arg("--format=csv").succeeds().stdout
}

#[test]
fn each_call_has_its_own_arguments_and_leaves_the_table_of_its_name_alone() {
    let fixture = Fixture::new([gemm(), tiny("other", "it's", None)]);
    let sql = "select kernels.kernel, b.kernel as second, (select count(*) from kernels) as n
        from kernels(label => ['commit=a', 'host=x']), KERNELS(kernel := 'it''s') b";
    assert_eq!(csv(&fixture, sql), "kernel,second,n\ngemm,it's,2\n");
}

#[test]
fn a_call_keeps_its_order_and_can_be_a_view() {
    let sql = "create view top as select * from hotspots(group => 'opcode', by => 'hits');
        select instruction, hits from top where hits > 5 limit 2";
    assert_eq!(csv(&Fixture::new([gemm()]), sql), "instruction,hits\nv_add_f32,200\ns_barrier,25\n");
}

#[test]
fn mistakes_say_what_was_meant() {
    let fixture = Fixture::new([]);
    for (entry, expected) in [
        ("select * from wavse;", "did you mean `waves`?"),
        ("select * from hotspots;", "did you mean `hotspots()`?"),
        ("select * from hotspot();", "did you mean `hotspots()`?"),
        ("select wave_idd from waves;", "waves.wave_id'?"),
        ("selct 1;", "did you mean `select`?"),
        (".hotspot", "did you mean `.hotspots`?"),
        (".describe wave", "did you mean `waves`?"),
        ("select * from hotspots(by => 'luck');", "`by` takes one of cycles, "),
        ("select * from hotspots(kernal => 'a');", "it takes by, group, kernel, label, capture"),
        ("select * from hotspots(capture => []);", "an empty list would choose nothing"),
        ("create view kernels as select 1;", "`kernels` is one of wavelake's tables or views"),
        ("create or replace table executions as select 1;", "`executions` is one of wavelake's tables or views"),
        ("select * from hotspots('gemm');", "arguments need names"),
    ] {
        let stderr = fixture.ask("shell").stdin(entry).exits_with(1).stderr;
        assert!(stderr.contains(expected), "{entry} gives {stderr}");
    }
}

#[test]
fn a_session_binds_values_and_can_be_cancelled() {
    let fixture = Fixture::new([gemm(), tiny("other", "tiny", None)]);
    let mut session = Session::new(Dataset::open(&fixture.path).unwrap()).unwrap();
    let values = BTreeMap::from([("k".to_owned(), "tiny".into()), ("n".to_owned(), 2i64.into())]);
    let mut answer = session.sql_with("select total_cycles * $n as n from hotspots(kernel => $k)", values).unwrap();
    let rows = std::thread::spawn(move || answer.records().collect::<Result<Vec<serde_json::Value>, _>>());
    assert_eq!(rows.join().unwrap().unwrap(), [serde_json::json!({"n": 80})]);

    let calls = std::sync::atomic::AtomicU32::new(0);
    session.cancel_when(move || match calls.fetch_add(1, std::sync::atomic::Ordering::Relaxed) {
        3 => anyhow::bail!("enough"),
        _ => Ok(()),
    });
    let error = session.sql("select sum(value % 7) from range(1000000000000000)").err().unwrap();
    assert_eq!(error.to_string(), "enough");
    assert_eq!(session.sql("select 1").unwrap().count(), 1);
}
