//! Reads one stream, through the analyses, into the tables of its part.

use std::sync::Arc;

use anyhow::Result;

use super::relay::relay;
use super::streams::{LastFolder, Origin, Stream};
use super::trace_rows::TraceRows;
use super::traced::Traced;
use super::{CodeBook, Progress};
use crate::analysis::{BatchFindings, Machine, Rollup, TraceTotals};
use crate::model::{CodeId, Function, Program, TraceBatch, TraceReader};
use crate::trace::Decoder;

/// Idle threads can analyse and write some batches while the next is read. A shorter trace is over before that pays.
const SMALLEST_SHARED_BYTES: u64 = 256 << 10;

/// A batch with all that writing it needs.
#[derive(Default)]
struct Analysed {
    batch: TraceBatch,
    findings: BatchFindings,
    program: Arc<Program>,
}

pub struct Pass<'a> {
    pub stream: &'a Stream<'a>,
    pub rows: TraceRows<'a>,
    pub code: &'a CodeBook<'a>,
    pub progress: &'a dyn Progress,
}

impl Pass<'_> {
    pub fn over(self, last_folder: &mut LastFolder) -> Result<(Traced, TraceTotals)> {
        let Self { stream, code, .. } = self;
        match stream.origin {
            Origin::Raw(file) => {
                let contents = file.contents()?;
                let mut done = 0;
                self.read(Decoder::new(&contents, code).map_err(|error| file.blame(error))?, |decoder| {
                    let newly_done = std::mem::replace(&mut done, decoder.position())..done;
                    contents.release(newly_done.clone());
                    newly_done.len() as u64
                })
            }
            Origin::Viewer(folder, engine) => {
                let mut bytes = stream.bytes;
                self.read(last_folder.open(folder).reader(engine, code), |_| std::mem::take(&mut bytes))
            }
        }
    }

    /// `bytes_done` is called after each batch, and says how far that came.
    fn read<R: TraceReader>(
        mut self,
        mut reader: R,
        mut bytes_done: impl FnMut(&R) -> u64,
    ) -> Result<(Traced, TraceTotals)> {
        let code = self.code;
        let matrix_cycles = &|function: &_, instruction: &_| code.matrix_cycles(function, instruction);
        let mut rollup = Rollup::new(Machine { generation: code.generation(), loops: &code.loops, matrix_cycles });
        let mut program = Arc::new(Program::default());
        let mut read_next = |next: &mut Analysed| {
            if !reader.read(&mut next.batch) {
                return Ok(false);
            }
            if program.lines().len() < reader.program().lines().len() {
                program = Arc::new(reader.program().clone());
            }
            next.program = Arc::clone(&program);
            self.progress.advance(bytes_done(&reader)).map(|()| true)
        };
        let mut analyse = |Analysed { batch, findings, program }: &mut Analysed| {
            rollup.add(program, batch, findings);
            Ok(())
        };
        let mut write = |ready: &mut Analysed| self.rows.add(&ready.program, &ready.batch, &ready.findings);

        if self.stream.bytes < SMALLEST_SHARED_BYTES {
            let mut item = Analysed::default();
            while read_next(&mut item)? {
                analyse(&mut item)?;
                write(&mut item)?;
            }
        } else {
            relay(read_next, [&mut analyse, &mut write])?;
        }
        self.rows.add_sums()?;
        let totals = rollup.finish(reader.program());
        self.rows.add_totals(&totals)?;
        let functions = functions_hit(reader.program(), &totals);
        let unplaced = totals.code.instructions.get(&None).map_or(0, |totals| totals.costs.hits);
        Ok((self.rows.finish(reader.finish(), functions, unplaced), totals))
    }
}

fn functions_hit(program: &Program, totals: &TraceTotals) -> Vec<Arc<Function>> {
    let hit: Vec<CodeId> = totals.code.instructions.keys().flatten().copied().collect();
    let was_hit = |function: &&Arc<Function>| {
        let first = hit.get(hit.partition_point(|&code_id| code_id < function.first_code_id));
        first.is_some_and(|code_id| code_id - function.first_code_id < function.instructions.len() as i64)
    };
    program.functions().iter().map(|(_, function)| function).filter(was_hit).cloned().collect()
}
