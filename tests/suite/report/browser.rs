//! The page, used in Chromium.

use std::os::unix::fs::MetadataExt;
use std::process::Command;

use serde_json::{Value, json};
use wavelake::model::SampleMethod;

use super::looping;
use crate::query::fixture::{Fixture, Recording, gemm};
use crate::query::samples::add_samples;
use crate::support::{Scratch, Wavelake, has_program};

const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
    --disable-component-update --disable-sync --window-size=1400,900 --virtual-time-budget=2000 --dump-dom";

/// Runs the function of that name in `steps.js` on the report, and gives what it returns.
fn use_page(report: Wavelake, steps: &str) -> Option<Value> {
    if !has_program("chromium") {
        return None;
    }
    let page = report.args(["-o", "-"]).succeeds().stdout;
    let scratch = Scratch::empty();
    let script = format!("<script>{}\nrun({steps});</script></body>", include_str!("steps.js"));
    let watcher = "<body><script>const errors = []; onerror = message => { errors.push(message); };</script>";
    scratch.write("page.html", page.replacen("<body>", watcher, 1).replacen("</body>", &script, 1));
    let is_root = scratch.path("page.html").metadata().unwrap().uid() == 0;
    let output = Command::new("chromium")
        .args(FLAGS.split_whitespace().chain(is_root.then_some("--no-sandbox")))
        .arg(format!("--user-data-dir={}", scratch.path("profile").display()))
        .arg(scratch.path("page.html"))
        .output()
        .unwrap();
    let dom = String::from_utf8(output.stdout).unwrap();
    let result =
        dom.split_once("data-result=\"").unwrap_or_else(|| panic!("{}", String::from_utf8_lossy(&output.stderr)));
    let result = percent_encoding::percent_decode_str(result.1.split('"').next().unwrap()).decode_utf8().unwrap();
    let [errors, found]: [Value; 2] = serde_json::from_str(&result).unwrap();
    assert_eq!(errors, json!([]));
    Some(found)
}

#[test]
fn links_lead_both_ways_and_the_timeline_zooms() {
    let scratch = Scratch::with_example();
    let Some(found) = use_page(scratch.run(&["report", "in"]), "exploreTheExample") else { return };
    let expected = json!({
        "sections": ["findings", "stalls", "code", "flame", "loops", "timeline"],
        "atFirst": ["0x1894", "/kernels/tile.h:22"],
        "loadOfTheWait": ["0x1860", "/kernels/tile.h:14"],
        "waitOfTheLoad": ["0x1894", "/kernels/tile.h:22"],
        "callSite": ["0x1894", "/kernels/gemm.hip:12"],
        "ofTheLine": ["0x18c4", "0x18c8"],
        "ofTheInstruction": ["0x18c8", "/kernels/device.h:24"],
        "ofTheFinding": ["0x1894", "/kernels/tile.h:22"],
        "flameZoomed": ["gemm", "load_tile"],
        "ofTheFlame": "/kernels/tile.h:23",
        "mostBlamed": "0x1860",
        "axes": ["iteration", "cycles"],
        "zoom": [0.5, 0.25, 1],
        "zoomRedraws": true,
        "secondKernel": "saxpy",
    });
    assert_eq!(found, expected);
}

#[test]
fn a_dataset_without_detail_says_what_it_lacks() {
    let scratch = Scratch::with_example();
    scratch.ingest().arg("--rollups-only").succeeds();
    let Some(found) = use_page(scratch.run(&["report", "ds"]), "read") else { return };
    for expected in ["does not hold their states", "does not hold each iteration", "3,003 cycles an iteration"] {
        assert!(found["text"].as_str().unwrap().contains(expected), "{expected} is not in {found}");
    }
}

#[test]
fn samples_alone_make_a_page_on_which_text_stays_text() {
    const NAME: &str = "</script><!--<img src=x> \"&amp;' /* script */\u{202e}";
    let mut recording = Recording { name: NAME, kernel: NAME, hash: None, ..gemm() };
    (recording.instructions[1].text, recording.instructions[1].frames) = (Some(NAME), &[(NAME, 1)]);
    let fixture = Fixture::new([]);
    add_samples(&fixture, &recording, SampleMethod::Stochastic);
    let Some(found) = use_page(fixture.ask("report"), "read") else { return };
    assert_eq!(found["sections"], json!(["findings", "stalls", "code", "flame"]));
    assert_eq!(found["names"], json!(vec![NAME.replace('\u{202e}', r"\u202e"); 3]));
    assert!(!found["text"].as_str().unwrap().contains('\u{202e}'));
    assert_eq!((&found["images"], &found["refused"]), (&json!(0), &json!("connect-src")));
    assert!(found["text"].as_str().unwrap().contains("60.0%"), "{found}");
}

#[test]
fn a_report_against_a_baseline_opens_with_the_diff() {
    let (Some(before), Some(after)) = (looping(4), looping(8)) else { return };
    let report = || after.run(&["report", "ds"]);
    let unchosen = report().args(["--before", "a=b", "-o", "-"]).exits_with(1).stderr;
    assert!(unchosen.contains("--before needs --against"), "{unchosen}");
    let against = || report().arg("--against").arg(before.path("ds"));
    assert!(against().args(["--before", "a=b", "-o", "-"]).exits_with(1).stderr.contains("before: no capture matches"));

    let Some(found) = use_page(against(), "compare") else { return };
    let spans = [&before, &after].map(|side| side.number("select end_time - begin_time from traces"));
    assert_eq!(found, json!({ "heading": "Comparison", "spans": spans, "kernel": "k" }));
}
