//! Work and memory as input grows. They are counted, and never timed.

use std::io::Read;
use std::process::Stdio;

use super::samples_csv;
use crate::advice::traced::traced;
use crate::import::rocpd;
use crate::query::fixture::Fixture;
use crate::support::Scratch;

/// 821: hours went into the debug information of code that never ran.
#[test]
fn code_that_never_ran_is_neither_disassembled_nor_looked_up() {
    let cold = ".pushsection .text.cold,\"ax\"\n.type cold,@function\ncold: s_nop 1\n.fill 4000000,4,0x7e020300\n\
                .size cold,.-cold\n.popsection";
    let (Some(small), Some(large)) = (traced(&["s_nop 1"], &[], |_| ()), traced(&["s_nop 1", cold], &[], |_| ()))
    else {
        return;
    };
    let code = large.read("in/1/1_gfx950_code_object_id_1.out");
    large.write("in/1/1_gfx950_code_object_id_2.out", &code);
    large.write("in/library.hsaco", &code);
    let usage = |scratch: &Scratch| scratch.command("ingest in -o again").limited("-t 10").usage();
    let Some((little, much)) = usage(&small).zip(usage(&large)) else { return };
    // The three files may be in memory. Four million instructions, once disassembled, would take ten times that room.
    assert!(much.peak_bytes < little.peak_bytes + 4 * code.len() as u64, "{little:?} {much:?}");
    assert_eq!(large.rows_in("again", "select text from code order by vaddr"), ["s_nop 1", "s_endpgm"]);
}

/// 6873: converting 1.4 GB of PC samples took four times that in memory.
#[test]
fn samples_stream() {
    let instruction = format!("s_nop{:200}0", "");
    let [few, many] = [200_000, 800_000].map(|count| {
        let (scratch, text) = (Scratch::empty(), samples_csv(vec![instruction.as_str(); count]));
        scratch.write("in/1_pc_sampling_host_trap.csv", &text);
        let usage = scratch.ingest().arg("--threads=2").usage()?;
        assert_eq!(scratch.number("select count(*) from pc_samples"), count as i64);
        Some((text.len() as u64, usage.peak_bytes))
    });
    let Some((few, many)) = few.zip(many) else { return };
    assert!(many.1 < few.1 + (many.0 - few.0) / 3, "bytes of input and of memory: {few:?} {many:?}");
}

/// 1929: twice the databases meant four times the work.
#[test]
fn work_grows_with_the_number_of_databases_and_a_filter_opens_only_its_own() {
    let scratch = Scratch::empty();
    let usage = |runs: std::ops::Range<usize>| {
        for run in runs.clone() {
            let change = format!("update rocpd_kernel_dispatch_a set end = {}", 200 + run);
            scratch.write(
                &format!("in/{run}/{run}_results.db"),
                rocpd::generated(|it| it.execute_batch(&change).unwrap()),
            );
        }
        let dataset = format!("ds{}", runs.end);
        let steps = [format!("ingest in -o {dataset}"), format!("summary {dataset}")];
        steps.iter().map(|words| Some(scratch.command(words).usage()?.reads)).collect::<Option<Vec<_>>>()
    };
    let Some((few, many)) = usage(0..6).zip(usage(6..24)) else { return };
    assert!(few.iter().zip(&many).all(|(&few, &many)| many < 5 * few), "{few:?} {many:?}");

    let id = scratch.rows_in("ds24", "select min(capture_id) from captures").concat();
    let ask = || scratch.run(&["hotspots", "ds24", "--format=csv"]);
    let expected = ask().args(["--capture", &id]).succeeds().stdout;
    for path in scratch.tree("ds24").into_keys().filter(|path| !path.parent().unwrap().ends_with("_index")) {
        let name = path.file_name().unwrap().to_str().unwrap();
        if name.ends_with(".parquet") && !name.starts_with(&id) {
            std::fs::remove_file(path).unwrap();
        }
    }
    assert_eq!(ask().args(["--capture", &id]).succeeds().stdout, expected);
    assert!(expected.lines().count() > 1);
    ask().exits_with(1);
}

/// datafusion 14751: DataFusion's own shell had a whole result in memory before it printed any.
#[test]
fn results_stream_and_a_closed_pipe_is_a_clean_exit() {
    let fixture = Fixture::new([]);
    for format in ["table", "csv", "json", "markdown", "parquet", "arrow"] {
        let mut command = fixture.sql("select * from range(1000000000000)").args(["--format", format]).0;
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0; 100]).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!(
            (output.status.code(), String::from_utf8(output.stderr).unwrap()),
            (Some(0), String::new()),
            "{format}"
        );
    }
}
