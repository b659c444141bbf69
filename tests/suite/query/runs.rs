//! A history of one kernel, for `trend` and `regressions`.

use wavelake::tables::{KernelTotals, KernelTotalsRow, Kernels, SizeTotals, SizeTotalsRow, Timestamp};

use super::fixture::{Fixture, Recording, gemm, write};

/// Each run is slower than the one before, and so is its first line.
pub fn add_all(fixture: &Fixture) {
    let runs: [(_, &[_], _); 3] =
        [("run1", &[("commit", "c1")], 1), ("run2", &[("commit", "c2")], 2), ("run3", &[("commit", "c3")], 4)];
    for (name, labels, factor) in runs {
        let recorded_at = Timestamp::from_timestamp(factor, 0);
        let mut recording = Recording { name, labels, recorded_at, kernel: "nightly", hash: Some(factor), ..gemm() };
        recording.instructions[0].stall.1 *= factor;
        add_run(fixture, &recording, 1000.5 * factor as f64);
    }
}

pub fn add_run(fixture: &Fixture, recording: &Recording, span: f64) {
    fixture.add_with(recording, |attempt| {
        write::<Kernels>(attempt, [recording.kernel_row()]);
        recording.write_code(attempt);
        recording.write_totals(attempt);
        let (kernel_id, spans, mean_span) = (Some(1), 2, Some(span));
        let totals = KernelTotalsRow {
            kernel_id,
            spans,
            mean_span,
            complete_waves: 5,
            cycles_per_wave: Some(2000.0),
            instructions_per_wave: Some(50.0),
            ..Default::default()
        };
        write::<KernelTotals>(attempt, [totals]);
        write::<SizeTotals>(attempt, [SizeTotalsRow { kernel_id, spans, mean_span, ..Default::default() }]);
    });
}
