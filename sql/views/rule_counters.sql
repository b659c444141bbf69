-- Two rules on the means of a launch's counters: LDS bank conflicts, and waves that mostly wait.
--
-- Passes are joined as in `cache`, and the findings go to the first of them. Conflicts are set against the cycles of
-- the compute units that the launch could use, at the highest clock. Where those are not known, no gain is claimed.
with launches as (
    select
        d.capture_id, d.kernel_id,
        avg(
            cast(end_ns - start_ns as double) * clock_mhz / 1000
            * least(compute_units, ceil(cast(grid_size as double) / nullif(workgroup_size, 0)))
        ) as cycles
    from dispatches d
    join agents a on a.capture_id = d.capture_id and a.agent_id = d.agent_id
    where end_ns > start_ns and clock_mhz > 0 and compute_units > 0
    group by d.capture_id, d.kernel_id
),
readings as (
    select
        *, first_value(capture_id) over passes as first_capture, first_value(kernel_id) over passes as first_kernel
    from kernel_counters
    where counter in ('SQ_LDS_BANK_CONFLICT', 'SQC_LDS_BANK_CONFLICT', 'SQ_WAIT_ANY', 'SQ_WAVE_CYCLES')
        and total between 0 and 1e18
    window passes as (partition by family order by capture_id, kernel_id)
),
means as (
    select
        family, counter,
        min(first_capture) as capture_id, min(first_kernel) as kernel_id,
        sum(total) / sum(dispatches) as mean,
        sum(cycles * dispatches) / sum(dispatches) as cycles, count(cycles) = count(*) as is_timed,
        case when min(total / dispatches) < 0.95 * max(total / dispatches) then concat(
            ' Its ', count(*), ' captures differ, from ', cast(round(min(total / dispatches)) as bigint), ' to ',
            cast(round(max(total / dispatches)) as bigint), ' in ', counter, '.'
        ) end as spread
    from readings c
    left join launches l on l.capture_id = c.capture_id and l.kernel_id = c.kernel_id
    group by family, counter
),
rules as (
    select
        counter like '%LDS%' as is_lds,
        min(capture_id) as capture_id, min(kernel_id) as kernel_id,
        max(case when counter <> 'SQ_WAVE_CYCLES' then mean end) as lost,
        max(case when counter = 'SQ_WAVE_CYCLES' then mean when counter like '%LDS%' and is_timed then cycles end)
            as whole,
        min(spread) as spread
    from means
    group by family, counter like '%LDS%'
)
select
    capture_id, cast(null as bigint) as dispatch_id, coalesce(kernel_id, -1) as kernel_id,
    cast(null as bigint) as code_id, cast(null as bigint) as cause_code_id,
    case when is_lds then 'unit_cycles' else 'wave_cycles' end as basis,
    case when whole > 0 then try_cast(round(least(lost, whole)) as bigint) end as lost,
    coalesce(try_cast(ceil(whole) as bigint), 1) as whole,
    case when is_lds then 'LDS accesses conflict over banks'
         when 2 * lost > whole then 'Waves spend most of their lives waiting' end as finding,
    concat(
        case when is_lds then concat(
            'Conflict cycles of a launch: ', cast(round(lost) as bigint),
            case when whole is null then '. Its times and the GPU''s agent_info would tell what part of it they are.'
                 else concat(', of about ', try_cast(ceil(whole) as bigint), ' on the compute units that it could use.')
            end
        ) else concat(
            'SQ_WAIT_ANY is ', try_cast(round(100 * lost / whole) as bigint),
            '% of SQ_WAVE_CYCLES. Counters do not tell how much of it other waves hid.'
        ) end,
        spread
    ) as evidence,
    case when is_lds then 'Pad or swizzle the rows in LDS, so that the lanes of one access fall into different banks.'
         else 'Record a thread trace (`rocprofv3 --att`) to see what they wait for. `cache` shows the hit rates.'
    end as remedy
from rules
where is_lds or lost <= whole and whole > 0
