-- The cycles between the markers that a kernel sent with `s_ttracedata`.
--
-- AMD's compiler plug-in names its markers in the section `.sqtt_funcmap`. A scope lasts from its entry to its exit, and
-- an interval from one point marker to the wave's next. In code without that section, each value is a point, named by
-- its number. Markers come from all waves of a traced engine, not only from those whose instructions are traced.
--
-- example: --kernel attention
--
-- column: kernel (heading)             The kernel.
-- column: variant (heading, tiebreak)  Tells apart different code under one name.
-- column: total_cycles (cycles)        The sum over all passes, inner scopes included.
-- column: own_cycles (cycles)          The same without inner scopes.
-- column: passes (count)               How often a wave went through it.
-- column: mean_cycles (cycles)         `total_cycles / passes`.
-- column: min_cycles (cycles)          The shortest pass.
-- column: max_cycles (cycles)          The longest pass.
-- column: kind                         `scope` or `interval`.
-- column: region                       The scope's name, or those of the two points.
--
-- legend: (total_cycles) Cycles are summed over waves, so they are not elapsed time.
-- needs: a thread trace of a kernel that sends markers with `s_ttracedata`
-- rows: 20
with totals as (
    select
        k.variant, r.kind, r.name as region,
        cast(sum(r.cycles) as bigint) as total_cycles,
        cast(sum(r.own_cycles) as bigint) as own_cycles,
        cast(sum(r.passes) as bigint) as passes,
        min(r.min_cycles) as min_cycles,
        max(r.max_cycles) as max_cycles
    from region_stats r
    join chosen_kernels k on k.capture_id = r.capture_id and coalesce(k.kernel_id, -1) = coalesce(r.kernel_id, -1)
    group by 1, 2, 3
)
select
    v.kernel, t.variant, total_cycles, own_cycles, passes,
    cast(total_cycles as double) / nullif(passes, 0) as mean_cycles,
    min_cycles, max_cycles, kind, region
from variants v
join totals t on t.variant = v.variant
order by total_cycles desc, t.variant, kind, region
