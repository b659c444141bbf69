//! Damaged, oversized and hostile input, through the binary and under caps on memory and time.

mod archives;
mod code;
mod damage;
mod databases;
mod limits;
mod paths;

use std::process::Command;

use crate::support::Scratch;
use crate::support::kernels::example;

/// A launch, in the least that makes a capture.
const KERNEL_TRACE: &str = "Kind,Agent_Id,Dispatch_Id,Kernel_Name,Start_Timestamp,End_Timestamp\nK,2,1,k,5,9\n";

/// Of the bundled example's smallest dispatch, after the prefix.
const TRACE: &str = "4242_shader_engine_0_2.att";
const CODE: &str = "gfx942_code_object_id_2.out";

fn of_example(name: &str) -> Vec<u8> {
    std::fs::read(example(&format!("trace/generated/1000_{name}"))).unwrap()
}

/// Runs the binary with 512 MiB of memory and a minute of CPU time, and ends it if it blocks.
/// Returns its status, which is 0 or 1, and what it said.
#[track_caller]
fn capped(scratch: &Scratch, line: &str) -> (i32, String) {
    let mut command = Command::new("sh");
    command.args(["-c", r#"ulimit -d 524288 && ulimit -t 60 && exec timeout -s KILL 900 "$@""#, "sh"]);
    command.arg(env!("CARGO_BIN_EXE_wavelake")).args(line.split(' ')).current_dir(scratch.path(""));
    let output = command.env("RAYON_NUM_THREADS", "2").output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr).into_owned();
    let status = output.status.code().filter(|status| [0, 1].contains(status));
    (status.unwrap_or_else(|| panic!("{line}: {}\n{said}", output.status)), said)
}

/// Ingests `in`. One line of the report must name the file and the cause.
#[track_caller]
fn assert_ingest_says(scratch: &Scratch, status: i32, file: &str, cause: &str) {
    let (actual, said) = capped(scratch, "ingest in -o ds");
    assert!(said.lines().any(|line| line.contains(file) && line.contains(cause)), "{file}: {cause}\n{said}");
    assert_eq!(actual, status, "{said}");
}

/// Opening it for reading blocks, so a test that ends shows that nothing did.
fn make_pipe(scratch: &Scratch, relative: &str) {
    std::fs::create_dir_all(scratch.path(relative).parent().unwrap()).unwrap();
    assert!(Command::new("mkfifo").arg(scratch.path(relative)).status().unwrap().success());
}
