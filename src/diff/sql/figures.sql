-- The measures that have the same name in every build: totals, phases, launch rounds and counters.
with resources as (
    select capture_id, kernel_id, max(lds_bytes) as lds_bytes, min(wave_limit) as wave_limit
    from dispatches
    group by capture_id, kernel_id
),
totals as (
    select
        c.kernel,
        sum(round(t.mean_wave_life * t.complete_waves)) / nullif(sum(t.complete_waves), 0) as life,
        sum(round(t.instructions_per_wave * t.complete_waves)) / nullif(sum(t.complete_waves), 0) as instructions,
        nullif(sum(t.complete_waves), 0) as waves, nullif(sum(t.calls), 0) as calls,
        max(k.vgprs) as vgprs, max(k.sgprs) as sgprs, max(k.scratch_bytes) as scratch_bytes,
        max(coalesce(r.lds_bytes, k.static_lds_bytes)) as lds_bytes, min(r.wave_limit) as wave_limit
    from kernel_totals t
    join chosen_kernels c on c.capture_id = t.capture_id and coalesce(c.kernel_id, -1) = coalesce(t.kernel_id, -1)
    left join kernels k on k.capture_id = t.capture_id and k.kernel_id = t.kernel_id
    left join resources r on r.capture_id = t.capture_id and r.kernel_id = t.kernel_id
    group by c.kernel
),
rounds as (
    select k.kernel, r.*
    from wave_rounds r
    left join dispatch_kernels d on d.capture_id = r.capture_id and d.dispatch_id = r.dispatch_id
    join chosen_kernels k
        on k.capture_id = r.capture_id and coalesce(k.kernel_id, -1) = coalesce(r.kernel_id, d.kernel_id, -1)
),
figures as (
    select
        kernel, 'totals' as section, place, item, unit,
        cast(case place when 1 then life when 2 then instructions when 3 then waves when 4 then calls
                        when 5 then vgprs when 6 then sgprs when 7 then scratch_bytes when 8 then lds_bytes
                        else wave_limit end as double) as value
    from totals
    cross join (values
        (1, 'wave life', 'cycles per wave'), (2, 'instructions', 'executions per wave'),
        (3, 'complete traced waves', 'count'), (4, 'launches', 'count'), (5, 'vgprs', 'count'), (6, 'sgprs', 'count'),
        (7, 'scratch', 'bytes'), (8, 'lds', 'bytes'), (9, 'wave limit', 'waves per SIMD')
    ) as known (place, item, unit)
    union all
    select
        kernel, 'phases', place, item, 'cycles per wave',
        cast(sum(case place when 1 then before_loops when 2 then in_loops when 3 then between_loops
                            else after_loops end) as double) / sum(waves)
    from rounds
    cross join (values (1, 'before loops'), (2, 'in loops'), (3, 'between loops'), (4, 'after loops'))
        as known (place, item)
    where before_loops is not null
    group by kernel, place, item
    union all
    select
        kernel, 'rounds', launch_round, concat('round ', launch_round), 'cycles per wave',
        cast(sum(cycles) as double) / sum(waves)
    from rounds
    group by kernel, launch_round
    union all
    select k.kernel, 'counters', 0, c.name, 'per launch', avg(c.value)
    from counters c
    left join dispatch_kernels d
        on d.capture_id = c.capture_id and coalesce(d.dispatch_id, -1) = coalesce(c.dispatch_id, -1)
    join chosen_kernels k on k.capture_id = c.capture_id and coalesce(k.kernel_id, -1) = coalesce(d.kernel_id, -1)
    where abs(c.value) < 1e308
    group by k.kernel, c.name
)
select kernel, section, item, unit, value
from figures
where value is not null
order by place, item
