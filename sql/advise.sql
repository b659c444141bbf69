-- What to try first: a few findings for each kernel, with their evidence and the most that each could gain.
--
-- The rules are the views that `findings` unites. A finding is listed if it could save 5% of the kernel's time. Those
-- that name an instruction come first, by gain. Those about the whole launch follow, since they would hide the same
-- cycles and not remove them. Gains overlap, and each assumes that nothing else changes. The gain is over all launches,
-- and the rest is from the launch that lost most.
--
-- example: --kernel gemm
--
-- column: kernel (heading, section)   The kernel.
-- column: variant (heading, section)  Tells apart different code under one name.
-- column: rank                        The finding's position for the kernel, from 1.
-- column: gain_share                  An upper bound on the part of the kernel's time that it could save.
-- column: finding                     What costs the time.
-- column: evidence (below)            The measurements behind it.
-- column: vaddr (address)             The address of the instruction that loses most.
-- column: instruction (below)         Its text.
-- column: cause (below)               For a wait, the operation that set its time.
-- column: source (below)              The file and line of the cause, or else of the instruction, and where in the
--                                     outermost function it was inlined.
-- column: text (below)                The text of that outermost line, if the capture has it.
-- column: remedy (below)              What to try.
--
-- legend: (gain_share) gain_share is the most of the kernel's time that a finding could save. Gains do not add up.
--         Findings at an instruction rank first, by gain. Those about the whole launch follow, whatever their gain,
--         since they would hide the same cycles and not remove them.
-- needs: a thread trace (`rocprofv3 --att`), PC samples, or counters of waits or LDS bank conflicts
with summed as (
    select
        k.variant, k.kernel, f.capture_id, f.code_id, f.cause_code_id, f.basis, f.finding, f.evidence, f.remedy,
        sum(f.whole) over (partition by k.variant, f.basis) as kernel_whole,
        sum(f.lost) over same_finding as kernel_lost,
        row_number() over (
            partition by k.variant, f.basis, f.finding order by f.lost desc nulls last, f.capture_id, f.dispatch_id
        ) as launch_rank
    from findings f
    left join dispatch_kernels d
        on d.capture_id = f.capture_id and coalesce(d.dispatch_id, -1) = coalesce(f.dispatch_id, -1)
    join chosen_kernels k
        on k.capture_id = f.capture_id and coalesce(k.kernel_id, -1) = coalesce(f.kernel_id, d.kernel_id, -1)
    window same_finding as (partition by k.variant, f.basis, f.finding)
),
gains as (
    select
        *,
        case when finding is not null and 20 * kernel_lost >= kernel_whole
            then cast(kernel_lost as double) / kernel_whole end as gain_share
    from summed
    where launch_rank = 1 and kernel_whole > 0
),
ranked as (
    select
        *,
        cast(row_number() over (
            partition by variant
            order by
                gain_share is null, gain_share is not null and code_id is null, gain_share desc,
                basis = 'launch_cycles', basis, finding nulls first
        ) as bigint) as rank,
        max(case when basis = 'cycles' then kernel_whole end) over (partition by variant) as kernel_cycles
    from gains
),
-- A kernel with no finding keeps one row, to say so.
listed as (
    select
        variant, kernel, kernel_cycles, rank, gain_share, capture_id,
        case when gain_share is null then 'No rule finds 5% to gain' else finding end as finding,
        case when gain_share is not null or basis = 'unit_cycles' then evidence
             when basis = 'cycles' then 'It was judged by its thread trace.'
             when basis = 'launch_cycles' then 'Only the starts and ends of its waves were recorded, which tell little.'
             when basis = 'host_trap' then 'Host-trap samples have no stall reasons, so they tell little.'
             when basis = 'stochastic' then concat('It was judged by ', kernel_whole, ' samples.')
             else 'It was judged by a few counters, which tell little.' end as evidence,
        case when gain_share is not null then remedy end as remedy,
        case when gain_share is not null then code_id end as code_id,
        case when gain_share is not null then coalesce(cause_code_id, code_id) end as cause_code_id
    from ranked
    where gain_share is not null or rank = 1
),
framed as (
    select
        l.*, m.depth, m.file as outer_file, m.line as outer_line,
        row_number() over (partition by l.variant, l.rank order by m.depth desc) as inwards
    from listed l
    left join source_mappings m on m.capture_id = l.capture_id and m.code_id = l.cause_code_id and m.line > 0
)
select
    f.kernel, f.variant, f.rank, f.gain_share, f.finding,
    -- Digits are grouped from the right.
    reverse(regexp_replace(reverse(f.evidence), '([0-9]{3})\B', '\1,', 'g')) as evidence,
    c.vaddr, c.text as instruction,
    case when o.code_id <> c.code_id then o.text end as cause,
    nullif(concat_ws(
        ', inlined at ',
        case when o.line > 0 then concat(o.file, ':', o.line) end,
        case when f.depth > 0 then concat(f.outer_file, ':', f.outer_line) end
    ), '') as source,
    trim(replace(s.text, chr(9), ' ')) as text,
    f.remedy
from framed f
left join code c on c.capture_id = f.capture_id and c.code_id = f.code_id
left join code o on o.capture_id = f.capture_id and o.code_id = f.cause_code_id
left join source_lines s on s.capture_id = f.capture_id and s.file = f.outer_file and s.line = f.outer_line
where f.inwards = 1
order by f.kernel_cycles desc nulls last, f.kernel nulls last, f.variant, f.rank
