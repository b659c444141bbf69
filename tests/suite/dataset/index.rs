//! The index saves opening files, and never changes an answer.

use wavelake::dataset::{Depth, Extent};
use wavelake::query::Session;

use super::*;

const LETTERS: &str = "abcdefghijklmnopqrst";

/// A capture for each letter, with the letter as its label.
fn indexed() -> Dataset {
    let dataset = Dataset::temporary().unwrap();
    LETTERS.chars().map(String::from).for_each(|letter| store(&dataset, labelled(&letter, "letter", &letter)));
    dataset.update_index().unwrap();
    dataset
}

fn reopened(dataset: &Dataset) -> Dataset {
    Dataset::open(dataset.path()).unwrap()
}

fn letters_in(session: &mut Session) -> String {
    let batches = session.sql("select value from labels order by value").unwrap();
    batches.flat_map(|batch| texts(&batch.unwrap(), "value")).join("")
}

fn letters(dataset: &Dataset) -> String {
    letters_in(&mut Session::new(reopened(dataset)).unwrap())
}

fn id(dataset: &Dataset, name: &str) -> i64 {
    dataset.snapshot().unwrap().captures().find(|capture| capture.name == name).unwrap().id
}

fn faults(dataset: &Dataset) -> Vec<String> {
    dataset.verify(Depth::Rows).unwrap().faults
}

#[test]
fn readers_and_writers_need_no_file_of_an_indexed_capture() {
    let dataset = indexed();
    let kept = format!("{}-1.json", id(&dataset, "a"));
    let files = [entries(dataset.path().join("labels")), entries(dataset.path().join("_commits"))].concat();
    files.iter().filter(|file| !file.ends_with(&kept)).for_each(|file| fs::write(file, "unread").unwrap());
    assert_eq!(letters(&dataset), LETTERS);
    assert!(try_begin(&reopened(&dataset), submission("a")).unwrap().is_none());
    store(&reopened(&dataset), labelled("az", "letter", "z"));
    assert_eq!(letters(&dataset), "bcdefghijklmnopqrstz");
}

#[test]
fn an_open_session_adds_the_commits_that_the_index_lacks() {
    let dataset = indexed();
    let mut session = Session::new(reopened(&dataset)).unwrap();
    assert_eq!(letters_in(&mut session), LETTERS);

    store(&dataset, labelled("u", "letter", "u"));
    store(&dataset, labelled("bc", "letter", "v"));
    dataset.edit_labels(id(&dataset, "d"), &[("letter".into(), "w".into())].into(), &[]).unwrap();
    let snapshot = dataset.snapshot().unwrap();
    assert!(dataset.prune(snapshot.capture(id(&dataset, "e")).unwrap(), Extent::Whole).unwrap());
    let expected = "afghijklmnopqrstuvw";
    assert_eq!(letters_in(&mut session), expected);

    for _ in 0..3 {
        assert_eq!(dataset.rebuild_index().unwrap(), expected.len());
        assert_eq!([letters_in(&mut session), letters(&dataset)], [expected; 2]);
    }
    let lists =
        entries(dataset.path().join("_index")).into_iter().filter(|file| file.extension().unwrap() == "msgpack");
    assert_eq!(lists.count(), 2, "older generations are removed");
    assert_eq!(faults(&dataset), [""; 0]);
}

#[test]
fn a_damaged_or_missing_index_changes_no_answer() {
    let dataset = indexed();
    for object in entries(dataset.path().join("_index")) {
        let sound = fs::read(&object).unwrap();
        let mut flipped = sound.clone();
        flipped[sound.len() / 2] ^= 1;
        for damaged in [&flipped[..], &[]] {
            fs::write(&object, damaged).unwrap();
            assert_eq!(letters(&dataset), LETTERS);
            assert!(faults(&dataset).concat().contains(&format!("{} is damaged", object.display())));
        }
        fs::write(&object, sound).unwrap();
    }
    fs::remove_dir_all(dataset.path().join("_index")).unwrap();
    assert_eq!(letters(&dataset), LETTERS);
    assert_eq!(faults(&dataset), [""; 0]);
}

#[test]
fn the_index_of_other_commits_is_ignored_and_then_replaced() {
    let (dataset, other) = (Dataset::temporary().unwrap(), indexed());
    store(&dataset, labelled("a", "letter", "x"));
    fs::rename(other.path().join("_index"), dataset.path().join("_index")).unwrap();
    assert_eq!(letters(&dataset), "x");
    assert!(faults(&dataset).concat().contains("the index disagrees"));
    reopened(&dataset).update_index().unwrap();
    assert_eq!(faults(&dataset), [""; 0]);
}

#[test]
fn a_capture_that_changed_since_it_was_chosen_is_not_pruned() {
    let dataset = Dataset::temporary().unwrap();
    store(&dataset, submission("a"));
    let chosen = dataset.snapshot().unwrap();
    assert!(try_begin(&dataset, labelled("a", "keep", "yes")).unwrap().is_none());
    assert!(!dataset.prune(chosen.captures().next().unwrap(), Extent::Whole).unwrap());
    assert_eq!(stored(&dataset), "a");
}

#[test]
fn statements_outlast_the_replacement_of_their_files() {
    let dataset = Dataset::temporary().unwrap();
    store(&dataset, submission("a"));
    let mut session = Session::new(reopened(&dataset)).unwrap();
    std::thread::scope(|scope| {
        let revise = |round: u32| store(&dataset, Submission { options: round.to_string(), ..submission("a") });
        let writer = scope.spawn(move || (0..150).for_each(revise));
        while !writer.is_finished() {
            let batches = session.sql("select name from counters").unwrap();
            assert_eq!(batches.flat_map(|batch| texts(&batch.unwrap(), "name")).collect_vec(), ["a"]);
        }
    });
}
