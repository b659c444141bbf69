-- Each wait, with the memory instructions that it waited for.
--
-- On a counter that completes in order, the youngest operation of the group set the time and takes the blame. The
-- others are listed too, since they would take its place. A wait's `blamed_cycles` add up to its `wait_cycles`, and
-- what it spent with nothing known to be outstanding has a row of its own. `docs/measures.md` says how shared and
-- unordered waits are divided.
--
-- example: --kernel gemm --limit 0
--
-- column: kernel (heading, section)     The kernel.
-- column: variant (heading, section)    Tells apart different code under one name.
-- column: wait_vaddr (address)          The wait's address; the lowest, if captures differ.
-- column: wait_share                    Its part of the time of all the kernel's waits.
-- column: blamed_cycles (cycles)        The part of its time that is blamed on the operation.
-- column: youngest (count)              Executions of the operation that set the wait's time.
-- column: mean_latency (cycles)         From the operation's issue to the end of the wait: an upper bound.
-- column: vaddr (address)               The operation's address.
-- column: instruction                   Its text.
-- column: source                        Its innermost file and line.
-- column: awaited (count, detail)       All its executions that the wait waited for.
-- column: counter (detail)              The counter that ties it to the wait.
-- column: wait_cycles (cycles, detail)  The wait's time, summed over waves.
-- column: wait (detail)                 The wait's text.
-- column: wait_source (detail)          The wait's innermost file and line.
--
-- legend: Rows with one wait_vaddr are what that wait waited for. The youngest of a group sets the time.
-- needs: a thread trace (`rocprofv3 --att`) with its code, in which a wave waited
-- rows: 25
with pairs as (
    select
        k.variant, w.home, w.place, o.home as own_home, o.place as own_place, b.counter,
        min(w.text) as wait, min(w.vaddr) as wait_vaddr, min(w.source) as wait_source,
        min(o.text) as instruction, min(o.vaddr) as vaddr, min(o.source) as source,
        cast(sum(b.cycles) as bigint) as blamed_cycles,
        cast(sum(b.awaited) as bigint) as awaited,
        cast(sum(b.youngest) as bigint) as youngest,
        cast(sum(b.issue_to_completion) as double) / nullif(sum(b.awaited), 0) as mean_latency
    from wait_blame b
    join code_sites w on w.capture_id = b.capture_id and w.code_id = b.wait_code_id
    left join code_sites o on o.capture_id = b.capture_id and o.code_id = b.code_id
    left join dispatch_kernels d
        on d.capture_id = b.capture_id and coalesce(d.dispatch_id, -1) = coalesce(b.dispatch_id, -1)
    join chosen_kernels k
        on k.capture_id = b.capture_id and coalesce(k.kernel_id, -1) = coalesce(w.kernel_id, d.kernel_id, -1)
    group by k.variant, w.home, w.place, o.home, o.place, b.counter
),
weighed as (
    select
        *,
        min(wait_vaddr) over each_wait as lowest_vaddr,
        cast(sum(blamed_cycles) over each_wait as bigint) as wait_cycles,
        sum(blamed_cycles) over (partition by variant) as kernel_cycles
    from pairs
    window each_wait as (partition by variant, home, place)
)
select
    v.kernel, w.variant, lowest_vaddr as wait_vaddr,
    cast(wait_cycles as double) / nullif(kernel_cycles, 0) as wait_share,
    blamed_cycles, youngest, mean_latency, vaddr,
    coalesce(instruction, '(nothing known to be outstanding)') as instruction,
    source, awaited, counter, wait_cycles, wait, wait_source
from variants v
join weighed w on w.variant = v.variant
order by
    kernel_cycles desc, w.variant, wait_cycles desc, home, place,
    blamed_cycles desc, awaited desc, vaddr nulls last, own_home nulls last, own_place nulls last, counter nulls last
