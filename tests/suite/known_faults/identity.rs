//! What belongs to which capture and which kernel.

use crate::advice::traced::{LOAD, add_capture, answer};
use crate::ingest::captures::FINGERPRINT;
use crate::support::Scratch;
use crate::support::kernels::llvm;

/// rocprof-compute-viewer 29: a capture no longer opened once it was copied to a laptop.
#[test]
fn a_capture_is_the_same_wherever_it_lies_and_on_any_number_of_threads() {
    let scratch = Scratch::with_example();
    scratch.copy(&scratch.path("in"), "a [copy]/för du");
    scratch.ingest().arg("--threads=1").succeeds();
    scratch.run(&["ingest", "a [copy]", "-o", "moved", "--threads=3"]).succeeds();
    assert_eq!(scratch.rows(FINGERPRINT).len(), 1);
    assert_eq!(scratch.rows_in("moved", FINGERPRINT), scratch.rows(FINGERPRINT));
    assert_eq!(scratch.rows_in("in/generated", FINGERPRINT), scratch.rows(FINGERPRINT));
}

/// 6890: the kernels of one code object, as the last two are here, were given one another's names.
#[test]
fn kernels_that_share_a_code_object_keep_their_names_also_when_it_is_stripped() {
    let scratch = Scratch::with_example();
    let dispatches = "select dispatch_id, split_part(name, '(', 1), workgroup_x, lds_bytes >= static_lds_bytes \
                      from dispatches d join kernels k on k.kernel_id = d.kernel_id order by 1";
    let expected = ["1,gemm,256,true", "2,saxpy,256,true", "3,bias_gelu,256,true"];
    assert_eq!(scratch.rows_in("in", dispatches), expected);
    for option in ["--strip-debug", "--strip-all"] {
        let arguments = [option, "in/generated/1000_gfx942_code_object_id_2.out"];
        let Some(_) = llvm("llvm-strip", &scratch.path(""), &arguments) else { return };
        assert_eq!(scratch.rows_in("in", dispatches), expected, "{option}");
    }
}

/// 8850: the ids of one process were taken for those of another.
#[test]
fn processes_with_the_same_ids_add_up_only_where_their_code_is_the_same() {
    let scratch = Scratch::empty();
    // All three have one agent, dispatch, code object id, kernel name and load address.
    for (process, first_line) in [(1, LOAD), (2, "v_mov_b32 v1, v0"), (3, LOAD)] {
        let Some(()) = add_capture(&scratch, process, &[first_line], &[], |_| ()) else { return };
    }
    let mut rows = answer(&scratch, "hotspots", "kernel instruction hits");
    rows.sort();
    assert_eq!(rows, [&format!("k|{LOAD}|2"), "k|s_endpgm|1", "k|s_endpgm|2", "k|v_mov_b32_e32 v1, v0|1"]);
}
