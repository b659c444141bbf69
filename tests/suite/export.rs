//! `wavelake export`

use std::fs;

use itertools::Itertools;

use crate::query::fixture::{Fixture, Recording, gemm, tiny};
use crate::support::{Scratch, real_captures};

fn names(scratch: &Scratch, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(scratch.path(folder)).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).sorted().collect()
}

#[test]
fn stats_csv_is_rocprofv3s_own_file() {
    let Some(captures) = real_captures() else { return };
    let (capture, scratch) = (captures.join("gfx950-hipkittens"), Scratch::empty());
    scratch.copy(&capture, "in");
    let expected = names(&scratch, "in").into_iter().filter(|name| name.starts_with("stats_")).collect_vec();
    let originals = expected.iter().map(|name| scratch.take(&format!("in/{name}"))).collect_vec();
    scratch.run(&["export", "in", "--to", "stats-csv", "-o", "out/"]).succeeds();
    assert_eq!(names(&scratch, "out"), expected);
    for (name, original) in expected.iter().zip(originals) {
        assert!(scratch.read(&format!("out/{name}")) == original, "{name} differs");
    }
}

#[test]
fn each_format_has_its_columns_quotes_and_line_ends() {
    let mut recording = gemm();
    recording.instructions.drain(2..5);
    recording.instructions[0].frames = &[("=a \"b\".hip", 2)];
    let fixture = Fixture::new([recording]);
    let stats = fixture.ask("export --to stats-csv -o -").succeeds();
    let expected = r#""CodeObj","Vaddr","Instruction","Hitcount","Latency","Stall","Idle","Source"
0,4096,"s_waitcnt vmcnt(0)",10,5000,4960,0,"'=a ""b"".hip:2"
0,4100,"v_add_f32 v0, v1, v2",100,1400,1000,600,"/inc/math.h:7 -> /inc/math.h:7 -> /src/gemm.hip:3"
"#;
    assert_eq!(stats.stdout, expected);
    assert_eq!(stats.stderr, "warning: it leaves out 5 executions with no certain address\n");

    let fixture = Fixture::new([tiny("one", "gemm", None)]);
    let att = |options: &str| fixture.ask(&format!("export --to att-csv -o -{options}")).succeeds().stdout;
    let (columns, row) = ("Instruction,Hitcount,Cycles,C++ Reference\r\n", "s_nop 0,1,40,/src/gemm.hip:2\r\n");
    assert_eq!(att(""), format!("Addr,{columns}0x0,; Begin ATT ASM,0,0,\r\n0x1000,{row}"));
    assert_eq!(att(" --form line"), format!("Line,{columns}1,{row}"));
}

#[test]
fn default_names_are_safe_and_distinct() {
    let kernels = [("a", "void at::(anonymous namespace)::fill<a::b>(int)"), ("b", "fill"), ("c", "../../é")];
    let fixture = Fixture::new(kernels.map(|(name, kernel)| Recording { name, kernel, ..gemm() }));
    let scratch = Scratch::empty();
    fixture.ask("export --to att-csv -o").arg(scratch.path("in")).succeeds();
    assert_eq!(
        names(&scratch, "in"),
        ["att_output_________v0.csv", "att_output_fill_v0.csv", "att_output_fill_v1.csv"]
    );
    fixture.ask("export --to stats-csv -o").arg(scratch.path("stats/")).succeeds();
    assert_eq!(names(&scratch, "stats").len(), 3);
}

#[test]
fn a_launch_can_be_chosen_and_a_refusal_writes_nothing() {
    let scratch = Scratch::with_example();
    scratch.ingest().succeeds();
    let export = |options: &[&str]| scratch.run(&["export", "ds", "--to", "att-csv"]).args(options);
    assert!(export(&["-o", "one.csv"]).exits_with(1).stderr.contains("give -o FOLDER/"));
    assert!(export(&["--dispatch", "99"]).exits_with(1).stderr.contains("dispatch 99 has no traced code"));
    assert!(export(&["--kernel", "nonsense"]).exits_with(1).stderr.contains("no kernel matches"));
    assert_eq!(names(&scratch, "."), ["ds", "in"]);

    export(&["-o", "out/"]).succeeds();
    let all = names(&scratch, "out");
    scratch.take(&format!("out/{}", all[0]));
    assert!(export(&["-o", "out"]).exits_with(1).stderr.contains("exists; --force replaces it"));
    assert_eq!(names(&scratch, "out"), all[1..]);
    export(&["-o", "out", "--force"]).succeeds();

    let second = export(&["--dispatch", "2", "-o", "-"]).succeeds().stdout;
    let mut reader = csv::Reader::from_reader(second.as_bytes());
    let hits: i64 = reader.records().map(|row| row.unwrap()[2].parse::<i64>().unwrap()).sum();
    assert_eq!(hits, scratch.number("select count(*) from executions where dispatch_id = 2"));
    assert!(second.lines().nth(2).unwrap().contains(",; "), "{second}");
}
