//! The formats of results, and where they go.

use std::fs::File;

use arrow::array::AsArray;
use arrow::datatypes::Int64Type;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use unicode_width::UnicodeWidthStr;
use wavelake::query::output::text;

use super::fixture::{Fixture, gemm, tiny};

#[test]
fn a_table_reads_well() {
    let outcome = Fixture::new([gemm()]).ask("hotspots --limit 4").env("COLUMNS", "90").succeeds();
    let expected = "\
kernel   gemm
variant  aa

share  total_cycles  hits  mean_cycles   vaddr  instruction           source
─────  ────────────  ────  ───────────  ──────  ────────────────────  ───────────────
50.0%         5,000    10       500.00  0x1000  s_waitcnt vmcnt(0)    /src/gemm.hip:2
20.0%         2,000   100        20.00  0x1004  v_add_f32 v0, v1, v2  /inc/math.h:7
15.0%         1,500   100        15.00  0x1008  v_add_f32 v3, v4, v5  /src/gemm.hip:3
 7.0%           700    25        28.00  0x100c  s_barrier             -
";
    assert_eq!(outcome.stdout, expected);
    assert!(outcome.stderr.contains("left out idle, latency, stall"), "{}", outcome.stderr);
}

#[test]
fn a_table_keeps_builds_of_one_kernel_apart() {
    let fixture = Fixture::new([gemm(), tiny("rebuilt", "gemm", Some(0xbb))]);
    let table = |words| fixture.ask(words).env("COLUMNS", "80").succeeds().stdout;
    assert!(table("hotspots").lines().last().unwrap().starts_with("bb       100.0%"));
    assert!(table("stalls").contains("\n\nkernel   gemm\nvariant  bb\n\nshare"));
}

#[test]
fn only_a_table_shortens_and_it_says_so() {
    let fixture = Fixture::new([]);
    let path = "/a/very/long/path/that/leads/to/kernel.hip";
    let ask = || fixture.sql(&format!("select -1234567 as n, 1234 as code_id, '{path}' as file")).env("COLUMNS", "40");
    let table = ask().succeeds();
    assert_eq!(table.stdout.lines().last(), Some("-1,234,567     1234  /a/ver…o/kernel.hip"));
    assert_eq!(table.stderr, "note: shortened file; --format csv has it all\n");
    assert_eq!(ask().arg("--format=csv").succeeds().stdout, format!("n,code_id,file\n-1234567,1234,{path}\n"));
}

#[test]
fn only_a_table_stops_a_ranking_early() {
    let mut long = tiny("long", "unrolled", None);
    long.instructions = vec![long.instructions[0].clone(); 25];
    let fixture = Fixture::new([long]);
    let table = fixture.ask("hotspots").succeeds();
    assert_eq!(table.stdout.matches("s_nop").count(), 20);
    assert!(table.stderr.contains("these are 20 of 25 rows"), "{}", table.stderr);
    assert_eq!(fixture.ask("hotspots --limit 0").succeeds().stdout.matches("s_nop").count(), 25);
    assert_eq!(fixture.columns("hotspots", "vaddr").len(), 25);
}

#[test]
fn long_results_lose_no_row_and_no_digit() {
    let fixture = Fixture::new([]);
    let ask = |format| fixture.sql("select value * value as n from range(20001)").arg(format).succeeds().stdout;
    let table = ask("--format=table");
    assert_eq!(table.lines().filter(|line| line.ends_with(|last: char| last.is_ascii_digit())).count(), 20001);
    assert!(table.contains("400,000,000\n"));
    assert_eq!(serde_json::from_str::<Vec<serde_json::Value>>(&ask("--format=json")).unwrap().len(), 20001);
    assert_eq!(ask("--format=csv").lines().count(), 20002);
}

#[test]
fn text_stays_text() {
    let fixture = Fixture::new([tiny("odd", "=k|<b>*x_y*\u{1b}[2J\n", None)]);
    let ask = |format| fixture.sql("select name, -1 as n, null as z from kernels").arg(format).succeeds().stdout;
    assert_eq!(ask("--format=csv"), "name,n,z\n\"'=k|<b>*x_y*\u{1b}[2J\n\",-1,\n");
    assert_eq!(ask("--format=json"), "[{\"name\":\"=k|<b>*x_y*\\u001b[2J\\n\",\"n\":-1,\"z\":null}]\n");
    assert_eq!(ask("--format=markdown").lines().last(), Some(r"| =k\|\<b\>\*x_y\*\\u001b\[2J\\u000a | -1 |  |"));
    assert_eq!(ask("--format=table").lines().last(), Some(r"=k|<b>*x_y*\u001b[2J\u000a  -1  -"));
    let lines = fixture.ask("lines").succeeds();
    assert!(lines.stderr.contains("=k|") && !(lines.stdout + &lines.stderr).contains('\u{1b}'));
}

#[test]
fn files_take_their_format_from_their_name_and_keep_units() {
    let fixture = Fixture::new([gemm()]);
    let written = |name: &str| {
        let path = fixture.folder.path().join(name);
        assert_eq!(fixture.ask("stalls -o").arg(&path).succeeds().stdout, "");
        File::open(path).unwrap()
    };
    let parquet = ParquetRecordBatchReaderBuilder::try_new(written("out.parquet")).unwrap().build().unwrap().next();
    let arrow = arrow::ipc::reader::FileReader::try_new(written("out.arrow"), None).unwrap().next();
    for batch in [parquet, arrow].map(|batch| batch.unwrap().unwrap()) {
        assert_eq!(batch["total_cycles"].as_primitive::<Int64Type>().values().iter().sum::<i64>(), 10_000);
        assert_eq!(batch.schema().field_with_name("total_cycles").unwrap().metadata()["unit"], "cycles");
        assert_eq!(batch["kernel"].as_string::<i32>().value(0), "gemm");
    }
}

#[test]
fn any_text_fits_its_width() {
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    for _ in 0..2000 {
        let letters = ['a', 'b', ' ', '/', 'é', '漢', '\u{301}'];
        let sample: String = (0..random.random_range(0..40)).map(|_| letters.choose(&mut random).unwrap()).collect();
        let width = random.random_range(2..30);
        assert!(text::shortened(&sample, width).width() <= width, "{sample:?}");
        let lines = text::wrapped(&sample, width);
        assert!(lines.iter().all(|line| line.width() <= width), "{sample:?}");
        assert_eq!(lines.concat().replace(' ', ""), sample.replace(' ', ""));
    }
}
