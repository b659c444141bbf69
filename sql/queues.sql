-- The instructions that waited longest for their unit after they had issued.
--
-- On RDNA an instruction issues into a queue, and the wave goes on. The time runs from the issue until the unit takes
-- it, or for most vector instructions until it is done. So it is never under a few cycles, and for a load it ends long
-- before the data returns. Long times mean a saturated unit.
--
-- example: --kernel gemm --by mean
--
-- param: by (total|mean|max)  The measure to rank by.
--
-- column: kernel (heading)             The kernel.
-- column: variant (heading, tiebreak)  Tells apart different code under one name.
-- column: share                        Its part of the kernel's queued cycles.
-- column: total_queued (cycles)        The sum over its executions.
-- column: hits (count)                 The executions that were measured.
-- column: mean_queued (cycles)         `total_queued / hits`.
-- column: max_queued (cycles)          The longest of them.
-- column: vaddr (address)              Its address in the ELF file; the lowest, if captures differ.
-- column: instruction                  Its text.
-- column: source                       Its innermost file and line; the first in text order, if captures differ.
--
-- legend: (share) Instructions queue side by side, so these cycles are not elapsed time.
-- needs: an RDNA thread trace with execution tokens, which tinygrad records and rocprofv3 switches off
-- rows: 20
with totals as (
    select
        k.variant, c.text, c.function_hash,
        case when c.function_hash is null and s.code_id is not null then s.capture_id end as home,
        case when c.function_hash is null then s.code_id else c.function_offset end as place,
        min(c.vaddr) as vaddr,
        min(case when c.line > 0 then c.file || ':' || cast(c.line as varchar) end) as source,
        cast(sum(s.hits) as bigint) as hits,
        cast(sum(s.queued) as bigint) as total_queued,
        cast(sum(s.queued) as double) / nullif(sum(s.hits), 0) as mean_queued,
        max(s.max_queued) as max_queued
    from queue_stats s
    left join dispatch_kernels d
        on d.capture_id = s.capture_id and coalesce(d.dispatch_id, -1) = coalesce(s.dispatch_id, -1)
    left join code c on c.capture_id = s.capture_id and c.code_id = s.code_id
    join chosen_kernels k
        on k.capture_id = s.capture_id and coalesce(k.kernel_id, -1) = coalesce(c.kernel_id, d.kernel_id, -1)
    group by 1, 2, 3, 4, 5
)
select
    v.kernel, t.variant,
    cast(total_queued as double) / nullif(sum(total_queued) over (partition by t.variant), 0) as share,
    total_queued, hits, mean_queued, max_queued, vaddr,
    coalesce(text, '(address not certain)') as instruction,
    source
from variants v
join totals t on t.variant = v.variant
order by
    case when $by = 'mean' then mean_queued when $by = 'max' then max_queued else total_queued end desc nulls last,
    total_queued desc, t.variant, vaddr nulls last, function_hash nulls last, home nulls last, place nulls last
