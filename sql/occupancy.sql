-- How many waves a SIMD can hold of each kernel, what limits that, and how many it held.
--
-- Launches of a kernel that differ in workgroup size or LDS get a row each. The limit counts dynamic LDS, which the
-- compiler's report does not know of. What was achieved comes from thread traces, and covers every SIMD of the traced
-- engines that ran the kernel. The table `occupancy_slices` has the figures behind `over_time`.
--
-- example: --kernel gemm
--
-- column: kernel (heading)             The kernel.
-- column: variant (heading, tiebreak)  Tells apart different code under one name.
-- column: wave_limit (count)           The most waves that a SIMD can hold. Null if the capture does not tell.
-- column: limiter                      The cause: `vgprs`, `sgprs`, `lds` or `hardware`.
-- column: peak_waves (count)           The most that one SIMD held.
-- column: mean_waves (count)           The mean on a SIMD, from the first wave's start to the last one's end.
-- column: over_time                    The mean in each sixteenth of that time. A full bar is `peak_waves`.
-- column: next_wave_limit (count)      The next higher limit at which another workgroup fits.
-- column: vgprs_to_save (count)        The vector registers to save for that. Null if none.
-- column: sgprs_to_save (count)        The scalar registers to save for that. Null if none.
-- column: lds_bytes_to_save (bytes)    The LDS of a workgroup to save for that. Null if none.
-- column: vgprs (count, detail)        Vector registers, accumulators included.
-- column: lds_bytes (bytes, detail)    LDS of a workgroup, dynamic LDS included.
-- column: workgroup_size (count, detail)  Work-items of a workgroup.
-- column: sgprs (count, detail)        Scalar registers.
--
-- legend: Waves are counted for one SIMD. Reaching next_wave_limit takes all of a row's savings together.
-- needs: a thread trace (`rocprofv3 --att`), or launches whose kernel's registers and LDS are known
-- rows: 20
with launches as (
    select distinct
        capture_id, dispatch_id, kernel_id, workgroup_size, lds_bytes,
        wave_limit, limiter, next_wave_limit, vgprs_to_save, sgprs_to_save, lds_bytes_to_save
    from dispatches
),
slices as (
    select
        k.variant, d.workgroup_size, d.lds_bytes, d.wave_limit, s.slice,
        min(limiter) as limiter, min(next_wave_limit) as next_wave_limit, max(vgprs_to_save) as vgprs_to_save,
        max(sgprs_to_save) as sgprs_to_save, max(lds_bytes_to_save) as lds_bytes_to_save,
        max(r.vgprs) as vgprs, max(r.sgprs) as sgprs,
        bool_or(r.wave_size is null and c.gpu like 'gfx1%') as is_assumed,
        sum(s.wave_cycles) as wave_cycles,
        sum((s.end_time - s.begin_time) * s.simds) as simd_cycles,
        max(s.peak_waves) as peak_waves
    from launches d
    join chosen_kernels k on k.capture_id = d.capture_id and coalesce(k.kernel_id, -1) = coalesce(d.kernel_id, -1)
    join captures c on c.capture_id = d.capture_id
    left join kernels r on r.capture_id = d.capture_id and r.kernel_id = d.kernel_id
    left join occupancy_slices s
        on s.capture_id = d.capture_id and coalesce(s.dispatch_id, -1) = coalesce(d.dispatch_id, -1)
        and coalesce(s.kernel_id, -1) = coalesce(d.kernel_id, -1)
    group by k.variant, d.workgroup_size, d.lds_bytes, d.wave_limit, s.slice
),
bars as (
    select
        *,
        1 + cast(round(8 * cast(wave_cycles as double) / nullif(simd_cycles * peak_waves, 0)) as int) as height
    from slices
),
totals as (
    select
        variant, workgroup_size, lds_bytes, wave_limit,
        min(limiter) as limiter, min(next_wave_limit) as next_wave_limit, max(vgprs_to_save) as vgprs_to_save,
        max(sgprs_to_save) as sgprs_to_save, max(lds_bytes_to_save) as lds_bytes_to_save,
        max(vgprs) as vgprs, max(sgprs) as sgprs, bool_or(is_assumed) as is_assumed,
        sum(wave_cycles) as wave_cycles, sum(simd_cycles) as simd_cycles, max(peak_waves) as peak_waves,
        string_agg(substr('_▁▂▃▄▅▆▇█', height, 1), '' order by slice) as over_time
    from bars
    group by variant, workgroup_size, lds_bytes, wave_limit
)
select
    v.kernel, t.variant, wave_limit, limiter, peak_waves,
    cast(wave_cycles as double) / nullif(simd_cycles, 0) as mean_waves,
    cast(over_time as varchar) as over_time, next_wave_limit,
    nullif(vgprs_to_save, 0) as vgprs_to_save,
    nullif(sgprs_to_save, 0) as sgprs_to_save,
    nullif(lds_bytes_to_save, 0) as lds_bytes_to_save,
    vgprs, lds_bytes, workgroup_size, sgprs,
    case when is_assumed and wave_limit is not null then
        'the files do not give the wave size, so the limit is for waves of 32, the chip''s usual size'
    end as note
from variants v
join totals t on t.variant = v.variant
where wave_limit is not null or peak_waves is not null
order by
    simd_cycles desc nulls last, wave_limit nulls last, v.kernel nulls last, t.variant, workgroup_size nulls last,
    lds_bytes nulls last
