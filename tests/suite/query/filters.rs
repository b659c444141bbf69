//! `--kernel`, `--label` and `--capture`.

use std::fs;

use wavelake::dataset::Dataset;
use wavelake::model::SampleMethod;
use wavelake::query::queries;
use wavelake::tables::{Code, Columns, Timestamp};

use super::fixture::{Fixture, Recording, gemm, tiny};
use super::launches::add_pass;
use super::runs::add_run;
use super::samples::add_samples;

fn fixture() -> Fixture {
    let labels = &[("commit", "b"), ("host", "x")];
    Fixture::new([gemm(), Recording { labels, ..tiny("second", "Gemm_2<'a'>", None) }, tiny("third", "gemmX2", None)])
}

#[test]
fn a_kernel_pattern_is_text_with_wildcards_and_anchors() {
    let fixture = fixture();
    let kernels = |pattern: &str| fixture.columns(&format!("summary --kernel {pattern}"), "kernel");
    assert_eq!(kernels("M_2"), ["Gemm_2<'a'>"]);
    assert_eq!(kernels("^gemm$"), ["gemm"]);
    assert_eq!(kernels("g…m*2"), ["Gemm_2<'a'>", "gemmX2"]);
    assert_eq!(kernels("'a'"), ["Gemm_2<'a'>"]);
}

#[test]
fn every_query_takes_every_filter() {
    let fixture = fixture();
    assert_eq!(fixture.columns("summary --label host=x --label commit=a", "capture"), ["first"]);
    for (sampled, counted, kernel) in [("sampled", "counted", "Gemm_2<'a'>"), ("not chosen", "nor this", "gemm")] {
        add_samples(&fixture, &Recording { name: sampled, kernel, ..gemm() }, SampleMethod::Stochastic);
        add_pass(&fixture, &Recording { name: counted, kernel, ..gemm() }, "gfx942", &[(1, "TCC_HIT", 1.0)]);
    }
    // Each kernel gets slower, so only the filters keep the others out of `regressions`.
    let histories: [(_, _, &[_]); 3] = [
        (["old", "new"], "Gemm_2<'a'>", &[("host", "x")]),
        (["old, not chosen", "new, not chosen"], "gemm", &[("host", "x")]),
        (["old elsewhere", "new elsewhere"], "gemmX2", &[("host", "y")]),
    ];
    for (names, kernel, labels) in histories {
        for (name, night) in names.into_iter().zip(1..) {
            let recorded_at = Timestamp::from_timestamp(night, 0);
            add_run(&fixture, &Recording { name, kernel, labels, recorded_at, ..gemm() }, 1000.0 * night as f64);
        }
    }
    let chosen = ["second", "third", "sampled", "counted", "old", "new", "old elsewhere", "new elsewhere"];
    let ids = chosen.map(|name| format!("--capture {}", fixture.capture_id(name)));
    let ids = ids.join(" ");
    for query in queries() {
        let mut kernels = fixture.columns(&format!("{} --kernel gemm --label host=x {ids}", query.name), "kernel");
        kernels.dedup();
        assert_eq!(kernels, ["Gemm_2<'a'>"], "{}", query.name);
    }
}

#[test]
fn a_filter_that_matches_nothing_says_so() {
    let fixture = fixture();
    let note = |words| fixture.ask(words).succeeds().stderr;
    assert_eq!(
        note("stalls --kernel %"),
        "note: no kernel matches --kernel %; the kernels are Gemm_2<'a'>, gemm, gemmX2\n"
    );
    assert!(note("stalls --label commit=z").starts_with("note: no capture matches --label commit=z;"));
    assert!(note("stalls --capture 5").starts_with("note: no capture matches --capture 5;"));
    assert_eq!(Fixture::new([]).ask("lines").succeeds().stderr, "note: the dataset has no captures\n");
}

#[test]
fn the_files_of_other_captures_are_not_opened() {
    let fixture = fixture();
    let first = fixture.capture_id("first");
    let snapshot = Dataset::open(&fixture.path).unwrap().snapshot().unwrap();
    let others = snapshot.only(|capture| capture.id != first).files(Code::TABLE).unwrap();
    others.iter().for_each(|file| fs::write(&file.path, "damaged").unwrap());
    assert_eq!(fixture.columns("hotspots --label commit=a --limit 1", "total_cycles"), ["5000"]);
    let count = format!("select count(text) as n from code where capture_id in ({first}, 5)");
    assert_eq!(fixture.sql(&count).arg("--format=csv").succeeds().stdout, "n\n5\n");
    let error = fixture.ask("hotspots").exits_with(1).stderr;
    assert!(others.iter().any(|file| error.contains(file.path.file_name().unwrap().to_str().unwrap())), "{error}");
}
