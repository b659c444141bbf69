//! An SQLite file can hold programs and paths besides its rows. Only the rows are used.

use std::os::unix::fs::symlink;

use rusqlite::Connection;

use super::{assert_ingest_says, capped};
use crate::import::rocpd::{add_process, generated};
use crate::ingest::packed::tar;
use crate::support::Scratch;

const DATABASE: &str = "in/1_results.db";
const ENDLESS: &str =
    "WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n) SELECT id, 'other' AS guid FROM n";

fn changed_by(sql: &str) -> Scratch {
    let scratch = Scratch::empty();
    scratch.write(DATABASE, generated(|database| database.execute_batch(sql).unwrap()));
    scratch
}

#[test]
fn a_view_or_a_virtual_table_in_place_of_a_table_is_not_run() {
    let view = format!("CREATE VIEW rocpd_info_agent_a AS {ENDLESS}");
    let disguised =
        format!("{view}; PRAGMA writable_schema = ON; UPDATE sqlite_schema SET type = 'table' WHERE type = 'view'");
    let searched = format!(
        "CREATE VIEW v AS {ENDLESS}; CREATE VIRTUAL TABLE rocpd_info_agent_a USING fts5(guid, content=v, content_rowid=id)"
    );
    for sql in [view, disguised, searched] {
        let scratch = changed_by(&format!("DROP TABLE rocpd_info_agent_a; {sql}"));
        assert_ingest_says(&scratch, 0, DATABASE, "its agents cannot all be read");
        assert_eq!(scratch.number("select count(*) from pc_samples"), 5);
    }
}

#[test]
fn triggers_and_generated_columns_are_not_run() {
    let scratch = changed_by(&format!(
        "CREATE TRIGGER t AFTER UPDATE ON rocpd_info_agent_a BEGIN SELECT count(*) FROM ({ENDLESS}); END;
         PRAGMA writable_schema = ON;
         UPDATE sqlite_schema SET sql = rtrim(sql, ')') || ', huge AS (hex(zeroblob(400000000 + id))))'
         WHERE name = 'rocpd_info_agent_a'"
    ));
    let before = scratch.read(DATABASE);
    assert_eq!(capped(&scratch, "ingest in -o ds").0, 0);
    assert_eq!((scratch.rows("select target from agents"), scratch.read(DATABASE)), (vec!["gfx942".into()], before));
}

#[test]
fn repeated_keys_meet_the_limit_on_work() {
    let copies = |table, columns, values| {
        format!(
            "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 20000)
             INSERT INTO rocpd_{table}_a ({columns}) SELECT {values} FROM n;"
        )
    };
    let sql = copies("kernel_dispatch", "dispatch_id, event_id", "5, 1")
        + &copies("pmc_event", "event_id, pmc_id, value", "1, 1, 1");
    assert_ingest_says(&changed_by(&sql), 0, DATABASE, "more than the limit of 32 steps a byte");
}

#[test]
fn processes_in_one_database() {
    let sql = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 10000)
               INSERT INTO rocpd_info_process_a (guid) SELECT 'guid' || i FROM n";
    assert_ingest_says(&changed_by(sql), 1, DATABASE, "more processes than the limit of 10000");
}

#[test]
fn text_in_another_encoding_is_kept_and_a_sum_with_a_null_is_no_number() {
    let scratch = changed_by(
        "UPDATE rocpd_info_code_object_a SET uri = CAST(x'636166e9' AS TEXT);
         UPDATE rocpd_pmc_event_a SET value = NULL WHERE id = 1",
    );
    assert_ingest_says(&scratch, 0, DATABASE, "counter values that are no numbers");
    assert_eq!(scratch.rows("select uri from code_objects"), ["caf\u{fffd}"]);
    assert_eq!(scratch.rows("select name from counters"), ["SQ_WAVES"]);
}

/// A database whose rows are all still in its write-ahead log, and that log.
fn killed() -> [Vec<u8>; 2] {
    let scratch = Scratch::empty();
    let database = Connection::open(scratch.path("live.db")).unwrap();
    database.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF").unwrap();
    add_process(&database, "a");
    [scratch.read("live.db"), scratch.read("live.db-wal")]
}

#[test]
fn a_log_is_found_in_an_archive_and_not_through_a_link() {
    let (scratch, [database, log]) = (Scratch::empty(), killed());
    scratch.write("a.tar", tar([("1_results.db-wal".into(), log.clone()), ("1_results.db".into(), database.clone())]));
    assert_eq!(scratch.rows_in("a.tar", "select count(*) from pc_samples"), ["5"]);

    scratch.write(DATABASE, database);
    scratch.write("private/log", log);
    symlink("../private/log", scratch.path("in/1_results.db-wal")).unwrap();
    assert_ingest_says(&scratch, 1, DATABASE, "its -wal file is a link");
}

/// SQLite deletes a super-journal once it has rolled back the last journal that the super-journal lists.
#[test]
fn a_journal_cannot_have_another_file_deleted() {
    const MAGIC: [u8; 8] = [0xD9, 0xD5, 0x05, 0xF9, 0x20, 0xA1, 0x63, 0xD7];
    let (scratch, victim) = (changed_by(""), "private/other.db-mj123456912");
    let own_name = scratch.path("private/gone.db-journal").display().to_string() + "\0";
    scratch.write(victim, &own_name);
    let (path, pages) = (scratch.path(victim).display().to_string(), scratch.read(DATABASE).len() as u32 / 512);
    let numbers = |numbers: &[u32]| numbers.iter().flat_map(|number| number.to_be_bytes()).collect::<Vec<_>>();
    let header = [&MAGIC[..], &numbers(&[0, 0, pages, 512, 512]), &[0; 484]].concat();
    let (locking_page, checksum) = ((1 << 30) / 512 + 1, path.bytes().map(u32::from).sum());
    let end = [&numbers(&[locking_page]), path.as_bytes(), &numbers(&[path.len() as u32, checksum]), &MAGIC].concat();
    scratch.write("in/1_results.db-journal", [header, end].concat());
    assert_ingest_says(&scratch, 1, DATABASE, "its -journal file names another file");
    assert_eq!(scratch.read(victim), own_name.as_bytes());
}

#[test]
fn a_spent_journal_does_not_hide_a_cut() {
    let scratch = changed_by("CREATE TABLE last (x); INSERT INTO last VALUES (zeroblob(5000))");
    let whole = scratch.read(DATABASE);
    scratch.write(DATABASE, &whole[..whole.len() - 1024]);
    scratch.write("in/1_results.db-journal", [0; 1024]);
    assert_ingest_says(&scratch, 0, DATABASE, "is cut short");
}
