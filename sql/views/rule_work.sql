-- A rule: SIMDs that are at work for most of the time, so that only less work makes the kernel much faster.
--
-- It also supplies the `whole` of the basis `cycles`: the time in which a SIMD held a wave.
with totals as (
    select
        capture_id, dispatch_id,
        sum(resident_cycles) as resident,
        sum(resident_cycles - dead_cycles) as busy,
        case when count(matrix_busy_cycles) = count(*) then sum(matrix_busy_cycles) end as matrix
    from simd_stats
    group by capture_id, dispatch_id
)
select
    capture_id, dispatch_id, cast(null as bigint) as kernel_id, cast(null as bigint) as code_id,
    cast(null as bigint) as cause_code_id,
    'cycles' as basis, cast(busy - matrix as bigint) as lost, cast(resident as bigint) as whole,
    case when 2 * (busy - matrix) > resident then 'Issuing ordinary instructions takes most of the time' end as finding,
    concat(
        'SIMDs were at work for ', cast(round(100.0 * busy / nullif(resident, 0)) as bigint), '% of their time',
        case when matrix > 0 then
            concat(', but the matrix unit for only ', cast(round(100.0 * matrix / nullif(resident, 0)) as bigint), '%')
        end,
        '. The trace cannot tell how much of that work is needed.'
    ) as evidence,
    'Execute fewer instructions. `hotspots --group opcode --by hits` shows which, and `loops` where.' as remedy
from totals
