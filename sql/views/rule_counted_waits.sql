-- A rule: waves that by the counters spend most of their lives waiting.
with totals as (
    select
        capture_id, dispatch_id,
        sum(case when name = 'SQ_WAIT_ANY' then value end) as waiting,
        sum(case when name = 'SQ_WAVE_CYCLES' then value end) as resident,
        sum(case when name in ('TCC_HIT', 'TCC_HIT_sum') then value end) as hits,
        sum(case when name in ('TCC_MISS', 'TCC_MISS_sum') then value end) as misses
    from counters
    group by capture_id, dispatch_id
)
select
    capture_id, dispatch_id, cast(null as bigint) as kernel_id, cast(null as bigint) as code_id,
    cast(null as bigint) as cause_code_id,
    'wave_cycles' as basis, try_cast(round(waiting) as bigint) as lost, try_cast(round(resident) as bigint) as whole,
    case when 2 * waiting > resident then 'Waves spend most of their lives waiting' end as finding,
    concat(
        'SQ_WAIT_ANY is ', try_cast(round(100 * waiting / resident) as bigint), '% of SQ_WAVE_CYCLES',
        case when hits + misses > 0 then
            concat(', and ', try_cast(round(100 * misses / (hits + misses)) as bigint), '% of L2 requests miss')
        end,
        '. Counters do not tell how much of it other waves hid.'
    ) as evidence,
    'Record a thread trace (`rocprofv3 --att`) to see what they wait for. `cache` shows the hit rates.' as remedy
from totals
where waiting <= resident and resident > 0
