-- The instructions of each build in their order, also those that did not run, with cycles per wave and samples.
with costs as (
    select capture_id, variant, code_id, cycles, samples, waves
    from wave_costs
    union all
    select c.capture_id, k.variant, c.code_id, null, null, null
    from code c
    join chosen_kernels k on k.capture_id = c.capture_id and k.kernel_id = c.kernel_id
),
totals as (
    select
        w.variant, s.home, s.place,
        min(case when c.kernel_id is null then c.function_name end) as device_function,
        min(c.vaddr) as vaddr, min(c.text) as text, min(c.file) as file, min(c.line) as line,
        min(h.place) as loop_place, min(l.depth) as depth,
        sum(w.cycles) / nullif(round(sum(sum(w.waves)) over (partition by w.variant), 6), 0) as cycles,
        sum(w.samples) as samples
    from costs w
    left join code c on c.capture_id = w.capture_id and c.code_id = w.code_id
    left join code_sites s on s.capture_id = w.capture_id and s.code_id = w.code_id
    left join code_sites h on h.capture_id = c.capture_id and h.code_id = c.loop_id
    left join loops l on l.capture_id = c.capture_id and l.loop_id = c.loop_id
    group by w.variant, s.home, s.place
)
select variant, home, place, vaddr, text, file, line, loop_place, depth, cycles, samples
from totals
where home is not null
order by variant, device_function nulls first, home, place
