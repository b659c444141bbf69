-- Each kernel's measures from run to run, oldest first, with a sparkline.
--
-- A run is the captures that share a value of the label `--by`, and runs are in the order in which they were recorded.
-- Kernels match by name. It reads only the index, however many captures there are.
--
-- example: --by commit --kernel gemm
-- example: --by commit --last 0 -o trend.csv
--
-- param: by (text)  The label whose values name the runs. Without it, each capture is a run.
-- param: last (integer = 30)  Only so many of each kernel's newest runs; 0 gives all.
--
-- column: kernel (heading, section)      The kernel.
-- column: measure (heading)              The column that `sparkline` and `change` follow: the first of `time_ns`,
--                                        `serialized_ns`, `span`, `cycles_per_wave` and `samples` that the newest run
--                                        has.
-- column: sparkline (heading)            A bar for each of the last 60 rows, from their lowest value to their highest.
-- column: run                            The label's value, or else the capture's name.
-- column: change                         Against the run before, as a fraction of that.
-- column: time_ns (ns)                   The mean time of a launch.
-- column: serialized_ns (ns)             That of the launches under counters or a thread trace.
-- column: span (cycles)                  The mean time from an engine's first wave start to its last wave end.
-- column: cycles_per_wave (cycles)       The mean latency and idle time of a traced wave. It depends on the traced CU.
-- column: instructions_per_wave (count)  The mean number of instructions that it executed.
-- column: samples (samples)              PC samples for each launch, or for each capture that lists none.
-- column: captures (count, detail)       The run's captures of the kernel.
-- column: variant (detail)               Changes with the code. Null if the run has several builds of the kernel.
--
-- needs: captures with the label `--by`, and kernel times, a thread trace or PC samples
with runs as (
    select
        h.kernel,
        coalesce(l.value, h.capture) as run,
        case when l.value is null then h.capture_id else 0 end as lone_id,
        min(h.recorded_at) as recorded_at,
        min(h.ingested_at) as ingested_at,
        round(sum(h.plain_ns) / nullif(sum(h.plain_calls), 0), 2) as time_ns,
        round(sum(h.serialized_ns) / nullif(sum(h.serialized_calls), 0), 2) as serialized_ns,
        round(sum(h.span_cycles) / nullif(sum(h.spans), 0), 2) as span,
        round(sum(h.wave_cycles) / nullif(sum(h.waves), 0), 2) as cycles_per_wave,
        round(sum(h.instructions) / nullif(sum(h.waves), 0), 2) as instructions_per_wave,
        round(cast(sum(h.samples) as double) / sum(case when h.samples >= 0 then greatest(h.calls, 1) end), 2)
            as samples,
        count(distinct h.capture_id) as captures,
        case when min(h.variant) = max(h.variant) then min(h.variant) end as variant
    from kernel_history h
    left join (select capture_id, value from labels where key = $by) l on l.capture_id = h.capture_id
    where l.value is not null or $by is null
    group by 1, 2, 3
),
aged as (
    select
        *,
        row_number() over newest_first as age,
        first_value(
            case when time_ns is not null then 'time_ns' when serialized_ns is not null then 'serialized_ns'
                 when span is not null then 'span' when cycles_per_wave is not null then 'cycles_per_wave'
                 when samples is not null then 'samples' end
        ) over newest_first as measure
    from runs
    window newest_first as (
        partition by kernel order by recorded_at desc, ingested_at desc, run desc, lone_id desc
        rows between unbounded preceding and current row
    )
),
followed as (
    select
        *,
        case measure when 'time_ns' then time_ns when 'serialized_ns' then serialized_ns when 'span' then span
             when 'cycles_per_wave' then cycles_per_wave else samples end as level,
        $last <= 0 or age <= $last as is_shown,
        age <= 60 and ($last <= 0 or age <= $last) as is_drawn
    from aged
    where $last <= 0 or age - 1 <= $last
),
scaled as (
    select
        *,
        level / nullif(lag(level) over (partition by kernel order by age desc), 0) - 1 as change,
        min(case when is_drawn then level end) over (partition by kernel) as lowest,
        max(case when is_drawn then level end) over (partition by kernel) as highest
    from followed
),
bars as (
    select
        *,
        case when not is_drawn then '' when level is null then '·'
             when highest = lowest then '▁'
             else substr('▁▂▃▄▅▆▇█', 1 + cast(round(7 * (level - lowest) / (highest - lowest)) as bigint), 1)
        end as bar,
        -- Ordered by `age desc`, DataFusion would save a sort by running `string_agg` backwards.
        row_number() over (partition by kernel order by age desc) as place
    from scaled
    where is_shown
)
select
    kernel, measure,
    string_agg(bar, '') over (
        partition by kernel order by place rows between unbounded preceding and unbounded following
    ) as sparkline,
    run, round(change, 6) as change,
    time_ns, serialized_ns, span, cycles_per_wave, instructions_per_wave, samples, captures, variant
from bars
order by kernel nulls last, place
