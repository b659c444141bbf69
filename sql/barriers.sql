-- The time that waves spend at barriers, by the stretch of code that the last to arrive was in.
--
-- Waves that left together form a release, even if they were at different barrier instructions. The others waited for
-- the last one, so its stretch, from the barrier before to this one, is the code to shorten. In a loop a stretch can
-- begin after its end.
--
-- example: --kernel gemm
--
-- column: kernel (heading, section)      The kernel.
-- column: variant (heading, section)     Tells apart different code under one name.
-- column: share                          The row's part of the kernel's time at barriers.
-- column: total_cycles (cycles)          The time that waves were held, summed over them.
-- column: releases (count)               How many releases.
-- column: mean_spread (cycles)           From the first arrival to the last.
-- column: mean_stretch (cycles)          The time that the last wave took for the stretch.
-- column: from_vaddr (address)           Where the stretch begins. Null if that is not certain.
-- column: vaddr (address)                The barrier at which it ends.
-- column: from_source                    The innermost file and line of its beginning.
-- column: source (detail)                Those of the barrier.
-- column: mean_waves (count, detail)     The traced waves of a release.
-- column: max_spread (cycles, detail)    The largest spread.
-- column: mixed_share (detail)           The part of the releases whose waves were at different barrier instructions.
--
-- legend: The last wave came from from_vaddr to the barrier at vaddr, mean_spread cycles after the first.
-- needs: a thread trace (`rocprofv3 --att`) with its code, of a kernel that has barriers
-- rows: 20
with totals as (
    select
        k.variant, c.home, c.place, f.home as from_home, f.place as from_place,
        min(c.vaddr) as vaddr, min(c.source) as source, min(f.vaddr) as from_vaddr, min(f.source) as from_source,
        cast(sum(b.waiting_cycles) as bigint) as total_cycles,
        cast(sum(b.releases) as bigint) as releases,
        cast(sum(b.arrivals) as double) as arrivals,
        cast(sum(b.mixed_releases) as double) as mixed_releases,
        cast(sum(b.spread_cycles) as double) as spread_cycles,
        cast(sum(b.stretch_cycles) as double) as stretch_cycles,
        max(b.max_spread) as max_spread
    from barrier_stats b
    join code_sites c on c.capture_id = b.capture_id and c.code_id = b.code_id
    left join code_sites f on f.capture_id = b.capture_id and f.code_id = b.from_code_id
    left join dispatch_kernels d
        on d.capture_id = b.capture_id and coalesce(d.dispatch_id, -1) = coalesce(b.dispatch_id, -1)
    join chosen_kernels k
        on k.capture_id = b.capture_id and coalesce(k.kernel_id, -1) = coalesce(c.kernel_id, d.kernel_id, -1)
    group by k.variant, c.home, c.place, f.home, f.place
),
weighed as (
    select *, sum(total_cycles) over (partition by variant) as kernel_cycles
    from totals
    where releases > 0
)
select
    v.kernel, w.variant,
    cast(total_cycles as double) / nullif(kernel_cycles, 0) as share,
    total_cycles, releases,
    spread_cycles / releases as mean_spread,
    stretch_cycles / releases as mean_stretch,
    from_vaddr, vaddr, from_source, source,
    arrivals / releases as mean_waves,
    max_spread,
    mixed_releases / releases as mixed_share
from variants v
join weighed w on w.variant = v.variant
order by kernel_cycles desc, w.variant, total_cycles desc, home, place, from_home nulls last, from_place nulls last
