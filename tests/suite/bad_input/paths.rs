//! No path that a capture holds is opened. Each here leads to a pipe, which would block whoever did.

use std::os::unix::fs::symlink;

use serde_json::json;

use super::{CODE, KERNEL_TRACE, TRACE, capped, make_pipe, of_example};
use crate::import::{results_json, rocpd};
use crate::support::Scratch;
use crate::support::kernels::build_kernel;

#[test]
fn pipes_devices_and_links_among_the_inputs_are_not_opened() {
    let scratch = Scratch::with_example();
    let trace = |engine: i32| format!("in/generated/1000_4242_shader_engine_{engine}_1.att");
    make_pipe(&scratch, &trace(2));
    make_pipe(&scratch, "in/no input");
    make_pipe(&scratch, "private/pipe");
    scratch.write("private/1_kernel_trace.csv", KERNEL_TRACE);
    for (target, link) in [
        ("/dev/zero", trace(3)),
        ("../../private/pipe", trace(4)),
        ("../no input", trace(5)),
        ("1000_4242_shader_engine_6_1.att", trace(6)),
        ("nowhere", trace(7)),
        ("../private", "in/out".to_owned()),
        ("..", "in/generated/loop".to_owned()),
    ] {
        symlink(target, scratch.path(&link)).unwrap();
    }
    let (status, said) = capped(&scratch, "ingest in -o ds");
    assert!(status == 0 && (2..=7).all(|engine| said.contains(&trace(engine))), "{said}");
    assert_eq!(
        scratch.rows("select name, health, (select count(*) from traces) from captures"),
        ["generated/1000,partial,6"]
    );
}

#[test]
fn a_pipe_or_a_device_that_is_named_is_refused() {
    let scratch = Scratch::with_example();
    make_pipe(&scratch, "pipe");
    for path in ["pipe", "/dev/zero"] {
        for line in ["ingest {} -o ds", "hotspots {}", "disasm {}", "ingest in -o ds --code-object {}"] {
            let (status, said) = capped(&scratch, &line.replace("{}", path));
            assert!(status == 1 && said.contains(path) && said.contains("not a regular file"), "{line}\n{said}");
        }
    }
}

#[test]
fn paths_in_records_listings_and_snapshots_are_only_text() {
    let scratch = Scratch::empty();
    make_pipe(&scratch, "pipe");
    make_pipe(&scratch, "root/inner");
    let absolute = scratch.path("pipe").display().to_string();
    let paths = [absolute.as_str(), "../pipe", "../../pipe", "inner"];
    let (uri, sources) =
        (format!("file://{absolute}#offset=0&size=9"), paths.map(|path| format!("{path}:1")).join(" -> "));

    let mut process = results_json::process();
    process["code_objects"][1]["uri"] = json!(uri);
    process["strings"]["pc_sample_comments"] = json!([sources]);
    process["strings"]["att_filenames"] = json!(paths);
    process["strings"]["code_object_snapshot_filenames"] = json!(["", absolute]);
    scratch.write("in/1_results.json", results_json::file(&[process]));
    let with_uri = |database: &rusqlite::Connection| {
        _ = database.execute("UPDATE rocpd_info_code_object_a SET uri = ?1", [&uri]).unwrap()
    };
    scratch.write("in/2_results.db", rocpd::generated(with_uri));
    let loads = paths.map(|path| format!("0x7f0000200000 0x4000 2 {path}\n")).concat();
    scratch.write("in/3_kernel.txt", format!("k dispatch[2] GPU[0]: k.kd\n{loads}0x7f0000200000 0x4000 2 {uri}\n"));
    scratch.write("in/3_se0.att", of_example(TRACE));
    for (name, json) in [
        ("code.json", json!({"code": [["s_endpgm", 0, 1, sources, 1, 4096, 1, 4, 0, 0]]})),
        ("snapshots.json", json!({"inner": absolute, "pipe": "../../pipe"})),
        ("filenames.json", json!({"wave_filenames": {"0": {"0": {"0": {"0": [absolute], "1": ["../../pipe"]}}}}})),
    ] {
        scratch.write(&format!("in/other/ui_output_agent_4_dispatch_1/{name}"), json.to_string());
    }

    for line in ["ingest in -o ds --source-root root", "annotate ds", "report ds -o report.html"] {
        let (status, said) = capped(&scratch, line);
        assert_eq!(status, 0, "{said}");
    }
    assert_eq!(scratch.rows("select count(*) as n, (select count(*) from source_lines) from captures"), ["4,0"]);
    assert_eq!(scratch.number(&format!("select count(distinct capture_id) from code where file = '{absolute}'")), 2);
}

#[test]
fn neither_sources_nor_split_debug_information_are_opened_where_dwarf_says() {
    let scratch = Scratch::empty();
    let (private, object) = (scratch.path("private").display().to_string(), scratch.path(&format!("in/1_{CODE}")));
    let options = [
        "-fdebug-compilation-dir=".to_owned() + &private,
        format!("-fdebug-prefix-map={}={private}", crate::support::kernels::example("kernels").display()),
    ];
    let split = ["-Xclang", "-split-dwarf-file", "-Xclang", "k.dwo"];
    let options = [&options.each_ref().map(String::as_str)[..], &split].concat();
    let Some(()) = build_kernel("elementwise.hip", "gfx942", &object, &options) else { return };
    ["elementwise.hip", "device.h", "k.dwo"].iter().for_each(|name| make_pipe(&scratch, &format!("private/{name}")));
    scratch.write(&format!("in/1_{TRACE}"), of_example(TRACE));
    for line in ["ingest in -o ds", "annotate in", &format!("disasm in/1_{CODE}")] {
        assert_eq!(capped(&scratch, line).0, 0);
    }
    assert!(scratch.number(&format!("select count(*) from code where file = '{private}/elementwise.hip'")) > 0);
}
