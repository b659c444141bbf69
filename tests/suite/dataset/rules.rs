//! The rules for ingesting again.

use super::*;

fn with(letters: &str, supporting: &str, options: &str) -> Submission {
    Submission { supporting: files(supporting), options: options.to_owned(), ..submission(letters) }
}

#[test]
fn each_kind_of_second_ingest_has_its_result() {
    let forced = |submission| Submission { replace: true, ..submission };
    let edited = |name: &str| FileDigest { name: name.to_owned(), digest: digest(b"edited") };
    let cases = [
        (with("ba", "x", ""), "known", "abc"),
        (with("a", "", ""), "known", "abc"),
        (forced(with("a", "x", "")), "known", "abc"),
        (with("d", "x", ""), "new", "abcd"),
        (Submission { measurements: vec![edited("a")], ..submission("a") }, "new", "aabc"),
        (with("abd", "x", ""), "revision", "abcd"),
        (with("ab", "xy", ""), "revision", "abc"),
        (Submission { supporting: vec![edited("x")], ..submission("ab") }, "revision", "abc"),
        (with("ab", "x", "other"), "revision", "abc"),
        (with("abc", "x", ""), "revision", "abc"),
        (with("ad", "x", ""), "refused", "abc"),
        (with("ac", "x", ""), "refused", "abc"),
        (with("a", "xy", ""), "refused", "abc"),
        (with("a", "x", "other"), "refused", "abc"),
        (with("abd", "", ""), "refused", "abc"),
        (with("ab", "y", ""), "refused", "abc"),
        (forced(with("ad", "x", "")), "revision", "acd"),
        (forced(with("ac", "", "")), "revision", "ac"),
    ];
    for (second, expected, expected_rows) in cases {
        let dataset = Dataset::temporary().unwrap();
        store(&dataset, with("ab", "x", ""));
        let first_id = dataset.snapshot().unwrap().captures().next().unwrap().id;
        store(&dataset, submission("c"));
        let result = match try_begin(&dataset, second.clone()) {
            Ok(None) => "known",
            Ok(Some(attempt)) => {
                let result = if attempt.replaces() { "revision" } else { "new" };
                assert_eq!(attempt.commit(Health::Ok).unwrap(), Outcome::Committed);
                result
            }
            Err(error) => {
                let message = error.to_string();
                assert!(
                    message.contains(&format!("{first_id} (\"ab\")")) && message.contains("--replace"),
                    "{message}"
                );
                "refused"
            }
        };
        assert_eq!((result, stored(&dataset).as_str()), (expected, expected_rows), "{second:?}");
    }
}

#[test]
fn labels_apply_to_a_known_capture_and_carry_over() {
    let dataset = Dataset::temporary().unwrap();
    begin(&dataset, labelled("ab", "run", "1")).commit(Health::Partial).unwrap();
    for (key, value, changes) in [("run", "1", false), ("run", "2", true), ("host", "x", true)] {
        let admission = dataset.admit(labelled("a", key, value)).unwrap();
        assert!(matches!(admission, Admission::Known { relabelled, .. } if relabelled == changes));
    }
    assert_eq!((stored(&dataset), labels(&dataset)), ("ab".into(), "host=x run=2".into()));
    let snapshot = Dataset::open(dataset.path()).unwrap().snapshot().unwrap();
    let capture = snapshot.captures().exactly_one().ok().unwrap();
    assert_eq!((capture.name.as_str(), capture.revision, capture.health), ("ab", 3, Health::Partial));
    assert_eq!(capture.labels["run"], "2");

    store(&dataset, labelled("abc", "host", "y"));
    assert_eq!((stored(&dataset), labels(&dataset)), ("abc".into(), "host=y run=2".into()));
}

#[test]
fn captures_merge_only_if_no_label_is_lost() {
    let dataset = Dataset::temporary().unwrap();
    store(&dataset, labelled("a", "run", "1"));
    store(&dataset, labelled("b", "run", "2"));
    assert!(dataset.admit(submission("ab")).unwrap_err().to_string().contains("label \"run\""));
    store(&dataset, labelled("ab", "run", "3"));
    assert_eq!((stored(&dataset), labels(&dataset)), ("ab".into(), "run=3".into()));
}

#[test]
fn files_that_were_dropped_can_come_back() {
    let dataset = Dataset::temporary().unwrap();
    store(&dataset, submission("a"));
    store(&dataset, submission("ab"));
    store(&dataset, Submission { replace: true, ..submission("bc") });
    assert_eq!(stored(&dataset), "bc");
    store(&dataset, submission("a"));
    assert_eq!(stored(&dataset), "abc");
}

#[test]
fn the_id_depends_only_on_the_measurement_files() {
    let dataset = Dataset::temporary().unwrap();
    let id = |submission| begin(&dataset, submission).capture_id();
    assert_eq!(id(submission("ab")), id(with("ba", "x", "other")));
    let ids = ('a'..='z').map(|letter| id(submission(&letter.to_string()))).collect_vec();
    assert!(ids.iter().all_unique() && ids.iter().all(|id| (1..1 << 53).contains(id)));
    assert!(dataset.admit(submission("")).is_err());
}
