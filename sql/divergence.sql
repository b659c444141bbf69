-- The source lines that leave the most lanes of a wave idle.
--
-- A PC sample holds the wave's mask of active lanes. Lines are ranked by their idle lanes over all samples, so a line
-- must be both hot and divergent to come first. A workgroup that does not fill its last wave leaves lanes idle too.
--
-- example: --kernel reduce
--
-- column: kernel (heading)             The kernel.
-- column: variant (heading, tiebreak)  Tells apart different code under one name.
-- column: wave_size (count, heading)   The kernel's, or else its GPU's; 64 if a sample has more than 32 lanes.
-- column: lost_share                   The line's idle lanes, as a part of all lanes of the kernel's samples.
-- column: active_share                 `mean_lanes / wave_size`.
-- column: mean_lanes (count)           Active lanes of the line's average sample.
-- column: max_lanes (count, detail)    Those of its fullest sample.
-- column: samples (samples)            PC samples that landed on the line's own instructions.
-- column: file (heading)               The source file, as the compiler named it.
-- column: line                         The line in it.
-- column: text                         The line's text, if the capture has it.
--
-- legend: (lost_share) lost_share is of all lanes of the kernel's samples, and active_share is of the wave size.
-- needs: PC samples with their lane masks (`rocprofv3 --pc-sampling-beta-enabled`)
-- rows: 20
with capture_lines as (
    select
        capture_id, kernel_id, variant,
        case when line > 0 then file end as source_file,
        case when line > 0 then line end as source_line,
        code_id is not null as is_placed,
        sum(samples) as samples,
        sum(total_active_lanes) as lanes,
        max(max_active_lanes) as max_lanes
    from sample_costs
    where total_active_lanes is not null
    group by 1, 2, 3, 4, 5, 6
),
totals as (
    select
        l.variant, l.source_file as file, l.source_line as line, l.is_placed,
        cast(sum(l.samples) as bigint) as samples,
        cast(sum(l.lanes) as double) as lanes,
        max(l.max_lanes) as max_lanes,
        max(k.wave_size) as kernel_size,
        max(a.wave_size) as agent_size,
        min(s.text) as text
    from capture_lines l
    left join kernels k on k.capture_id = l.capture_id and k.kernel_id = l.kernel_id
    left join kernel_agents a on a.capture_id = l.capture_id and coalesce(a.kernel_id, -1) = coalesce(l.kernel_id, -1)
    left join source_lines s on s.capture_id = l.capture_id and s.file = l.source_file and s.line = l.source_line
    group by l.variant, l.source_file, l.source_line, l.is_placed
),
sized as (
    select
        *,
        sum(samples) over kernel_lines as kernel_samples,
        coalesce(
            max(kernel_size) over kernel_lines,
            case when max(max_lanes) over kernel_lines > 32 then 64 end,
            max(agent_size) over kernel_lines
        ) as wave_size
    from totals
    window kernel_lines as (partition by variant)
)
select
    v.kernel, s.variant, wave_size,
    (samples * wave_size - lanes) / nullif(kernel_samples * wave_size, 0) as lost_share,
    lanes / nullif(samples * wave_size, 0) as active_share,
    lanes / nullif(samples, 0) as mean_lanes,
    max_lanes, samples, file, line,
    case when not is_placed then '(unknown instruction)'
         when line is null then '(no source line)'
         else trim(replace(text, chr(9), ' ')) end as text,
    case when wave_size is null
        then 'the wave size is unknown, so there are no shares; add the agent_info.csv or results.json of the run'
    end as note
from variants v
join sized s on s.variant = v.variant
order by
    samples * wave_size - lanes desc nulls last, samples desc, s.variant, file nulls last, line nulls last, is_placed
