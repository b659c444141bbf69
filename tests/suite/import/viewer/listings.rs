//! The layouts of `code.json`.

use serde_json::{Value, json};
use wavelake::import::code_json;
use wavelake::import::listing::{ListedSamples, ListedTotals, ListingRow};
use wavelake::import::viewer::Files;
use wavelake::model::DiagnosticKind;

use crate::import::mutations::input;
use crate::support::Scratch;

fn read(text: &str) -> (Vec<ListingRow>, Option<DiagnosticKind>) {
    let (rows, finding) = code_json::read(&input(&Scratch::empty(), "code.json", text));
    (rows, finding.map(|finding| finding.kind))
}

fn only_row(file: Value) -> ListingRow {
    let (mut rows, finding) = read(&file.to_string());
    assert_eq!((rows.len(), finding), (1, None));
    rows.remove(0)
}

#[test]
fn totals_are_those_that_the_release_wrote() {
    let old = only_row(json!({"code": [[" s_nop 0 ", 0, 5, "a.cpp:3", 2, 4096, 7, 28]]}));
    let totals = ListedTotals { hits: 7, latency: 28, stall: None, idle: None };
    let (text, source) = ("s_nop 0".into(), "a.cpp:3".into());
    let (vaddr, index) = (Some(4096), Some(5));
    assert_eq!(old, ListingRow { text, source, code_object_id: 2, vaddr, index, totals: Some(totals), samples: None });
    let new = only_row(json!({"code": [["s_nop 0", 0, 5, "a.cpp:3", 2, 4096, 7, 28, 8, 9]]}));
    assert_eq!(new, ListingRow { totals: Some(ListedTotals { stall: Some(8), idle: Some(9), ..totals }), ..old });
    assert_eq!(read(r#"{"code":null}"#), (vec![], None));
}

#[test]
fn a_listing_is_parsed_once_while_it_is_held() {
    let scratch = Scratch::empty();
    let save = |text| input(&scratch, "code.json", json!({"code": [[text, 0, 1, "", 2, 8, 1, 4]]}).to_string());
    let files = Files::from_iter([("code.json".to_owned(), save("s_nop 0"))]);
    let text = || files.listing().unwrap().read().0[0].text.clone();
    let held = files.listing();
    assert_eq!(text(), "s_nop 0");
    save("s_nop 1");
    assert_eq!(text(), "s_nop 0");
    drop(held);
    assert_eq!(text(), "s_nop 1");
}

#[test]
fn a_row_past_the_limit_ends_the_listing() {
    let text = format!(r#"{{"code":[["s_nop 0",0,1,"",2,8,1,4],["{}",0,2,"",2,12,1,4]]}}"#, "x".repeat(64 << 20));
    let (rows, finding) = code_json::read(&input(&Scratch::empty(), "code.json", text));
    assert_eq!(rows.len(), 1);
    assert!(finding.unwrap().message.contains("a value is longer than the limit of 64 MiB"));
}

#[test]
fn a_listing_of_samples_has_no_totals() {
    let row = only_row(
        json!({"code": [["s_nop 0", 0, 1, "", 2, 8, 9, 0, 0, 0, 2, 3, [0, 1, 0, 2, 0, 0, 0, 0, 0, 0], "new"]]}),
    );
    let samples = ListedSamples { unexplained: 4, issued: 2, stalled: [0, 1, 0, 2, 0, 0, 0, 0, 0, 0] };
    assert_eq!((row.totals, row.samples), (None, Some(samples)));
}

#[test]
fn rocprofv2s_line_numbers_are_not_addresses() {
    let row = only_row(json!({"code": [["s_nop 0", 0, 1, "", 17, 40, 7, 28]], "top_n": []}));
    assert_eq!((row.code_object_id, row.vaddr, row.index), (0, None, Some(40)));
}

#[test]
fn a_cut_listing_keeps_its_whole_rows() {
    let (rows, finding) = read(r#"{"code":[["s_nop 0",0,1,"",2,4096,7,28,0,0],["s_endpgm",0,2,"",2,4100,7,2"#);
    assert_eq!((rows.len(), rows[0].vaddr, finding), (1, Some(4096), Some(DiagnosticKind::CutFile)));
}
