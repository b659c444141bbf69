-- How often each kernel ran, for how long, and with what resources.
--
-- Under counters or a thread trace kernels run one at a time and their times change, so those launches have rows of
-- their own. Launches without times count only in `calls`. In SQL, `kernels` is still the table.
--
-- Code that has no hash adds up over the captures that agree in its name and resources, the chip and the labels, such
-- as the ranks of one job. The range of their means shows whether they ran alike.
--
-- example: --kernel gemm
--
-- column: serialized (heading, section)   Whether the launches ran under counters or a thread trace.
-- column: kernel                          The kernel.
-- column: variant (tiebreak)              Tells apart different code under one name.
-- column: share                           Its part of the time of all kernels' launches that agree in `serialized`.
-- column: total_ns (ns)                   The sum of its launches' times.
-- column: calls (count)                   Its launches.
-- column: mean_ns (ns)                    Their mean time.
-- column: stddev_ns (ns)                  The sample standard deviation.
-- column: captures (count)                The captures that launched it. This and the next two are null if just one.
-- column: low_mean_ns (ns)                The lowest mean of a capture.
-- column: high_mean_ns (ns)               The highest.
-- column: min_ns (ns, detail)             The shortest.
-- column: max_ns (ns, detail)             The longest.
-- column: vgprs (count)                   Vector registers, accumulators included.
-- column: lds_bytes (bytes)               The most LDS of a workgroup. Only the static part, if the files have no more.
-- column: scratch_bytes (bytes, detail)   Scratch memory of a work-item.
-- column: agprs (count, detail)           Accumulator registers.
-- column: sgprs (count, detail)           Scalar registers.
-- column: workgroup_size (count, detail)  Work-items of the largest workgroup.
-- column: grid_size (count, detail)       Work-items of the largest grid.
--
-- legend: (share) share is of the summed time of all kernels. Serialized launches, which ran one at a time under
--         counters or a thread trace, are kept apart.
-- needs: kernel launches (`rocprofv3 --kernel-trace`)
-- rows: 20
with launches as (
    select
        capture_id, kernel_id, serialized, lds_bytes, grid_size,
        coalesce(workgroup_size, workgroup_x * workgroup_y * workgroup_z) as workgroup_size,
        case when end_ns >= start_ns then end_ns - start_ns end as ns
    from dispatches
),
overall as (
    select serialized, sum(ns) as all_ns
    from launches
    where capture_id in (select capture_id from chosen_kernels)
    group by serialized
),
capture_means as (
    select *, avg(ns) over (partition by capture_id, kernel_id, serialized) as capture_mean
    from launches
),
totals as (
    select
        l.serialized, c.family as variant,
        nullif(count(distinct c.capture_id), 1) as captures,
        cast(round(min(capture_mean)) as bigint) as low_mean_ns,
        cast(round(max(capture_mean)) as bigint) as high_mean_ns,
        cast(sum(l.ns) as bigint) as total_ns,
        count(*) as calls,
        cast(round(avg(l.ns)) as bigint) as mean_ns,
        cast(round(stddev_samp(l.ns)) as bigint) as stddev_ns,
        min(l.ns) as min_ns,
        max(l.ns) as max_ns,
        max(k.vgprs) as vgprs,
        max(coalesce(l.lds_bytes, k.static_lds_bytes)) as lds_bytes,
        max(k.scratch_bytes) as scratch_bytes,
        max(k.agprs) as agprs,
        max(k.sgprs) as sgprs,
        max(l.workgroup_size) as workgroup_size,
        max(l.grid_size) as grid_size
    from kernel_families c
    left join kernels k on k.capture_id = c.capture_id and k.kernel_id = c.kernel_id
    join capture_means l on l.capture_id = c.capture_id and coalesce(l.kernel_id, -1) = coalesce(c.kernel_id, -1)
    group by l.serialized, c.family
)
select
    t.serialized, v.kernel, t.variant,
    cast(total_ns as double) / nullif(o.all_ns, 0) as share,
    total_ns, calls, mean_ns, stddev_ns, captures,
    case when captures > 1 then low_mean_ns end as low_mean_ns,
    case when captures > 1 then high_mean_ns end as high_mean_ns,
    min_ns, max_ns, vgprs, lds_bytes, scratch_bytes, agprs, sgprs, workgroup_size, grid_size
from variants v
join totals t on t.variant = v.variant
join overall o on o.serialized = t.serialized
order by t.serialized, total_ns desc nulls last, calls desc, v.kernel nulls last, t.variant
