-- The instructions that cost the most cycles, or drew the most PC samples.
--
-- An instruction costs its latency and the idle time before it. An unrolled kernel has no hot instruction, so group
-- it by opcode or class. A trace and samples of the same code share a row. What has only samples comes last, in their
-- order.
--
-- example: --kernel gemm --by stall
-- example: --by blamed
-- example: --group opcode
--
-- param: by (cycles|blamed|exposed|latency|stall|idle|hits|mean|samples)  The measure to rank by.
-- param: group (instruction|opcode|class)  What a row stands for.
--
-- column: kernel (heading)             The kernel.
-- column: variant (heading, tiebreak)  Tells apart different code under one name.
-- column: share                        Its part of the kernel's total of the measure (of cycles, for `mean` and
--                                      `samples`).
-- column: total_cycles (cycles)        `latency + idle`.
-- column: exposed (cycles)             Its share of the cycles in which a SIMD did no work.
-- column: blamed (cycles)              With `--by blamed`: `total_cycles`, with the time of each wait moved to the
--                                      operations that it is blamed on.
-- column: hits (count)                 Executions, counted for each wave and not for each lane.
-- column: mean_cycles (cycles)         `total_cycles / hits`.
-- column: sample_share                 Its part of the kernel's samples, those with no known instruction included.
-- column: samples (samples)            PC samples that landed on it.
-- column: latency (cycles, detail)     The total time in it, stall included.
-- column: stall (cycles, detail)       The total time before it issued.
-- column: idle (cycles, detail)        The total of the gaps before it.
-- column: vaddr (address)              Its address in the ELF file; the lowest, if captures differ.
-- column: instruction                  Its text, opcode or class.
-- column: source                       Its innermost file and line; the first in text order, if captures differ.
--
-- legend: (share) share is of the kernel's total. Cycles are summed over waves, so they are not elapsed time.
-- legend: (exposed) exposed counts the cycles that no other wave hid, in which a SIMD did no work.
-- legend: (samples) sample_share is of all the kernel's samples. They estimate time spent, not executions.
-- needs: a thread trace (`rocprofv3 --att`) or PC samples (`rocprofv3 --pc-sampling-beta-enabled`)
-- rows: 20
with keyed as (
    select
        variant, hits, cycles, latency, stall, idle, exposed, blamed, samples,
        case when $group = 'opcode' then opcode when $group = 'class' then class else text end as instruction,
        -- The same code adds up over captures. Without a hash it matches nothing outside its own.
        case when $group = 'instruction' then function_hash end as function_hash,
        case when $group = 'instruction' and function_hash is null and code_id is not null then capture_id end as home,
        case when $group = 'instruction' and function_hash is null then code_id
             when $group = 'instruction' then function_offset end as place,
        case when $group = 'instruction' then vaddr end as vaddr,
        case when $group = 'instruction' and line > 0 then file || ':' || cast(line as varchar) end as source
    from instruction_costs
    where hits > 0 or samples > 0
),
totals as (
    select
        variant, instruction, function_hash, home, place,
        min(vaddr) as vaddr,
        min(source) as source,
        cast(sum(hits) as bigint) as hits,
        cast(sum(cycles) as bigint) as total_cycles,
        cast(sum(latency) as bigint) as latency,
        cast(sum(stall) as bigint) as stall,
        cast(sum(idle) as bigint) as idle,
        cast(sum(exposed) as bigint) as exposed,
        cast(sum(blamed) as bigint) as blamed,
        cast(sum(samples) as bigint) as samples
    from keyed
    group by variant, instruction, function_hash, home, place
),
measured as (
    select
        *,
        cast(total_cycles as double) / nullif(hits, 0) as mean_cycles,
        case when $by = 'latency' then latency when $by = 'stall' then stall when $by = 'idle' then idle
             when $by = 'hits' then hits when $by = 'blamed' then blamed when $by = 'exposed' then exposed
             else total_cycles end as measure,
        sum(hits) over (partition by variant) is null and variant like '%/%' as is_unmatched
    from totals
)
select
    v.kernel, m.variant,
    cast(measure as double) / nullif(sum(measure) over (partition by m.variant), 0) as share,
    total_cycles, exposed, case when $by = 'blamed' then blamed end as blamed, hits, mean_cycles,
    cast(samples as double) / nullif(sum(samples) over (partition by m.variant), 0) as sample_share,
    samples, latency, stall, idle, vaddr,
    coalesce(m.instruction, case when hits > 0 then '(address not certain)' else '(unknown instruction)' end)
        as instruction,
    source,
    case when bool_or(is_unmatched) over same_name and max(hits) over same_name > 0 then
        'its samples are not shown beside its trace, since they lack the code to match it by; ingest them with '
        || '--code-object ID=FILE, with the id from the table `code_objects`'
    end as note
from variants v
join measured m on m.variant = v.variant
window same_name as (partition by v.kernel)
order by
    case when $by = 'mean' then mean_cycles when $by = 'samples' then samples else measure end desc nulls last,
    total_cycles desc nulls last, samples desc nulls last,
    m.variant, vaddr nulls last, instruction nulls last, function_hash nulls last, home nulls last, place nulls last
