-- Each loop that waves entered: its trips, the time of an iteration, and what it executes.
--
-- Loops come from the control flow, in the order of the code. A loop's time and instructions include those of its
-- inner loops. An iteration runs from the header to the header, so a loop that never went round has no `mean_cycles`.
-- The columns of `waves` give the time before, in and after loops for each wave.
--
-- example: --kernel gemm
--
-- column: kernel (heading, section)            The kernel.
-- column: variant (heading, section)           Tells apart different code under one name.
-- column: mean_wave_cycles (cycles, heading)   The mean life of its complete waves.
-- column: before_loops_share (heading)         The part of those lives before the first loop.
-- column: in_loops_share (heading)             The part in any loop.
-- column: between_loops_share (heading)        The part between loops. Null if there is none.
-- column: after_loops_share (heading)          The part after the last loop.
-- column: vaddr (address)                      The address of the loop's header; the lowest, if captures differ.
-- column: depth                                1 for an outermost loop.
-- column: lines                                Its first and last source line.
-- column: total_cycles (cycles)                Its time, summed over waves.
-- column: mean_trips (count)                   Passes from entering it to leaving it.
-- column: mean_cycles (cycles)                 The mean time of an iteration.
-- column: stddev (cycles)                      The standard deviation of that time.
-- column: matrix (count, detail)               The mean number of matrix instructions in a pass.
-- column: valu (count, detail)                 That of other vector arithmetic.
-- column: salu (count, detail)                 That of scalar arithmetic and branches.
-- column: lds (count, detail)                  That of LDS accesses.
-- column: memory (count, detail)               That of vector and scalar memory accesses.
-- column: other (count, detail)                That of the rest, such as waits, barriers and nops.
-- column: min_cycles (cycles, detail)          The shortest iteration.
-- column: max_cycles (cycles, detail)          The longest iteration.
-- column: entries (count, detail)              Times that a wave went through it.
-- column: min_trips (count, detail)            The fewest passes of one entry.
-- column: max_trips (count, detail)            The most passes of one entry.
-- column: file (heading)                       Its source file.
--
-- legend: mean_cycles and stddev are of one wave's iteration. matrix to other count the instructions of one pass.
-- needs: a thread trace (`rocprofv3 --att`) with its code, in which a wave entered a loop
with totals as (
    select
        l.variant, l.home, l.place,
        min(vaddr) as vaddr, min(depth) as depth, min(file) as file, min(lines) as lines,
        cast(sum(cycles) as bigint) as total_cycles,
        cast(sum(entries) as bigint) as entries,
        cast(sum(trips) as double) as trips, min(min_trips) as min_trips, max(max_trips) as max_trips,
        cast(nullif(sum(passes), 0) as double) as passes,
        cast(nullif(sum(circles), 0) as double) as circles,
        sum(circle_cycles) as circle_cycles, sum(circle_squares) as squares,
        min(min_circle) as min_cycles, max(max_circle) as max_cycles,
        sum(matrix) as matrix, sum(valu) as valu, sum(salu) as salu, sum(lds) as lds, sum(memory) as memory,
        sum(total) as total
    from loop_costs l
    left join loop_mixes m
        on m.capture_id = l.capture_id and m.loop_id = l.loop_id
        and coalesce(m.dispatch_id, -1) = coalesce(l.dispatch_id, -1)
    group by l.variant, l.home, l.place
),
phases as (
    select
        k.variant,
        cast(min(k.kernel) as varchar) as kernel,
        cast(sum(cycles) as double) / nullif(sum(waves), 0) as mean_wave_cycles,
        cast(nullif(sum(before_loops + in_loops + between_loops + after_loops), 0) as double) as known,
        sum(before_loops) as before_loops, sum(in_loops) as in_loops, sum(between_loops) as between_loops,
        sum(after_loops) as after_loops
    from chosen_kernels k
    left join wave_rounds r on r.capture_id = k.capture_id and coalesce(r.kernel_id, -1) = coalesce(k.kernel_id, -1)
    group by k.variant
),
weighed as (
    select
        *,
        circle_cycles / circles as mean_cycles,
        max(total_cycles) over (partition by variant) as kernel_weight
    from totals
)
select
    kernel, w.variant, mean_wave_cycles,
    before_loops / known as before_loops_share,
    in_loops / known as in_loops_share,
    nullif(between_loops, 0) / known as between_loops_share,
    after_loops / known as after_loops_share,
    vaddr, depth, lines, total_cycles,
    trips / nullif(entries, 0) as mean_trips,
    mean_cycles,
    sqrt(abs(squares / circles - mean_cycles * mean_cycles)) as stddev,
    matrix / passes as matrix, valu / passes as valu, salu / passes as salu, lds / passes as lds,
    memory / passes as memory, (total - matrix - valu - salu - lds - memory) / passes as other,
    min_cycles, max_cycles, entries, min_trips, max_trips, file
from phases p
join weighed w on w.variant = p.variant
order by kernel_weight desc, w.variant, vaddr nulls last, home, place
