-- What was recorded, and how well: a row for each kernel of each capture.
--
-- The hardware records the instructions of one compute unit in each traced shader engine, so `waves` is a sample of
-- `launched`. Waves count for the kernel of their launch.
--
-- example: --label commit=3f2a
--
-- column: capture (heading)           The capture's name.
-- column: capture_id (heading)        What `--capture` takes.
-- column: gpu (heading)               The chip.
-- column: health (heading)            `partial` if something was lost or is missing. `diagnostics` says what.
-- column: kernel (heading)            The kernel. Null for what belongs to no known one.
-- column: variant (heading, detail)   Tells apart different code under one name.
-- column: dispatches (count, detail)  Its launches that were traced.
-- column: launched (count, detail)    Waves that started anywhere in the traced engines.
-- column: waves (count)               Waves whose instructions were recorded.
-- column: complete (count, detail)    Those of them that were recorded from start to end.
-- column: instructions (count)        Instructions that they executed.
-- column: total_cycles (cycles)       Latency and idle time, summed over the waves.
-- column: placed_share                The part of `instructions` whose address is certain.
-- column: source_share                The part of `instructions` that has a source line.
--
-- legend: placed_share and source_share are the instructions with a certain address, and with a source line.
with traced as (
    select
        t.capture_id,
        d.kernel_id,
        count(distinct coalesce(t.dispatch_id, -1)) as dispatches,
        cast(sum(t.launched_waves) as bigint) as launched,
        cast(sum(t.traced_waves) as bigint) as waves,
        cast(sum(t.complete_waves) as bigint) as complete
    from traces t
    left join dispatch_kernels d
        on d.capture_id = t.capture_id and coalesce(d.dispatch_id, -1) = coalesce(t.dispatch_id, -1)
    group by t.capture_id, d.kernel_id
),
executed as (
    select
        capture_id,
        kernel_id,
        cast(sum(hits) as bigint) as instructions,
        cast(sum(cycles) as bigint) as total_cycles,
        sum(case when code_id is not null then hits else 0 end) as placed,
        sum(case when line > 0 then hits else 0 end) as with_line
    from instruction_costs
    group by capture_id, kernel_id
),
kernel_rows as (
    select
        k.capture_id, k.kernel_id, k.kernel, k.variant,
        t.dispatches, t.launched, t.waves, t.complete, e.instructions, e.total_cycles, e.placed, e.with_line,
        count(k.kernel_id) over (partition by k.capture_id) as known_kernels
    from chosen_kernels k
    left join traced t on t.capture_id = k.capture_id and coalesce(t.kernel_id, -1) = coalesce(k.kernel_id, -1)
    left join executed e on e.capture_id = k.capture_id and coalesce(e.kernel_id, -1) = coalesce(k.kernel_id, -1)
)
select
    c.name as capture, c.capture_id, c.gpu, c.health, r.kernel, r.variant,
    r.dispatches, r.launched, r.waves, r.complete, r.instructions, r.total_cycles,
    cast(r.placed as double) / nullif(r.instructions, 0) as placed_share,
    cast(r.with_line as double) / nullif(r.instructions, 0) as source_share
from kernel_rows r
join captures c on c.capture_id = r.capture_id
-- The row for no known kernel shows if it holds something, or if the capture would otherwise have no row.
where r.kernel_id is not null or r.dispatches is not null or r.instructions is not null or r.known_kernels = 0
order by c.name, c.capture_id, r.total_cycles desc nulls last, r.kernel nulls last, r.kernel_id nulls last
