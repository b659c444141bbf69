//! A history of one kernel, for `trend` and `regressions`.

use wavelake::tables::{KernelTotals, KernelTotalsRow, Kernels, Timestamp};

use super::fixture::{Fixture, Recording, gemm, write};

/// Each run is slower than the one before, and so is its first line.
pub fn add_all(fixture: &Fixture) {
    let runs: [(_, &[_], _); 3] =
        [("run1", &[("commit", "c1")], 1), ("run2", &[("commit", "c2")], 2), ("run3", &[("commit", "c3")], 4)];
    for (name, labels, factor) in runs {
        let recorded_at = Timestamp::from_timestamp(factor, 0);
        let mut recording = Recording { name, labels, recorded_at, kernel: "nightly", hash: Some(factor), ..gemm() };
        recording.instructions[0].stall.1 *= factor;
        fixture.add_with(&recording, |attempt| {
            write::<Kernels>(attempt, [recording.kernel_row()]);
            recording.write_code(attempt);
            recording.write_totals(attempt);
            let totals = KernelTotalsRow {
                kernel_id: Some(1),
                spans: 2,
                mean_span: Some(1000.5 * factor as f64),
                complete_waves: 5,
                cycles_per_wave: Some(2000.0),
                instructions_per_wave: Some(50.0),
                ..Default::default()
            };
            write::<KernelTotals>(attempt, [totals]);
        });
    }
}
