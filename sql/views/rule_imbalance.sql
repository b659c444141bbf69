-- A rule: SIMDs that run out of waves while others are still at work. An even division would gain that time.
with totals as (
    select
        capture_id, dispatch_id, kernel_id,
        sum((end_time - begin_time) * simds) as simd_cycles,
        sum(finished_cycles) as finished,
        sum(case when slice = 0 then simds end) as simds
    from occupancy_slices
    group by capture_id, dispatch_id, kernel_id
)
select
    capture_id, dispatch_id, kernel_id, cast(null as bigint) as code_id, cast(null as bigint) as cause_code_id,
    'launch_cycles' as basis, cast(finished as bigint) as lost, cast(simd_cycles as bigint) as whole,
    'SIMDs run out of waves before the launch ends' as finding,
    concat(
        'Of ', cast(round(cast(simd_cycles as double) / simds) as bigint), ' cycles, the ', simds,
        ' SIMDs that ran it had nothing left for the last ', cast(round(cast(finished as double) / simds) as bigint),
        ', on average. `occupancy` shows the waves over time.'
    ) as evidence,
    'Launch a multiple of the workgroups that fit on the GPU at once, or make them smaller and more even.' as remedy
from totals
where simds > 0
