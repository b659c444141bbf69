-- Where each kernel's cycles or PC samples go, by reason.
--
-- In a trace, a wait is classed by the operations that were outstanding, not by its text. Stochastic samples have the
-- hardware's own reasons, which count only if the wave did not issue. Host-trap samples have none, so they are grouped
-- by the text of the sampled instruction. The three divide time in different ways, so each has its own rows. A kernel's
-- rows add up to its cycles and its samples in `hotspots` and `lines`.
--
-- example: --kernel attention
--
-- column: kernel (heading, section)   The kernel.
-- column: variant (heading, section)  Tells apart different code under one name.
-- column: method (heading, section)   How the samples were taken. Null for a trace.
-- column: share                       The reason's part of the kernel's cycles.
-- column: total_cycles (cycles)       Summed over all traced waves.
-- column: exposed (cycles)            The reason's share of the cycles in which a SIMD did no work.
-- column: sample_share                The row's part of the kernel's samples of that method.
-- column: samples (samples)           PC samples.
-- column: reason                      What the waves were doing.
-- column: meaning                     The same in words.
-- column: instruction                 What host-trap samples landed on.
--
-- legend: (share) share is of the kernel's total. Cycles are summed over waves, so they are not elapsed time.
-- legend: (exposed) exposed counts the cycles that no other wave hid, in which a SIMD did no work.
-- legend: (samples) sample_share is of all the kernel's samples of that method, whether or not the wave issued.
-- needs: a thread trace with its waves (`rocprofv3 --att`) or PC samples (`rocprofv3 --pc-sampling-beta-enabled`)
-- rows: 20
with traced as (
    select variant, reason, cast(sum(cycles) as bigint) as total_cycles, cast(sum(exposed) as bigint) as exposed
    from reason_costs
    group by variant, reason
),
sampled as (
    select
        variant, method, reason,
        case when reason is null then coalesce(text, '(unknown instruction)') end as instruction,
        cast(sum(samples) as bigint) as samples
    from sample_costs
    group by 1, 2, 3, 4
),
totals as (
    select
        t.variant, cast(null as varchar) as method, t.total_cycles, t.exposed, cast(null as bigint) as samples,
        t.reason, r.meaning, cast(null as varchar) as instruction
    from traced t
    left join reasons r on r.reason = t.reason
    where t.total_cycles <> 0
    union all
    select s.variant, s.method, null, null, s.samples, s.reason, r.meaning, s.instruction
    from sampled s
    left join sample_reasons r on r.reason = s.reason
),
weighed as (
    select
        *,
        sum(total_cycles) over (partition by variant) as kernel_cycles,
        sum(samples) over (partition by variant) as kernel_samples,
        sum(samples) over (partition by variant, method) as method_samples
    from totals
)
select
    v.kernel, w.variant, method,
    cast(total_cycles as double) / nullif(kernel_cycles, 0) as share,
    total_cycles, exposed,
    cast(samples as double) / nullif(method_samples, 0) as sample_share,
    samples, reason, meaning, instruction,
    case when method = 'host_trap' then concat(
        'host-trap samples have no stall reasons, so these are grouped by the sampled instruction, ',
        'which can lie up to two after the cause'
    ) end as note
from variants v
join weighed w on w.variant = v.variant
order by
    kernel_cycles desc nulls last, kernel_samples desc nulls last, w.variant, method desc nulls first,
    total_cycles desc nulls last, samples desc nulls last, reason nulls last, instruction nulls last
