-- The cycles per wave and the samples of each source line.
with totals as (
    select capture_id, kernel, file, line, sum(cycles) as cycles, sum(samples) as samples, sum(waves) as waves
    from wave_costs
    group by capture_id, kernel, file, line
)
select
    t.kernel, t.file, t.line, min(trim(replace(s.text, chr(9), ' '))) as text,
    sum(t.cycles) / nullif(round(sum(sum(t.waves)) over (partition by t.kernel), 6), 0) as cycles,
    sum(t.samples) as samples
from totals t
left join source_lines s on s.capture_id = t.capture_id and s.file = t.file and s.line = t.line
group by t.kernel, t.file, t.line
order by regexp_replace(t.file, '.*/', '') nulls last, t.file, t.line
