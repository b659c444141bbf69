//! The sums that ingest stores, against the rows that they sum.

use super::GEMM_CODE;
use crate::support::Scratch;

#[test]
fn every_table_of_totals_adds_up_to_the_executions() {
    let scratch = Scratch::with_example();
    scratch.take(GEMM_CODE);
    scratch.ingest().succeeds();
    let executed = scratch.rows("select count(*), sum(duration + idle) from instructions");
    assert_eq!(scratch.rows("select sum(hits), sum(latency + idle) from instruction_stats"), executed);
    assert_eq!(scratch.rows("select sum(instruction_count), sum(total_latency + total_idle) from waves"), executed);
    assert_eq!(scratch.rows("select (select sum(instructions) from traces), sum(cycles) from cycle_reasons"), executed);
}
