//! rocpd databases, generated and real.

use std::fs;

use itertools::Itertools;
use rusqlite::Connection;
use wavelake::import::{InputFile, rocpd};
use wavelake::model::{DiagnosticKind as Kind, *};

use super::mutations::{Reader, damage, input};
use crate::support::{Scratch, real_captures, skip};

const READER: Reader = Reader { runs: rocpd::runs, samples: rocpd::samples, counters: rocpd::counters };

/// Each table with its columns, besides `id` and `guid`.
const TABLES: [(&str, &str); 13] = [
    ("info_process", "command, environment"),
    ("info_agent", "type, logical_index, type_index, name, extdata"),
    ("info_code_object", "agent_id, uri, load_base, load_size, load_delta"),
    ("info_kernel_symbol", "code_object_id, kernel_name, display_name, kernel_object, extdata"),
    ("event", "stack_id, correlation_id, parent_id"),
    (
        "kernel_dispatch",
        "dispatch_id, kernel_id, agent_id, queue_id, event_id, start, end, group_segment_size, grid_size_x, grid_size_y,
         grid_size_z, workgroup_size_x, workgroup_size_y, workgroup_size_z",
    ),
    ("info_pmc", "name"),
    ("pmc_event", "event_id, pmc_id, value, sample_id"),
    (
        "gpu_pc_sample",
        "timestamp, agent_id, event_id, dispatch_id, correlation_id, exec_mask, code_object_id, code_object_offset,
         wave_issued, inst_type, stall_reason, wave_count",
    ),
    ("blob_event", "event_id, schema_id, blob"),
    ("info_blob_schema", "source_table, byte_order"),
    ("info_blob_field", "schema_id, name, offset, size"),
    ("disassembly_data", "code_object_id, code_object_offset, instruction, comment"),
];

/// A table and the values of its rows.
const ROWS: [(&str, &str); 12] = [
    ("info_process", r#"('app --token=hunter2', '{"KEY":"hunter2"}')"#),
    ("info_agent", r#"('CPU', 0, 0, 'cpu', '{}'), ('GPU', 1, 0, 'gfx942', '{"id":{"handle":900},"cu_count":304}')"#),
    ("info_code_object", "(2, 'memory://7', 20480, 8192, 16384)"),
    ("info_kernel_symbol", r#"(1, '_Z4copyv.kd', 'copy()', 25088, '{"kernel_code_entry_byte_offset":-256}')"#),
    ("event", "(11, 99, NULL), (NULL, 0, NULL), (NULL, 12, 1), (NULL, 0, 1), (NULL, 0, 1), (NULL, 0, 1)"),
    ("kernel_dispatch", "(5, 1, 2, 1, 1, 100, 200, 640, 4096, 2, 3, 64, 2, 1)"),
    ("info_pmc", "('TCC_HIT'), ('SQ_WAVES')"),
    // Two instances, another counter, a streamed value, and one that belongs to no launch.
    ("pmc_event", "(1, 1, 1.5, NULL), (1, 1, 2, NULL), (1, 2, 8, NULL), (1, 2, 50, 1), (2, 2, 60, NULL)"),
    (
        "gpu_pc_sample",
        "(50, NULL, 2, 0, 0, 3, 0, 140000000000000, NULL, NULL, NULL, NULL),
         (60, 2, 3, 5, 11, '18446744073709551615', 1, 4352, 0, 3, 6, 29), (70, 2, 4, 5, 11, '1', 1, 4352, 1, 1, 8, 2),
         (80, 2, 5, 5, 11, '1', 1, 4356, 1, 1, 8, 2), (90, 2, 6, 5, 11, '1', 1, 4356, 1, 99, 8, 2)",
    ),
    ("info_blob_schema", "('rocpd_gpu_pc_sample', 'little'), ('rocpd_gpu_pc_sample', 'big'), ('rocpd_other', 'little')"),
    (
        "info_blob_field",
        "(1, 'hw_id_chiplet', 0, 1), (1, 'hw_id_wave_id', 1, 1), (1, 'wave_in_group', 2, 4), (1, 'workgroup_id_x', 6, 2),
         (1, 'workgroup_id_y', 8, 1), (1, 'workgroup_id_z', 9, 1), (1, 'dual_issue_valu', 10, 1),
         (1, 'arb_state_issue_scalar', 11, 1), (1, 'arb_state_stall_exp', 12, 1), (1, 'added_later', 12, 1),
         (2, 'wave_in_group', 1, 2), (2, 'sampling_lock_error', 0, 1), (2, 'hw_id_vm_id', -1, 1), (3, 'hw_id_chiplet', 0, 1)",
    ),
    // The first event's blob has no snapshot, the second also has a foreign one, the fourth's is short, the last has none.
    (
        "blob_event",
        "(2, 1, x'07010000000001000000'), (3, 3, x'63'), (3, 1, x'040502000000a4cc0102000101'), (4, 2, x'010102'),
         (5, 1, x'030201')",
    ),
];

fn insert(database: &Connection, suffix: &str, table: &str, rows: &str) {
    let (_, columns) = TABLES.iter().find(|(name, _)| *name == table).unwrap();
    database.execute_batch(&format!("INSERT INTO rocpd_{table}_{suffix} ({columns}) VALUES {rows}")).unwrap();
}

pub fn add_process(database: &Connection, suffix: &str) {
    for (table, columns) in TABLES {
        let keys = format!("id INTEGER PRIMARY KEY, guid DEFAULT 'guid-{suffix}'");
        database.execute_batch(&format!("CREATE TABLE rocpd_{table}_{suffix} ({keys}, {columns})")).unwrap();
    }
    ROWS.iter().for_each(|(table, rows)| insert(database, suffix, table, rows));
}

/// A database of the process `a`, after a change.
pub fn generated(change: impl FnOnce(&Connection)) -> Vec<u8> {
    let scratch = Scratch::empty();
    let database = Connection::open(scratch.path("a.db")).unwrap();
    database.execute_batch("PRAGMA page_size = 512; BEGIN").unwrap();
    add_process(&database, "a");
    change(&database);
    database.execute_batch("COMMIT").unwrap();
    scratch.read("a.db")
}

#[test]
fn launches_kernels_and_counters_are_read_from_the_tables() {
    let records = READER.only(generated(|_| {}));
    assert_eq!(records.counters, ["5 SQ_WAVES 8", "5 TCC_HIT 3.5"]);
    let Run { process, agents, kernels, dispatches, has_counters, diagnostics, .. } = records.run;
    assert_eq!((process, has_counters, diagnostics), (None, true, vec![]));
    let [agent] = &agents[..] else { panic!("{agents:?}") };
    assert_eq!(agent.names, [AgentRef::Node(2), AgentRef::LogicalNode(1), AgentRef::Gpu(0), AgentRef::Handle(900)]);
    assert_eq!(agent.compute_units, Some(304));
    assert_eq!((&*kernels[0].name, kernels[0].entry), ("copy()", Some((1, 0x2100))));
    let launch = Dispatch {
        id: Some(5),
        kernel: Some(0),
        agent: Some(AgentRef::Node(2)),
        queue_id: Some(1),
        correlation_id: Some(11),
        grid: Extent::from_axes([4096, 2, 3]),
        workgroup: Extent::from_axes([64, 2, 1]),
        start_ns: Some(100),
        end_ns: Some(200),
        lds_bytes: Some(640),
    };
    assert_eq!(dispatches, [launch]);
}

#[test]
fn each_sample_is_unpacked_by_its_own_layout() {
    let records = READER.only(generated(|_| {}));
    assert_eq!(records.run.sample_methods.len(), 2);
    let (sites, samples): (Vec<_>, Vec<_>) = records.samples.into_iter().unzip();
    assert_eq!(sites[0], Site { pc: Some((0, 140_000_000_000_000)), ..Site::default() });
    assert!(sites.iter().all(|site| site.text.is_none()));
    let [trapped, full, big_endian, short, bare] = samples[..] else { panic!("{samples:?}") };
    let place = |chiplet, slot| Some(HardwarePlace { chiplet: Some(chiplet), slot: Some(slot), ..Default::default() });
    assert_eq!(
        (trapped.snapshot, trapped.dispatch_id, trapped.exec_mask, trapped.hardware),
        (None, None, 3, place(7, 1))
    );
    let snapshot = WaveSnapshot {
        instruction_type: Some(InstructionType::Scalar),
        stall_reason: Some(StallReason::ArbiterNotWin),
        wave_count: Some(29),
        arbiter: Some(Arbiter { issue: 1 << 4, stall: 1 << 7 }),
        dual_issue: Some(false),
        ..WaveSnapshot::default()
    };
    let expected = Sample {
        time_ns: 60,
        exec_mask: u64::MAX,
        dispatch_id: Some(5),
        correlation_id: Some(11),
        external_correlation_id: Some(12),
        site: 0,
        snapshot: Some(snapshot),
        hardware: place(4, 5),
        workgroup: Some([0xCCA4, 1, 2]),
        wave_in_workgroup: Some(2),
    };
    assert_eq!(full, expected);
    assert_eq!((big_endian.wave_in_workgroup, big_endian.hardware), (Some(0x102), None));
    assert_eq!(big_endian.snapshot.unwrap().lock_error, Some(true));
    assert_eq!((short.hardware, short.wave_in_workgroup, short.snapshot.unwrap().arbiter), (place(3, 2), None, None));
    assert_eq!((bare.hardware, bare.snapshot.unwrap().instruction_type), (None, None));
}

#[test]
fn a_partly_filled_disassembly_names_what_it_can() {
    let rows = "(1, 4352, 's_barrier', 'a.cpp:13'), (1, 4352, 's_barrier', 'a.cpp:13')";
    let records = READER.only(generated(|database| insert(database, "a", "disassembly_data", rows)));
    let texts =
        records.samples.iter().map(|(site, _)| format!("{} {}", site.text.as_deref().unwrap_or("?"), site.source));
    assert_eq!(texts.collect_vec(), ["? ", "s_barrier a.cpp:13", "s_barrier a.cpp:13", "? ", "? "]);
}

#[test]
fn a_replayed_launch_counts_once() {
    let records = READER.only(generated(|database| {
        insert(database, "a", "kernel_dispatch", "(5, 1, 2, 1, 7, 300, 400, 640, 4096, 2, 3, 64, 2, 1)");
        insert(database, "a", "pmc_event", "(7, 2, 9, NULL)");
    }));
    assert_eq!((records.run.dispatches.len(), records.counters.join(", ")), (1, "5 SQ_WAVES 8, 5 TCC_HIT 3.5".into()));
}

#[test]
fn a_merged_database_keeps_its_processes_apart() {
    let scratch = Scratch::empty();
    let merged = generated(|database| {
        add_process(database, "b");
        let sql =
            "DELETE FROM rocpd_gpu_pc_sample_b WHERE id > 2; INSERT INTO rocpd_info_process_b (guid) VALUES ('idle')";
        database.execute_batch(sql).unwrap();
    });
    let records = READER.read(&input(&scratch, "in/a.db", merged)).unwrap();
    let seen = records.iter().map(|records| (records.run.process.as_deref().unwrap(), records.samples.len()));
    assert_eq!(seen.collect_vec(), [("guid-a", 5), ("guid-b", 2), ("idle", 0)]);
    assert_eq!(records[2].findings(), [(Kind::NoRecords, None)]);
}

#[test]
fn another_kind_of_database_has_no_runs() {
    let scratch = Scratch::empty();
    Connection::open(scratch.path("v1.db")).unwrap().execute_batch("CREATE TABLE KERN (x)").unwrap();
    assert!(rocpd::recognise(&scratch.read("v1.db")));
    assert_eq!(rocpd::runs(&InputFile::new(&scratch.path("v1.db"), true).unwrap()), Ok(vec![]));
}

#[test]
fn a_log_left_by_a_killed_run_is_read_and_nothing_is_written_beside_it() {
    let scratch = Scratch::empty();
    let database = Connection::open(scratch.path("live.db")).unwrap();
    database.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF").unwrap();
    add_process(&database, "a");
    scratch.write("in/killed ?#%.db-wal", scratch.read("live.db-wal"));
    let killed = input(&scratch, "in/killed ?#%.db", scratch.read("live.db"));
    drop(database);
    let closed = input(&scratch, "in/closed ?#%.db", scratch.read("live.db"));

    let listing = || fs::read_dir(scratch.path("in")).unwrap().map(|entry| fs::read(entry.unwrap().path()).unwrap());
    let before = listing().collect_vec();
    for file in [killed, closed] {
        assert_eq!(READER.read(&file).unwrap()[0].samples.len(), 5);
    }
    assert!(listing().eq(before));
}

#[test]
fn a_cut_database_keeps_the_rows_that_can_be_reached() {
    let rows = (100..600).map(|time| format!("({time}, 2, 6, 5, 11, '1', 1, 4356, 1, 1, 8, 2)")).join(", ");
    let bytes = generated(|database| insert(database, "a", "gpu_pc_sample", &rows));
    let records = READER.only(&bytes[..bytes.len() - 5000]);
    assert!((300..500).contains(&records.samples.len()), "{}", records.samples.len());
    assert!(READER.only(&bytes).samples.starts_with(&records.samples));
    assert_eq!((records.run.dispatches.len(), records.findings()), (1, vec![(Kind::CutFile, None)]));
}

#[test]
fn damage_never_panics_and_errors_name_the_file() {
    let (scratch, bytes) = (Scratch::empty(), generated(|_| {}));
    for seed in 0..300 {
        if let Err(problem) = READER.read(&input(&scratch, "in/a.db", damage(&bytes, seed))) {
            assert!(problem.to_string().contains("a.db: "), "seed {seed}");
        }
    }
}

#[test]
fn the_environment_is_not_stored() {
    let scratch = Scratch::empty();
    scratch.write("in/7_results.db", generated(|_| {}));
    scratch.ingest().succeeds();
    assert_eq!(scratch.rows("select count(*), count(stall_reason) from pc_samples"), ["5,1"]);
    for table in ["captures", "labels", "diagnostics", "code_objects"] {
        assert!(!scratch.rows(&format!("select * from {table}")).concat().contains("hunter2"));
    }
}

#[test]
fn a_real_database_gives_what_its_own_view_shows() {
    let Some(file) = real_captures().map(|captures| captures.join("gfx1250-rocpd/146104_results.db")) else { return };
    if !file.exists() {
        return skip("the capture gfx1250-rocpd");
    }
    let scratch = Scratch::empty();
    scratch.write("in/1_results.db", fs::read(file).unwrap());
    scratch.ingest().succeeds();
    let view = "SELECT concat_ws(',', dispatch_id, stack_id, start, end, grid_x, workgroup_x, lds_size) FROM kernels
                ORDER BY dispatch_id";
    let database = Connection::open(scratch.path("in/1_results.db")).unwrap();
    let shown: Vec<String> =
        database.prepare(view).unwrap().query_map([], |row| row.get(0)).unwrap().try_collect().unwrap();
    let columns = "dispatch_id, correlation_id, start_ns, end_ns, grid_x, workgroup_x, lds_bytes";
    assert_eq!(scratch.rows(&format!("select {columns} from dispatches order by 1")), shown);
    let last = "select name, vgprs from dispatches join kernels using (capture_id, kernel_id) where dispatch_id = 5";
    assert_eq!(scratch.rows(last), ["kernel_mxscale_gemm_0,"]);
    assert_eq!(
        scratch.rows("select target, compute_units, lds_bytes, l2_bytes from agents"),
        ["gfx1250,256,327680,4194304"]
    );
}

#[test]
fn a_csv_file_that_was_converted_from_a_database_beside_it_is_left_out() {
    let scratch = Scratch::empty();
    let converted = |guid| {
        format!("Guid,Kind,Agent_Id,Dispatch_Id,Kernel_Name,Start_Timestamp,End_Timestamp\n{guid},K,2,1,k,5,9\n")
    };
    scratch.write("in/7_results.db", generated(|_| {}));
    scratch.write("in/converted/a_kernel_trace.csv", converted("guid-a"));
    scratch.write("in/converted/b_kernel_trace.csv", converted("guid-b"));
    assert_eq!(scratch.rows_in("in", "select name from captures order by 1"), ["converted/b", "in/7"]);
}
