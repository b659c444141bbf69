-- Where each kernel's cycles go, by reason.
--
-- A wait is classed by the operations that were outstanding, not by its text. A kernel's reasons add up to its cycles
-- in `hotspots` and `lines`.
--
-- example: --kernel attention
--
-- column: kernel (heading, section)   The kernel.
-- column: variant (heading, section)  Tells apart different code under one name.
-- column: share                       The reason's part of the kernel's cycles.
-- column: total_cycles (cycles)       Summed over all traced waves.
-- column: reason                      What the waves were doing.
-- column: meaning                     The same in words.
--
-- legend: share is of the kernel's total. Cycles are summed over waves, so they are not elapsed time.
with totals as (
    select variant, reason, cast(sum(cycles) as bigint) as total_cycles
    from reason_costs
    group by variant, reason
),
weighed as (
    select *, sum(total_cycles) over (partition by variant) as kernel_cycles
    from totals
    where total_cycles <> 0
)
select
    v.kernel, w.variant,
    cast(w.total_cycles as double) / nullif(w.kernel_cycles, 0) as share,
    w.total_cycles, w.reason, r.meaning
from variants v
join weighed w on w.variant = v.variant
left join reasons r on r.reason = w.reason
order by w.kernel_cycles desc, w.variant, w.total_cycles desc, w.reason
