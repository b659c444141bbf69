-- Each kernel's measures from run to run, oldest first, with a sparkline.
--
-- A run is the captures that share a value of the label `--by`, and runs are in the order in which they were recorded.
-- Kernels match by name. It reads only the index, however many captures there are.
--
-- For times and spans, `change` and `sparkline` compare the launch sizes that a run shares with the run before, each
-- with the weight that it had there. So another mix of sizes moves the means, but not them.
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
-- column: sizes                          `some differ` if `change` leaves out launch sizes that one of the two runs
--                                        lacks, and `all differ` if it compares the means of unlike launches.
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
with sized as (
    select
        h.kernel,
        coalesce(l.value, h.capture) as run,
        case when l.value is null then h.capture_id else 0 end as lone_id,
        h.launch_size,
        min(h.recorded_at) as recorded_at, min(h.ingested_at) as ingested_at,
        sum(h.plain_ns) as plain_ns, sum(h.plain_calls) as plain_calls,
        sum(h.serialized_ns) as serialized_ns, sum(h.serialized_calls) as serialized_calls,
        sum(h.span_cycles) as span_cycles, sum(h.spans) as spans,
        sum(h.wave_cycles) as wave_cycles, sum(h.instructions) as instructions, sum(h.waves) as waves,
        sum(h.samples) as samples, sum(case when h.samples >= 0 then greatest(h.calls, 1) end) as sampled_calls,
        count(distinct h.capture_id) as captures, min(h.variant) as min_variant, max(h.variant) as max_variant
    from kernel_history h
    left join (select capture_id, value from labels where key = $by) l on l.capture_id = h.capture_id
    where l.value is not null or $by is null
    group by 1, 2, 3, 4
),
dated as (
    select
        *,
        min(recorded_at) over whole_run as run_recorded_at,
        min(ingested_at) over whole_run as run_ingested_at,
        case when count(plain_ns) over whole_run > 0 then 'time_ns'
             when count(serialized_ns) over whole_run > 0 then 'serialized_ns'
             when count(span_cycles) over whole_run > 0 then 'span'
             when count(wave_cycles) over whole_run > 0 then 'cycles_per_wave'
             when count(samples) over whole_run > 0 then 'samples' end as own_measure
    from sized
    window whole_run as (partition by kernel, run, lone_id)
),
aged as (
    select *, dense_rank() over newest_first as age, first_value(own_measure) over newest_first as measure
    from dated
    window newest_first as (
        partition by kernel order by run_recorded_at desc, run_ingested_at desc, run desc, lone_id desc
        rows between unbounded preceding and current row
    )
),
measured as (
    select
        *,
        case measure when 'time_ns' then plain_ns when 'serialized_ns' then serialized_ns when 'span' then span_cycles
             when 'cycles_per_wave' then wave_cycles else cast(samples as double) end as total,
        nullif(case measure when 'time_ns' then plain_calls when 'serialized_ns' then serialized_calls
                    when 'span' then spans when 'cycles_per_wave' then waves else sampled_calls end, 0) as weight
    from aged
    where $last <= 0 or age - 1 <= $last
),
paired as (
    select
        *,
        case when lag(age) over same_size = age + 1 and weight > 0 then lag(total) over same_size end as earlier_total,
        case when lag(age) over same_size = age + 1 then lag(weight) over same_size end as earlier_weight
    from measured
    window same_size as (partition by kernel, launch_size order by age desc)
),
runs as (
    select
        kernel, age, min(run) as run, min(measure) as measure,
        round(sum(plain_ns) / nullif(sum(plain_calls), 0), 2) as time_ns,
        round(sum(serialized_ns) / nullif(sum(serialized_calls), 0), 2) as serialized_ns,
        round(sum(span_cycles) / nullif(sum(spans), 0), 2) as span,
        round(sum(wave_cycles) / nullif(sum(waves), 0), 2) as cycles_per_wave,
        round(sum(instructions) / nullif(sum(waves), 0), 2) as instructions_per_wave,
        round(cast(sum(samples) as double) / sum(sampled_calls), 2) as samples,
        max(captures) as captures,
        case when min(min_variant) = max(max_variant) then min(min_variant) end as variant,
        sum(total) / sum(weight) as mean,
        sum(earlier_weight * total / weight) / nullif(sum(earlier_total), 0) as shared_ratio,
        count(weight) as own_sizes, count(earlier_total) as shared_sizes
    from paired
    group by kernel, age
),
stepped as (
    select
        *,
        mean / nullif(lag(mean) over oldest_first, 0) as mean_ratio,
        case when own_sizes > 0 and lag(own_sizes) over oldest_first > 0 then
            case when shared_sizes = 0 then 'all differ'
                 when shared_sizes < greatest(own_sizes, lag(own_sizes) over oldest_first) then 'some differ' end
        end as sizes
    from runs
    window oldest_first as (partition by kernel order by age desc)
),
-- The level is the mean without the steps that came only from the mix of sizes.
followed as (
    select
        *,
        coalesce(shared_ratio, mean_ratio) - 1 as change,
        round(mean * exp(
            sum(ln(case when shared_ratio > 0 and mean_ratio > 0 then shared_ratio / mean_ratio else 1 end))
                over (partition by kernel order by age desc rows between unbounded preceding and current row)
        ), 3) as level,
        $last <= 0 or age <= $last as is_shown,
        age <= 60 and ($last <= 0 or age <= $last) as is_drawn
    from stepped
),
scaled as (
    select
        *,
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
    run, round(change, 6) + 0 as change, sizes,
    time_ns, serialized_ns, span, cycles_per_wave, instructions_per_wave, samples, captures, variant
from bars
order by kernel nulls last, place
