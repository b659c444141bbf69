-- What was recorded, and how well: a row for each kernel of each capture.
--
-- The hardware records the instructions of one compute unit in each traced shader engine, so `waves` is a sample of
-- `launched`. A wave counts for the kernel that it entered, or else for that of the traced launch. What a capture did
-- not record is null.
--
-- example: --label commit=3f2a
--
-- column: capture (heading)           The capture's name.
-- column: capture_id (heading)        What `--capture` takes.
-- column: gpu (heading)               The chip.
-- column: product (heading, detail)   The GPU's name; the first in text order, if there are several.
-- column: health (heading)            `partial` if something was lost or is missing. `diagnostics` says what.
-- column: kernel (heading)            The kernel. Null for what belongs to no known one.
-- column: variant (heading, detail)   Tells apart different code under one name.
-- column: dispatches (count)          Its launches that were recorded.
-- column: launched (count, detail)    Waves that started anywhere in the traced engines.
-- column: waves (count)               Waves whose instructions were recorded.
-- column: complete (count, detail)    Those of them that were recorded from start to end.
-- column: instructions (count)        Instructions that they executed.
-- column: total_cycles (cycles)       Latency and idle time, summed over the waves.
-- column: samples (samples)           PC samples.
-- column: counters (count)            The most hardware counters of one launch.
-- column: placed_share                The part of `instructions`, or else of `samples`, whose instruction is known.
-- column: source_share                The part that has a source line.
--
-- legend: (placed_share) placed_share and source_share are of the instructions, or else of the samples: those whose
--         instruction is known, and those with a source line.
with dispatch_facts as (
    -- A trace with no wave has counted none, which is not the same as no trace.
    select
        capture_id, dispatch_id, cast(null as bigint) as kernel_id,
        0 as launched, 0 as waves, 0 as complete, cast(null as bigint) as counters
    from traces
    union all
    select capture_id, dispatch_id, kernel_id, count(begin_time), 0, 0, null
    from occupancy
    group by capture_id, dispatch_id, kernel_id
    union all
    select capture_id, dispatch_id, kernel_id, 0, count(*), sum(cast(complete as bigint)), null
    from waves
    where instruction_count > 0
    group by capture_id, dispatch_id, kernel_id
    union all
    select capture_id, dispatch_id, null, null, null, null, count(distinct name)
    from counters
    group by capture_id, dispatch_id
),
recorded as (
    select
        f.capture_id,
        coalesce(f.kernel_id, d.kernel_id, -1) as kernel_key,
        cast(sum(f.launched) as bigint) as launched,
        cast(sum(f.waves) as bigint) as waves,
        cast(sum(f.complete) as bigint) as complete,
        max(f.counters) as counters
    from dispatch_facts f
    left join dispatch_kernels d
        on d.capture_id = f.capture_id and coalesce(d.dispatch_id, -1) = coalesce(f.dispatch_id, -1)
    group by 1, 2
),
launches as (
    select capture_id, coalesce(kernel_id, -1) as kernel_key, count(*) as dispatches
    from dispatches
    group by 1, 2
),
executed as (
    select
        capture_id,
        coalesce(kernel_id, -1) as kernel_key,
        cast(sum(hits) as bigint) as instructions,
        cast(sum(cycles) as bigint) as total_cycles,
        cast(sum(samples) as bigint) as samples,
        coalesce(sum(hits * is_placed), sum(samples * is_placed)) as placed,
        coalesce(sum(hits * has_line), sum(samples * has_line)) as with_line
    from (
        select *, cast(code_id is not null as bigint) as is_placed, cast(coalesce(line, 0) > 0 as bigint) as has_line
        from instruction_costs
    ) costs
    group by 1, 2
),
kernel_rows as (
    select
        k.capture_id, k.kernel_id, k.kernel, k.variant, l.dispatches, r.launched, r.waves, r.complete, r.counters,
        e.instructions, e.total_cycles, e.samples, e.placed, e.with_line,
        count(k.kernel_id) over (partition by k.capture_id) as known_kernels
    from chosen_kernels k
    left join launches l on l.capture_id = k.capture_id and l.kernel_key = coalesce(k.kernel_id, -1)
    left join recorded r on r.capture_id = k.capture_id and r.kernel_key = coalesce(k.kernel_id, -1)
    left join executed e on e.capture_id = k.capture_id and e.kernel_key = coalesce(k.kernel_id, -1)
),
gpus as (
    select capture_id, min(target) as target, min(name) as product
    from agents
    group by capture_id
)
select
    c.name as capture, c.capture_id, coalesce(c.gpu, g.target) as gpu, g.product, c.health, r.kernel, r.variant,
    r.dispatches, r.launched, r.waves, r.complete, r.instructions, r.total_cycles, r.samples, r.counters,
    cast(r.placed as double) / nullif(coalesce(r.instructions, r.samples), 0) as placed_share,
    cast(r.with_line as double) / nullif(coalesce(r.instructions, r.samples), 0) as source_share
from kernel_rows r
join captures c on c.capture_id = r.capture_id
left join gpus g on g.capture_id = r.capture_id
-- The row for no known kernel shows if it holds something, or if the capture would otherwise have no row.
where r.kernel_id is not null or r.known_kernels = 0
    or coalesce(r.dispatches, r.instructions, r.samples, r.counters, r.launched + r.waves) > 0
order by
    c.name, c.capture_id, r.total_cycles desc nulls last, r.samples desc nulls last, r.dispatches desc nulls last,
    r.kernel nulls last, r.kernel_id nulls last
