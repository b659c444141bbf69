-- The source lines that cost the most cycles, or drew the most PC samples.
--
-- A line's self cost is that of its own instructions, and self costs add up to the kernel. Its inclusive cost also has
-- the code that was inlined there. Instructions with no line get a row, and so does what has no certain address. A
-- trace and samples of the same code share a row. What has only samples comes last, in their order.
--
-- example: --rollup
-- example: --by blamed
-- example: --by inclusive --format csv -o lines.csv
--
-- param: rollup (flag)  Charge code that was inlined from other files to the line of the kernel's own file that
--                       called it.
-- param: by (self|inclusive|blamed|exposed|samples)  The cost to rank by.
--
-- column: kernel (heading)             The kernel.
-- column: variant (heading, tiebreak)  Tells apart different code under one name.
-- column: self_share                   `self_cycles` as a part of the kernel's cycles.
-- column: self_cycles (cycles)         The latency and idle time of the line's own instructions.
-- column: exposed (cycles)             Their share of the cycles in which a SIMD did no work.
-- column: blamed (cycles)              With `--by blamed`: `self_cycles`, with the time of each wait moved to the
--                                      operations that it is blamed on.
-- column: inclusive_share (detail)     `inclusive_cycles` as a part of the kernel's cycles.
-- column: inclusive_cycles (cycles)    That of every instruction with the line among its inline frames.
-- column: sample_share                 `samples` as a part of the kernel's, those with no known instruction included.
-- column: samples (samples)            PC samples that landed on the line's own instructions.
-- column: inclusive_samples (samples, detail)  Those on every instruction with the line among its inline frames.
-- column: file (heading)               The source file, as the compiler named it.
-- column: line                         The line in it.
-- column: text                         The line's text, if the capture has it.
--
-- legend: (self_cycles) Shares are of the kernel's total. Cycles are summed over waves, so they are not elapsed time.
-- legend: (exposed) exposed counts the cycles that no other wave hid, in which a SIMD did no work.
-- legend: (samples) sample_share is of all the kernel's samples. They estimate time spent, not executions.
-- needs: a thread trace (`rocprofv3 --att`) or PC samples (`rocprofv3 --pc-sampling-beta-enabled`)
-- rows: 20
with costs as (
    select
        capture_id, variant, code_id, cast(sum(cycles) as bigint) as cycles, cast(sum(samples) as bigint) as samples,
        sum(exposed) as exposed, sum(blamed) as blamed
    from instruction_costs
    where hits > 0 or samples > 0
    group by capture_id, variant, code_id
),
frames as (
    select
        capture_id, code_id, depth,
        case when line > 0 then file end as file,
        case when line > 0 then line end as line,
        max(depth) over outwards as outermost,
        first_value(file) over outwards as own_file
    from source_mappings
    window outwards as (partition by capture_id, code_id order by depth desc)
),
-- A line counts once for an instruction, even if it recurs in its frames.
instruction_lines as (
    select capture_id, code_id, file, line, min(depth) as depth
    from frames
    where $rollup = false or file = own_file or depth = outermost
    group by capture_id, code_id, file, line
),
charged as (
    select
        capture_id, code_id, file, line,
        depth = case when $rollup = true then min(depth) over (partition by capture_id, code_id) else 0 end as is_self
    from instruction_lines
),
capture_lines as (
    select
        c.capture_id, c.variant, l.file, l.line,
        c.code_id is not null as is_placed,
        sum(c.cycles * cast(coalesce(l.is_self, true) as bigint)) as self_cycles,
        sum(c.exposed * cast(coalesce(l.is_self, true) as bigint)) as exposed,
        sum(c.blamed * cast(coalesce(l.is_self, true) as bigint)) as blamed,
        sum(c.cycles) as inclusive_cycles,
        sum(c.samples * cast(coalesce(l.is_self, true) as bigint)) as samples,
        sum(c.samples) as inclusive_samples
    from costs c
    left join charged l on l.capture_id = c.capture_id and l.code_id = c.code_id and (l.is_self or l.line is not null)
    group by c.capture_id, c.variant, l.file, l.line, c.code_id is not null
),
totals as (
    select
        l.variant, l.file, l.line, l.is_placed,
        cast(sum(l.self_cycles) as bigint) as self_cycles,
        cast(sum(l.exposed) as bigint) as exposed,
        cast(sum(l.blamed) as bigint) as blamed,
        cast(sum(l.inclusive_cycles) as bigint) as inclusive_cycles,
        cast(sum(l.samples) as bigint) as samples,
        cast(sum(l.inclusive_samples) as bigint) as inclusive_samples,
        min(s.text) as text
    from capture_lines l
    left join source_lines s on s.capture_id = l.capture_id and s.file = l.file and s.line = l.line
    group by l.variant, l.file, l.line, l.is_placed
),
weighed as (
    select
        *,
        cast(nullif(sum(self_cycles) over (partition by variant), 0) as double) as kernel_cycles,
        cast(nullif(sum(samples) over (partition by variant), 0) as double) as kernel_samples
    from totals
)
select
    v.kernel, w.variant,
    self_cycles / kernel_cycles as self_share,
    self_cycles, exposed,
    case when $by = 'blamed' then blamed end as blamed,
    inclusive_cycles / kernel_cycles as inclusive_share,
    inclusive_cycles,
    samples / kernel_samples as sample_share,
    samples, inclusive_samples, file, line,
    case when not is_placed and self_cycles is null then '(unknown instruction)'
         when not is_placed then '(address not certain)'
         when line is null then '(no source line)'
         else trim(replace(text, chr(9), ' ')) end as text,
    case when self_cycles >= 0.9 * kernel_cycles or kernel_cycles is null and samples >= 0.9 * kernel_samples
    then concat(
        'nearly all of it maps to ',
        case when line is null then 'no source line' else concat('one line, ', file, ':', line) end,
        '; `hotspots`, `hotspots --group opcode`, `loops` and `stalls` say more'
    ) end as note
from variants v
join weighed w on w.variant = v.variant
order by
    case when $by = 'inclusive' then inclusive_cycles when $by = 'samples' then samples
         when $by = 'blamed' then blamed when $by = 'exposed' then exposed else self_cycles end desc nulls last,
    inclusive_cycles desc nulls last,
    case when $by = 'inclusive' then inclusive_samples else samples end desc nulls last,
    inclusive_samples desc nulls last, w.variant, file nulls last, line nulls last, is_placed
