-- Each kernel's cache hit rates and LDS bank conflicts, from hardware counters.
--
-- Each pass of the profiler is a run of its own, with no code to compare. So captures join here if they agree in the
-- kernel's name and resources, the chip and the labels: give two builds different labels. Each counter is averaged over
-- the launches that have it, with or without `_sum`, and rates are ratios of those means. Captures that measured the
-- same counter are repeats or different programs, and `widest_range` shows how far they are apart.
--
-- On Instinct, L1 misses are the `TCP_TCC_*_REQ` reads, writes and atomics, out of `TCP_TOTAL_CACHE_ACCESSES`. On
-- Radeon, where AMD calls this cache L0, they are `TCP_REQ_MISS` out of `TCP_REQ`. L2 has `TCC_HIT` and `TCC_MISS`, or
-- `GL2C_HIT` and `GL2C_MISS`. Without the raw counters, the means of AMD's `L0CacheHit` and `L2CacheHit` stand in.
--
-- example: --kernel gemm
--
-- column: kernel                                   The kernel.
-- column: variant (tiebreak)                       Tells apart different code under one name.
-- column: labels (heading)                         Those of its captures.
-- column: gpu (heading)                            The chip.
-- column: l1_bytes (bytes, heading)                One vector L1 cache.
-- column: l2_bytes (bytes, heading)                One L2 cache.
-- column: cache_line_bytes (bytes, heading)        A cache line.
-- column: l1_hit_share                             The part of L1 accesses that did not go on to the next level.
-- column: l2_hit_share                             Hits, as a part of hits and misses.
-- column: lds_conflict_share                       The part of the LDS's active cycles that went to bank conflicts.
-- column: amd_conflict_share                       AMD's `LDSBankConflict`: the same on Radeon, but on Instinct a part
--                                                  of the GPU's time.
-- column: conflicts_per_op (cycles)                Conflict cycles for each LDS instruction.
-- column: captures (count)                         The most captures that measured one counter. Null if just one.
-- column: widest_range                             The counter in which they differ most, with its lowest and highest
--                                                  mean in a capture.
-- column: conflict_cycles (cycles, detail)         Conflict cycles of a launch.
-- column: l1_accesses (count, detail)              L1 accesses of a launch.
-- column: l2_accesses (count, detail)              L2 hits and misses of a launch.
-- column: dispatches (count, detail)               The most launches that one of these counters was averaged over.
-- column: missing (detail)                         The counters that the null rates need.
--
-- legend: Hit shares are of that cache's accesses, and lds_conflict_share is of the LDS's active cycles.
-- needs: cache or LDS counters, such as `rocprofv3 --pmc TCC_HIT_sum TCC_MISS_sum SQ_LDS_BANK_CONFLICT
--        SQ_LDS_IDX_ACTIVE` on Instinct or `rocprofv3 --pmc GL2C_HIT_sum GL2C_MISS_sum LDSBankConflict` on Radeon
-- rows: 20
with capture_labels as (
    select capture_id, string_agg(concat(key, '=', value), ' ' order by key) as labels
    from labels
    group by capture_id
),
means as (
    select
        t.kernel, t.family, l.labels, coalesce(a.target, c.gpu) as gpu, t.counter,
        sum(t.total) / sum(t.dispatches) as mean,
        sum(t.dispatches) as dispatches,
        count(*) as captures, min(t.total / t.dispatches) as low, max(t.total / t.dispatches) as high,
        min(a.l1_bytes) as l1_bytes, min(a.l2_bytes) as l2_bytes, min(a.cache_line_bytes) as cache_line_bytes
    from kernel_counters t
    join captures c on c.capture_id = t.capture_id
    left join capture_labels l on l.capture_id = t.capture_id
    left join kernel_agents a on a.capture_id = t.capture_id and coalesce(a.kernel_id, -1) = coalesce(t.kernel_id, -1)
    where counter in (
        'TCP_TOTAL_CACHE_ACCESSES', 'TCP_TCC_READ_REQ', 'TCP_TCC_WRITE_REQ', 'TCP_TCC_ATOMIC_WITH_RET_REQ',
        'TCP_TCC_ATOMIC_WITHOUT_RET_REQ', 'TCP_REQ', 'TCP_REQ_MISS', 'L0CacheHit',
        'TCC_HIT', 'TCC_MISS', 'GL2C_HIT', 'GL2C_MISS', 'L2CacheHit',
        'SQ_LDS_BANK_CONFLICT', 'SQ_LDS_IDX_ACTIVE', 'SQC_LDS_BANK_CONFLICT', 'SQC_LDS_IDX_ACTIVE', 'SQ_INSTS_LDS',
        'LDSBankConflict'
    )
    group by 1, 2, 3, 4, 5
),
ranged as (
    select
        *,
        first_value(case when low < high then concat(counter, ' ', round(low, 1), ' to ', round(high, 1)) end) over (
            partition by family, gpu order by (high - low) / nullif(high, 0) desc nulls last, counter
        ) as widest_range
    from means
),
wide as (
    select
        kernel, family, labels, gpu,
        nullif(max(captures), 1) as captures,
        min(widest_range) as widest_range,
        min(l1_bytes) as l1_bytes, min(l2_bytes) as l2_bytes, min(cache_line_bytes) as cache_line_bytes,
        cast(max(dispatches) as bigint) as dispatches,
        coalesce(
            gpu like 'gfx1%',
            bool_or(counter like 'GL2C%' or counter like 'SQC%' or counter like 'TCP_REQ%' or counter = 'L0CacheHit')
        ) as is_radeon,
        max(case when counter in ('TCP_TOTAL_CACHE_ACCESSES', 'TCP_REQ') then mean end) as l1_accesses,
        max(case when counter = 'TCP_REQ_MISS' then mean end) as l1_misses,
        max(case when counter = 'TCP_TCC_READ_REQ' then mean end) as reads,
        max(case when counter = 'TCP_TCC_WRITE_REQ' then mean end) as writes,
        max(case when counter = 'TCP_TCC_ATOMIC_WITH_RET_REQ' then mean end) as returning_atomics,
        max(case when counter = 'TCP_TCC_ATOMIC_WITHOUT_RET_REQ' then mean end) as other_atomics,
        max(case when counter = 'L0CacheHit' then mean end) as l1_percent,
        max(case when counter in ('TCC_HIT', 'GL2C_HIT') then mean end) as l2_hits,
        max(case when counter in ('TCC_MISS', 'GL2C_MISS') then mean end) as l2_misses,
        max(case when counter = 'L2CacheHit' then mean end) as l2_percent,
        max(case when counter in ('SQ_LDS_BANK_CONFLICT', 'SQC_LDS_BANK_CONFLICT') then mean end) as conflict_cycles,
        max(case when counter in ('SQ_LDS_IDX_ACTIVE', 'SQC_LDS_IDX_ACTIVE') then mean end) as lds_cycles,
        max(case when counter = 'SQ_INSTS_LDS' then mean end) as lds_instructions,
        max(case when counter = 'LDSBankConflict' then mean end) as conflict_percent
    from ranged
    group by kernel, family, labels, gpu
),
rated as (
    select
        *,
        1 - coalesce(l1_misses, reads + writes + returning_atomics + other_atomics) / nullif(l1_accesses, 0) as l1_rate,
        nullif(case when is_radeon then concat_ws(' ',
            case when coalesce(l1_accesses, l1_percent) is null then 'TCP_REQ' end,
            case when coalesce(l1_misses, l1_percent) is null then 'TCP_REQ_MISS' end,
            case when coalesce(l2_hits, l2_percent) is null then 'GL2C_HIT_sum' end,
            case when coalesce(l2_misses, l2_percent) is null then 'GL2C_MISS_sum' end,
            case when conflict_cycles is null then 'SQC_LDS_BANK_CONFLICT' end,
            case when lds_cycles is null then 'SQC_LDS_IDX_ACTIVE' end
        ) else concat_ws(' ',
            case when l1_accesses is null then 'TCP_TOTAL_CACHE_ACCESSES_sum' end,
            case when reads is null then 'TCP_TCC_READ_REQ_sum' end,
            case when writes is null then 'TCP_TCC_WRITE_REQ_sum' end,
            case when returning_atomics is null then 'TCP_TCC_ATOMIC_WITH_RET_REQ_sum' end,
            case when other_atomics is null then 'TCP_TCC_ATOMIC_WITHOUT_RET_REQ_sum' end,
            case when coalesce(l2_hits, l2_percent) is null then 'TCC_HIT_sum' end,
            case when coalesce(l2_misses, l2_percent) is null then 'TCC_MISS_sum' end,
            case when conflict_cycles is null then 'SQ_LDS_BANK_CONFLICT' end,
            case when lds_cycles is null then 'SQ_LDS_IDX_ACTIVE' end
        ) end, '') as missing
    from wide
)
select
    kernel, family as variant, labels, gpu, l1_bytes, l2_bytes, cache_line_bytes,
    -- Counters of different passes can overshoot.
    case when l1_rate < 0 then 0 else coalesce(l1_rate, l1_percent / 100) end as l1_hit_share,
    coalesce(l2_hits / nullif(l2_hits + l2_misses, 0), l2_percent / 100) as l2_hit_share,
    conflict_cycles / nullif(lds_cycles, 0) as lds_conflict_share,
    conflict_percent / 100 as amd_conflict_share,
    conflict_cycles / nullif(lds_instructions, 0) as conflicts_per_op,
    captures, widest_range, conflict_cycles, l1_accesses,
    l2_hits + l2_misses as l2_accesses,
    dispatches, missing,
    'some rates lack counters; record them, in several passes if need be, with `rocprofv3 --pmc ' || missing || '`'
        as note
from rated
order by
    (l2_hits + l2_misses) * dispatches desc nulls last, l1_accesses * dispatches desc nulls last,
    conflict_cycles * dispatches desc nulls last, kernel nulls last, labels nulls last, gpu nulls last, family
