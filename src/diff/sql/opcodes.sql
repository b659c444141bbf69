-- The cycles and executions per wave, and the samples, of each opcode.
with totals as (
    select
        kernel, opcode, sum(cycles) as cycles, sum(hits) as hits, sum(samples) as samples,
        nullif(round(sum(sum(waves)) over (partition by kernel), 6), 0) as waves
    from wave_costs
    group by kernel, opcode
)
select
    kernel, coalesce(opcode, '(unknown instruction)') as item,
    cycles / waves as cycles, hits / waves as hits, samples
from totals
order by item
