//! What `rocminfo` prints.

use crate::support::{Scratch, real_captures};

const AGENTS: &str = "select name, target, compute_units, wave_size, clock_mhz, lds_bytes, l1_bytes, l2_bytes,
    cache_line_bytes from agents";

fn ingested(rocminfo: impl AsRef<[u8]>) -> Scratch {
    let scratch = Scratch::empty();
    scratch.write("in/results.csv", "Index,KernelName,gpu-id,BeginNs,EndNs\n0,k,0,5,9\n");
    scratch.write("in/results.sysinfo.txt", rocminfo);
    scratch.ingest().succeeds();
    scratch
}

#[test]
fn both_spellings_of_sizes() {
    let Some(captures) = real_captures() else { return };
    for (file, expected) in [
        ("rocminfo/mi300x.txt", "AMD Radeon Graphics,gfx942,304,64,2100,65536,32768,33554432,64"),
        ("rocminfo/vega10-2018.txt", ",gfx900,64,64,1600,65536,16384,,64"),
    ] {
        assert_eq!(ingested(std::fs::read(captures.join(file)).unwrap()).rows(AGENTS), [expected]);
    }
}

#[test]
fn a_cut_file_keeps_its_whole_lines_and_says_so() {
    let scratch = ingested(
        "Agent 1\r\n  Name: A CPU\r\n  Device Type: CPU\r\n    L1: 32768(0x8000) KB\r\n\
         Agent 2\r\n  Name: gfx90a\r\n  Device Type: GPU\r\n    L1: 16(0x10) KB\r\n    L2: 81",
    );
    assert_eq!(scratch.rows(AGENTS), [",gfx90a,,,,,16384,,"]);
    assert_eq!(scratch.number("select count(*) from diagnostics where kind = 'cut_file'"), 1);
}
