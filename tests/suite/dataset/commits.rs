//! Creating and opening datasets, races, and what crashes leave.

use std::sync::Barrier;
use std::thread;

use super::*;

#[test]
fn a_new_dataset_has_every_table_and_a_temporary_one_goes_away() {
    let dataset = Dataset::temporary().unwrap();
    assert_tidy(&dataset);
    tables::ALL.iter().for_each(|table| assert_eq!(read(&dataset, table).num_rows(), 0));
    let path = dataset.path().to_owned();
    assert!(Dataset::exists_at(&path));
    drop(dataset);
    assert!(!path.exists());
}

#[test]
fn a_foreign_folder_is_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let notes = folder.path().join("notes.txt");
    fs::write(&notes, "mine").unwrap();
    assert!(Dataset::open_or_create(&folder).unwrap_err().to_string().contains("is not a dataset"));
    assert!(Dataset::open(&folder).unwrap_err().to_string().contains("is not a dataset"));
    assert!(Dataset::open_or_create(&notes).unwrap_err().to_string().contains("notes.txt"));
    assert_eq!(entries(&folder), [notes]);
}

#[test]
fn no_dataset_is_made_in_the_table_of_another() {
    let dataset = Dataset::temporary().unwrap();
    let error = Dataset::open_or_create(dataset.path().join("waves/new/sub")).unwrap_err();
    assert!(error.to_string().contains("is a table of another dataset"), "{error}");
    assert_tidy(&dataset);
}

#[test]
fn a_copy_that_dropped_empty_folders_can_be_added_to() {
    let dataset = Dataset::temporary().unwrap();
    ["_commits", "_staging"].iter().for_each(|name| fs::remove_dir(dataset.path().join(name)).unwrap());
    store(&dataset, submission("a"));
    assert_eq!(stored(&dataset), "a");
}

#[test]
fn a_damaged_manifest_is_named() {
    let dataset = Dataset::temporary().unwrap();
    store(&dataset, submission("a"));
    let manifest = entries(dataset.path().join("_commits")).remove(0);
    let sound = fs::read_to_string(&manifest).unwrap();
    for damaged in [&sound[..20], &sound.replace("\"counters\"", "\"../counters\"")] {
        fs::write(&manifest, damaged).unwrap();
        let error = Dataset::open(dataset.path()).unwrap().snapshot().unwrap_err();
        assert_eq!(error.to_string(), format!("{} is damaged", manifest.display()));
    }
}

#[test]
fn a_creation_that_was_cut_short_is_finished() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("_wavelake.lock"), "").unwrap();
    fs::create_dir(folder.path().join("counters")).unwrap();
    fs::write(folder.path().join("counters/0-empty-0.parquet"), "PAR").unwrap();
    assert_eq!(stored(&Dataset::open_or_create(&folder).unwrap()), "");
}

/// Each thread has its own handle and its own file locks, as a process would.
#[test]
fn eight_writers_create_and_fill_one_dataset() {
    let folder = tempfile::tempdir().unwrap();
    let (path, start) = (&folder.path().join("new/dataset"), &Barrier::new(8));
    thread::scope(|scope| {
        for own in ["a", "ab", "abc", "abc", "d", "e", "de", "f"] {
            scope.spawn(move || {
                start.wait();
                let dataset = Dataset::open_or_create(path).unwrap();
                for letters in [own, "z"] {
                    if let Some(attempt) = try_begin(&dataset, submission(letters)).unwrap() {
                        attempt.commit(Health::Ok).unwrap();
                    }
                }
            });
        }
    });
    let dataset = Dataset::open(path).unwrap();
    assert_eq!(stored(&dataset), "abcdefz");
    assert_eq!(dataset.snapshot().unwrap().captures().len(), 4);
}

#[test]
fn the_later_of_two_commits_is_judged_again() {
    let cases = [
        ("ab", Some(Outcome::LostRace), "ab", "first=1 second=2"),
        ("a", Some(Outcome::LostRace), "ab", "first=1 second=2"),
        ("abc", Some(Outcome::Committed), "abc", "first=1 second=2"),
        ("bc", None, "ab", "first=1"),
    ];
    for (letters, outcome, rows, expected_labels) in cases {
        let dataset = Dataset::temporary().unwrap();
        let other = Dataset::open(dataset.path()).unwrap();
        let slow = begin(&other, labelled(letters, "second", "2"));
        store(&dataset, labelled("ab", "first", "1"));
        assert_eq!(slow.commit(Health::Ok).ok(), outcome);
        assert_eq!((stored(&dataset), labels(&dataset)), (rows.into(), expected_labels.into()));
    }
}

#[test]
fn an_attempt_that_is_dropped_or_unfinished_leaves_nothing() {
    let dataset = Dataset::temporary().unwrap();
    drop(begin(&dataset, submission("a")));
    assert_eq!(stored(&dataset), "");

    let attempt = begin(&dataset, submission("a"));
    let mut rows = Counters::default();
    rows.push(counter("b"));
    attempt.writer(1).write(&mut rows).unwrap();
    assert!(attempt.commit(Health::Ok).unwrap_err().to_string().contains("not written to its end"));
    assert_eq!(stored(&dataset), "");
}

#[test]
fn a_commit_that_fails_takes_its_files_back() {
    let dataset = Dataset::temporary().unwrap();
    let attempt = begin(&dataset, labelled("a", "run", "1"));
    let (labels, away) = (dataset.path().join("labels"), dataset.path().join("away"));
    fs::rename(&labels, &away).unwrap();
    assert!(attempt.commit(Health::Ok).is_err());
    fs::rename(&away, &labels).unwrap();
    store(&dataset, submission("b"));
    assert_eq!(stored(&dataset), "b");
}

#[test]
fn threads_write_parts_and_an_empty_part_leaves_no_file() {
    let dataset = Dataset::temporary().unwrap();
    let attempt = begin(&dataset, submission("a"));
    thread::scope(|scope| {
        for (part, letters) in [(1, "bc"), (2, ""), (3, "d")] {
            let attempt = &attempt;
            scope
                .spawn(move || write::<Counters>(attempt, part, files(letters).iter().map(|file| counter(&file.name))));
        }
    });
    attempt.commit(Health::Ok).unwrap();
    assert_eq!(stored(&dataset), "abcd");
    assert_eq!(dataset.snapshot().unwrap().files(Counters::TABLE).unwrap().len(), 3);
}

#[test]
fn what_dead_writers_left_is_cleared_and_nothing_else() {
    let dataset = Dataset::temporary().unwrap();
    let counters = || dataset.snapshot().unwrap().files(Counters::TABLE).unwrap().remove(0).path;
    store(&dataset, submission("a"));
    let (superseded, bytes) = (counters(), fs::read(counters()).unwrap());
    store(&dataset, submission("ab"));
    let living = begin(&dataset, submission("c"));

    // One died just after its commit, one while it moved its files, and one before it had a lock file.
    let committed = counters().file_name().unwrap().to_str().unwrap().split('-').nth(1).unwrap().to_owned();
    for attempt in [committed.as_str(), "dead"] {
        fs::create_dir(dataset.path().join("_staging").join(attempt)).unwrap();
        fs::write(dataset.path().join("_staging").join(attempt).join("lock"), "").unwrap();
    }
    fs::create_dir(dataset.path().join("_staging/unlocked")).unwrap();
    let foreign = dataset.path().join("counters/7-other-0.parquet");
    for path in [&superseded, &dataset.path().join("counters/7-dead-0.parquet"), &foreign] {
        fs::write(path, &bytes).unwrap();
    }

    assert!(try_begin(&Dataset::open(dataset.path()).unwrap(), submission("a")).unwrap().is_none());
    fs::remove_file(foreign).unwrap();
    living.commit(Health::Ok).unwrap();
    assert_eq!(stored(&dataset), "abc");
}
