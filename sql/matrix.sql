-- How busy MFMA and WMMA instructions keep the matrix unit, in each loop and on each SIMD.
--
-- For a loop, the efficiency is the nominal time of its matrix instructions over its own time, times the waves that
-- shared the SIMD. That assumes that they ran the same loop. For a SIMD it is measured over all the time in which a
-- wave was resident, and summed over the traces. The view `matrix_cycles` has the nominal times.
--
-- example: --kernel gemm
--
-- column: kernel (heading, section)            The kernel.
-- column: variant (heading, section)           Tells apart different code under one name.
-- column: simd                                 The SIMD's number in its compute unit. Null for a loop.
-- column: vaddr (address)                      The address of the loop's header; the lowest, if captures differ.
-- column: depth                                1 for an outermost loop.
-- column: busy_share                           The efficiency. Null if the time of an instruction is not known.
-- column: resident_waves (count)               The mean number of traced waves on the SIMD.
-- column: wave_share                           `mean_matrix_cycles / mean_cycles`: what one wave alone achieves.
-- column: mean_matrix_cycles (cycles, detail)  The nominal time of the matrix instructions of a pass.
-- column: mean_cycles (cycles, detail)         The time of a pass, the last of each entry included.
-- column: total_cycles (cycles, detail)        The loop's time summed over waves, or the SIMD's resident time.
-- column: lines                                The loop's first and last source line.
-- column: file (detail)                        Its source file.
--
-- legend: busy_share is the part of the time in which the matrix unit is at work. A loop's assumes that the
--         SIMD's other waves are in it too.
-- needs: a thread trace (`rocprofv3 --att`) with its code, of a kernel that runs matrix instructions
with measured as (
    select
        variant, cast(null as bigint) as simd, home, place, vaddr, depth, file, lines,
        passes, cycles, matrix_cycles, resident_wave_cycles
    from loop_costs
    union all
    select
        v.variant, s.simd, null, null, null, null, null, null,
        null, s.resident_cycles, s.matrix_busy_cycles, s.wave_cycles
    from simd_stats s
    join dispatch_variants v on v.capture_id = s.capture_id and v.dispatch_key = coalesce(s.dispatch_id, -1)
),
totals as (
    select
        variant, simd, home, place,
        min(vaddr) as vaddr, min(depth) as depth, min(file) as file, min(lines) as lines,
        nullif(sum(passes), 0) as passes,
        cast(sum(cycles) as bigint) as total_cycles,
        case when count(matrix_cycles) = count(*) then cast(sum(matrix_cycles) as double) end as matrix_cycles,
        cast(sum(resident_wave_cycles) as double) / nullif(sum(cycles), 0) as resident_waves
    from measured
    group by variant, simd, home, place
),
weighed as (
    select
        *,
        matrix_cycles / total_cycles as own_share,
        max(total_cycles) over (partition by variant) as kernel_weight
    from totals
    where total_cycles > 0 and coalesce(matrix_cycles, 1) > 0
)
select
    v.kernel, w.variant, simd, vaddr, depth,
    -- A little over the whole is the unit running on after a pass. Much more shows that the assumption is false.
    case when simd is not null then own_share
         when own_share * resident_waves <= 1.1 then least(own_share * resident_waves, 1) end as busy_share,
    resident_waves,
    case when simd is null then own_share end as wave_share,
    matrix_cycles / passes as mean_matrix_cycles,
    cast(total_cycles as double) / passes as mean_cycles,
    total_cycles, lines, file,
    case when matrix_cycles is null then
        'its efficiency is not known: `matrix_cycles` lacks an opcode, or a vector instruction has no certain address'
    when simd is null and own_share * resident_waves > 1.1 then
        'a loop has no busy_share, since the other waves of the SIMD were not all in it; the rows of the SIMDs hold'
    end as note
from variants v
join weighed w on w.variant = v.variant
order by kernel_weight desc, w.variant, simd nulls first, vaddr nulls last, home nulls last, place nulls last
