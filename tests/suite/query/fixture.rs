//! Datasets of a few literal rows.

use std::path::PathBuf;

use tempfile::TempDir;
use wavelake::analysis::{Reason, RegionKind};
use wavelake::dataset::{Admission, Attempt, Dataset, FileDigest, Submission, digest};
use wavelake::model::{Class, Generation, Unit};
use wavelake::tables::*;

use crate::support::{Wavelake, wavelake};

pub struct Fixture {
    pub path: PathBuf,
    pub folder: TempDir,
}

/// A capture of one kernel, launched once.
#[derive(Clone)]
pub struct Recording {
    pub name: &'static str,
    pub labels: &'static [(&'static str, &'static str)],
    pub health: Health,
    pub recorded_at: Option<Timestamp>,
    pub kernel: &'static str,
    pub hash: Option<i64>,
    pub dispatch_id: Option<i64>,
    pub instructions: Vec<Executed>,
}

#[derive(Clone)]
pub struct Executed {
    /// `None` stands for the executions with no certain address.
    pub text: Option<&'static str>,
    pub in_device_function: bool,
    /// Innermost first.
    pub frames: &'static [(&'static str, i64)],
    pub hits: i64,
    pub stall: (Reason, i64),
    pub idle: i64,
}

/// Issuing takes 4 cycles a hit.
pub fn executed(text: &'static str, hits: i64, stall: (Reason, i64), frames: &'static [(&str, i64)]) -> Executed {
    Executed { text: Some(text), in_device_function: false, frames, hits, stall, idle: 0 }
}

/// 10,000 cycles in all.
pub fn gemm() -> Recording {
    let recursive = &[("/inc/math.h", 7), ("/inc/math.h", 7), ("/src/gemm.hip", 3)];
    let instructions = vec![
        executed("s_waitcnt vmcnt(0)", 10, (Reason::WaitVectorMemory, 4960), &[("/src/gemm.hip", 2)]),
        Executed { idle: 600, ..executed("v_add_f32 v0, v1, v2", 100, (Reason::BusyValu, 1000), recursive) },
        executed("v_add_f32 v3, v4, v5", 100, (Reason::BusyValu, 1100), &[("/src/gemm.hip", 3)]),
        Executed { in_device_function: true, ..executed("s_barrier", 25, (Reason::Barrier, 600), &[]) },
        executed("s_nop 0", 10, (Reason::Nop, 260), &[("/src/gemm.hip", 0)]),
        Executed { text: None, ..executed("", 5, (Reason::WaitOther, 480), &[]) },
    ];
    let (labels, dispatch_id) = (&[("commit", "a"), ("host", "x")], Some(7));
    Recording {
        name: "first",
        labels,
        health: Health::Ok,
        recorded_at: None,
        kernel: "gemm",
        hash: Some(0xaa),
        dispatch_id,
        instructions,
    }
}

/// A kernel of one instruction and 40 cycles.
pub fn tiny(name: &'static str, kernel: &'static str, hash: Option<i64>) -> Recording {
    let instructions = vec![executed("s_nop 0", 1, (Reason::Nop, 36), &[("/src/gemm.hip", 2)])];
    Recording { name, labels: &[], kernel, hash, instructions, ..gemm() }
}

impl Fixture {
    pub fn new(recordings: impl IntoIterator<Item = Recording>) -> Self {
        let folder = TempDir::new().unwrap();
        // Each of these characters means something in a URL or a glob.
        let fixture = Self { path: folder.path().join("d s%20#?[é]*"), folder };
        Dataset::open_or_create(&fixture.path).unwrap();
        recordings.into_iter().for_each(|recording| fixture.add(&recording));
        fixture
    }

    pub fn add(&self, recording: &Recording) {
        self.add_with(recording, |attempt| {
            recording.write_launch(attempt);
            recording.write_code(attempt);
            recording.write_totals(attempt);
            super::analyses::write_analyses(attempt, recording.dispatch_id);
        });
    }

    /// A capture with the recording's name, labels and health, and with the rows that `fill` writes.
    pub fn add_with(&self, recording: &Recording, fill: impl FnOnce(&Attempt)) {
        let Recording { name, labels, health, .. } = *recording;
        let submission = Submission {
            name: name.to_owned(),
            measurements: vec![FileDigest { name: name.to_owned(), digest: digest(name.as_bytes()) }],
            labels: labels.iter().map(|&(key, value)| (key.to_owned(), value.to_owned())).collect(),
            ..Submission::default()
        };
        let Admission::Write(attempt) = Dataset::open(&self.path).unwrap().admit(submission).unwrap() else {
            panic!("{name} is there already");
        };
        recording.write_capture(&attempt);
        fill(&attempt);
        attempt.commit(health).unwrap();
    }

    pub fn capture_id(&self, name: &str) -> i64 {
        let snapshot = Dataset::open(&self.path).unwrap().snapshot().unwrap();
        snapshot.captures().find(|capture| capture.name == name).unwrap().id
    }

    /// The first word is the command, and the dataset goes after it.
    pub fn ask(&self, words: &str) -> Wavelake {
        let mut words = words.split(' ');
        wavelake(words.next()).arg(&self.path).args(words)
    }

    pub fn sql(&self, sql: &str) -> Wavelake {
        self.ask("sql").arg(sql)
    }

    /// The named columns of an answer, as lines of values between bars.
    #[track_caller]
    pub fn columns(&self, words: &str, names: &str) -> Vec<String> {
        let text = self.ask(words).arg("--format=csv").succeeds().stdout;
        let mut reader = csv::Reader::from_reader(text.as_bytes());
        let header = reader.headers().unwrap().clone();
        let at: Vec<_> = names.split(' ').map(|name| header.iter().position(|it| it == name).unwrap()).collect();
        let pick = |row: csv::StringRecord| at.iter().map(|&at| &row[at]).collect::<Vec<_>>().join("|");
        reader.records().map(|row| pick(row.unwrap())).collect()
    }
}

pub fn write<C: Columns>(attempt: &Attempt, rows: impl IntoIterator<Item = C::Row>) {
    let mut columns = C::default();
    rows.into_iter().for_each(|row| columns.push(row));
    let mut writer = attempt.writer::<C>(0);
    writer.write(&mut columns).unwrap();
    writer.finish().unwrap();
}

impl Recording {
    fn write_capture(&self, attempt: &Attempt) {
        let capture = CaptureRow {
            name: self.name.into(),
            gpu: Some("gfx950".into()),
            ingested_at: Timestamp::UNIX_EPOCH,
            recorded_at: self.recorded_at,
            input_digest: attempt.input_digest(),
            producer: None,
            wavelake_version: String::new(),
            timing_rules: None,
            health: self.health,
        };
        write::<Captures>(attempt, [capture]);
    }

    pub fn kernel_row(&self) -> KernelRow {
        KernelRow {
            kernel_id: 1,
            name: self.kernel.into(),
            symbol: None,
            code_object_id: None,
            function_hash: self.hash,
            vgprs: None,
            agprs: None,
            sgprs: None,
            static_lds_bytes: None,
            scratch_bytes: None,
            wave_size: None,
        }
    }

    fn write_launch(&self, attempt: &Attempt) {
        write::<Kernels>(attempt, [self.kernel_row()]);
        let dispatch = DispatchRow { dispatch_id: self.dispatch_id, kernel_id: Some(1), ..DispatchRow::default() };
        write::<Dispatches>(attempt, [dispatch]);
        let trace = |trace_id| TraceRow {
            trace_id,
            dispatch_id: self.dispatch_id,
            shader_engine: Some(trace_id),
            file: String::new(),
            generation: Generation::Gfx9,
            traced_cu: None,
            begin_time: None,
            end_time: None,
            launched_waves: 40,
            traced_waves: 4,
            complete_waves: 3,
            instructions: 0,
            unplaced_instructions: 0,
            realtime_hz: None,
            counter_interval: None,
        };
        write::<Traces>(attempt, [trace(0), trace(1)]);
        let (dispatch_id, kernel_id) = (self.dispatch_id, Some(1));
        write::<Waves>(
            attempt,
            (0..8).map(|n| WaveRow {
                dispatch_id,
                kernel_id,
                complete: n < 6,
                instruction_count: 1,
                ..Default::default()
            }),
        );
        let stay = OccupancyRow { dispatch_id, begin_time: Some(0), ..Default::default() };
        write::<Occupancy>(attempt, vec![stay; 80]);
    }

    pub fn write_code(&self, attempt: &Attempt) {
        let code = (0..).zip(&self.instructions).filter_map(|(code_id, executed)| {
            let text = executed.text?;
            Some(CodeRow {
                code_id,
                code_object_id: None,
                vaddr: Some(0x1000 + 4 * code_id),
                kernel_id: (!executed.in_device_function).then_some(1),
                function_name: None,
                function_symbol: None,
                function_hash: self.hash.map(|hash| hash + i64::from(executed.in_device_function)),
                function_offset: Some(4 * code_id),
                text: Some(text.into()),
                opcode: text.split(' ').next().map(Into::into),
                class: if text.starts_with("v_") { Class::Valu } else { Class::Other },
                unit: Unit::Unknown,
                loop_id: None,
                file: executed.frames.first().map(|frame| frame.0.into()),
                line: executed.frames.first().map(|frame| frame.1),
            })
        });
        write::<Code>(attempt, code);
        let mappings = (0..).zip(&self.instructions).flat_map(|(code_id, executed)| {
            (0..).zip(executed.frames).map(move |(depth, &(file, line))| {
                let (file, line) = (Some(file.into()), Some(line));
                SourceMappingRow { code_id, depth, function: None, file, line, column_number: None }
            })
        });
        write::<SourceMappings>(attempt, mappings);
        let line = |(line, text): (i64, &str)| SourceLineRow { file: "/src/gemm.hip".into(), line, text: text.into() };
        write::<SourceLines>(attempt, [(2, "\tfloat x = a[i];"), (3, "  sum += f(x);")].map(line));
    }

    pub fn write_totals(&self, attempt: &Attempt) {
        let dispatch_id = self.dispatch_id;
        let rows = || (0..).zip(&self.instructions).map(|(code_id, it)| (it.text.map(|_| code_id), it));
        let stats = rows().map(|(code_id, it)| InstructionStatsRow {
            blamed: None,
            dispatch_id,
            code_id,
            hits: Some(it.hits),
            latency: Some(it.stall.1 + 4 * it.hits),
            stall: Some(it.stall.1),
            idle: Some(it.idle),
            max_stall: None,
            exposed: None,
            samples: None,
        });
        write::<InstructionStats>(attempt, stats);
        let reasons =
            rows().flat_map(|(code_id, it)| {
                [it.stall, (Reason::Issue, 4 * it.hits), (Reason::Idle, it.idle)].map(|(reason, cycles)| {
                    CycleReasonRow { dispatch_id, code_id, reason, cycles, exposed: Some(cycles / 2) }
                })
            });
        write::<CycleReasons>(attempt, reasons);
        let queues = rows().map(|(code_id, it)| QueueStatsRow {
            trace_id: 0,
            dispatch_id,
            code_id,
            hits: it.hits,
            queued: it.stall.1,
            max_queued: it.stall.1,
        });
        write::<QueueStats>(attempt, queues);
        let region = RegionStatsRow {
            trace_id: 0,
            dispatch_id,
            kernel_id: Some(1),
            kind: RegionKind::Scope,
            name: "load".into(),
            passes: 3,
            cycles: 100,
            own_cycles: 80,
            min_cycles: 20,
            max_cycles: 50,
        };
        write::<RegionStats>(attempt, [region]);
    }
}
