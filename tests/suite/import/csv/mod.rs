//! rocprof's CSV files. Those written here are made up, in the layouts of the real ones.

mod damage;
mod formats;
mod real;
mod resaved;

use crate::support::Scratch;

const HOST_TRAP: &str = r#""Sample_Timestamp","Exec_Mask","Dispatch_Id","Instruction","Instruction_Comment","Correlation_Id"
810971234567891,18446744073709551615,1,"v_add_f32_e32 v0, v1, v2","/src/add.h:3 -> /src/add.hip:9",7
810971234567931,65535,2,"s_endpgm","",8
810971234567971,1,0,"","Unrecognized code object id, physical virtual address of PC:4096",0
"#;

const SAMPLES: &str = "select time_ns, exec_mask, dispatch_id, correlation_id, nullif(text, ''), line
    from pc_samples left join code using (capture_id, code_id) order by 1";

const HOST_TRAP_ROWS: [&str; 3] = [
    "810971234567891,18446744073709551615,1,7,\"v_add_f32_e32 v0, v1, v2\",3",
    "810971234567931,65535,2,8,s_endpgm,",
    "810971234567971,1,,0,,",
];

const COUNTERS: &str = "select dispatch_id, name, value from counters order by 1, 2, 3";

/// What the reader of CSV files can find.
const FINDINGS: &str = "select kind, affected from diagnostics
    where kind in ('stray_rows', 'cut_file', 'rounded_numbers', 'damaged_file', 'no_records') order by 1";

/// Under a name that says nothing of the format.
#[track_caller]
fn ingested(contents: impl AsRef<[u8]>) -> Scratch {
    let scratch = Scratch::empty();
    scratch.write("in/saved.csv", contents);
    scratch.ingest().succeeds();
    scratch
}

/// Returns the message.
#[track_caller]
fn refused(contents: impl AsRef<[u8]>) -> String {
    let scratch = Scratch::empty();
    scratch.write("in/saved.csv", contents);
    let message = scratch.ingest().exits_with(1).stderr;
    assert!(message.contains("saved.csv"), "{message}");
    message
}
