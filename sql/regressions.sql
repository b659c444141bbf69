-- The kernels that are slower in the newest run than in those before it, worst first, with the lines that grew most.
--
-- A run is the captures that share a value of the label `--by`. Kernels match by name, and are judged by their launch
-- times, or else by their engines' spans. The baseline is the median of the earlier runs, so one odd night does not
-- move it. Lines match by their text where both runs have it. `diff` says more about any two runs.
--
-- example: --by commit
-- example: --by commit --above 0.5 --runs 30
--
-- param: by (text)  The label whose values name the runs. Without it, each capture is a run, and each kernel's newest
--                   is judged.
-- param: runs (integer = 10)  How many earlier runs of a kernel to compare with.
-- param: above (number = 2)  Only kernels that are slower by more than so many percent.
--
-- column: kernel                The kernel.
-- column: run (heading)         The newest run.
-- column: change                `newest` against `baseline`, as a fraction of that.
-- column: noise_share           Twice the standard deviation of the earlier runs, as a fraction of `baseline`. Null
--                               with only one.
-- column: verdict               `slower`, or `inconclusive` if `change` is within the noise.
-- column: measure (heading)     `time_ns`, `serialized_ns` or `span`, as in `trend`.
-- column: baseline              The measure in the baseline run.
-- column: newest                The measure in the newest run.
-- column: baseline_run          The median of the earlier runs, or the faster of the middle two.
-- column: runs (count, detail)  The earlier runs that have the measure.
-- column: line_1 (below)        The source line whose cycles per wave grew most since the baseline run.
-- column: line_2 (below)        The next.
-- column: line_3 (below)        The third.
--
-- legend: (line_1) A line's growth is in cycles per traced wave. A wait counts for its own line, not for the load's.
-- needs: a kernel that got slower, and found none (`trend` with the same `--by` shows the runs)
-- rows: 20
-- opens: compared
with members as (
    select
        h.*, coalesce(h.kernel, '') as name, coalesce(l.value, h.capture) as run,
        coalesce(l.value, cast(h.capture_id as varchar)) as run_key
    from kernel_history h
    left join (select capture_id, value from labels where key = $by) l on l.capture_id = h.capture_id
    where l.value is not null or $by is null
),
run_totals as (
    select
        name, run_key, min(run) as run, min(recorded_at) as recorded_at, min(ingested_at) as ingested_at,
        sum(plain_ns) / nullif(sum(plain_calls), 0) as time_ns,
        sum(serialized_ns) / nullif(sum(serialized_calls), 0) as serialized_ns,
        sum(span_cycles) / nullif(sum(spans), 0) as span
    from members
    group by name, run_key
),
dated as (
    select
        name, run_key, run, time_ns, serialized_ns, span,
        min(recorded_at) over (partition by run_key) as recorded_at,
        min(ingested_at) over (partition by run_key) as ingested_at
    from run_totals
),
numbered as (
    select *, dense_rank() over (order by recorded_at desc, ingested_at desc, run_key desc) as run_age
    from dated
),
aged as (
    select
        *,
        row_number() over newest_first - 1 as age,
        first_value(run_age) over newest_first as newest_age,
        first_value(
            case when time_ns is not null then 'time_ns' when serialized_ns is not null then 'serialized_ns'
                 else 'span' end
        ) over newest_first as measure
    from numbered
    window newest_first as (partition by name order by run_age rows between unbounded preceding and current row)
),
levels as (
    select
        name, run_key, run, age, measure,
        round(case measure when 'time_ns' then time_ns when 'serialized_ns' then serialized_ns else span end, 2)
            as level
    from aged
    where age <= $runs and (newest_age = 1 or $by is null)
),
ranked as (
    select
        *,
        row_number() over (partition by name order by age = 0, level, age) as place,
        count(case when age > 0 then 1 end) over (partition by name) as runs,
        stddev_samp(case when age > 0 then level end) over (partition by name) as spread
    from levels
    where level > 0
),
judged as (
    select
        name, run_key, run, age, measure, runs, spread,
        max(case when age = 0 then level end) over (partition by name) as newest,
        max(case when age > 0 then level end) over (partition by name) as baseline
    from ranked
    where age = 0 or 2 * place - runs in (0, 1)
),
compared as (
    select j.*, m.capture_id, m.kernel_id
    from judged j
    join members m on m.name = j.name and m.run_key = j.run_key
    where 100 * (j.newest - j.baseline) > $above * j.baseline
),
-- What a kernel's row needs is carried along, since each further use of `compared` would compute it again.
run_lines as (
    select
        c.name, c.run, c.age, c.measure, c.runs, c.spread, c.newest, c.baseline,
        regexp_replace(w.file, '.*/', '') as file, w.line, min(trim(replace(s.text, chr(9), ' '))) as text,
        sum(w.cycles) as cycles, sum(w.waves) as waves
    from compared c
    left join wave_costs w on w.capture_id = c.capture_id and coalesce(w.kernel_id, -1) = coalesce(c.kernel_id, -1)
    left join source_lines s on s.capture_id = w.capture_id and s.file = w.file and s.line = w.line
    group by 1, 2, 3, 4, 5, 6, 7, 8, 9, 10
),
keyed as (
    select
        *,
        cycles / nullif(round(sum(waves) over (partition by name, age), 6), 0) as per_wave,
        case when count(text) over (partition by name, file) < count(*) over (partition by name, file)
             then cast(line as varchar)
             else concat(row_number() over (partition by name, file, age, text order by line), ' ', text)
        end as line_key
    from run_lines
),
matched as (
    select
        name, measure, runs, spread, newest, baseline, file, line_key,
        max(case when age = 0 then run end) as run,
        max(case when age > 0 then run end) as baseline_run,
        max(case when age = 0 then line end) as line,
        max(case when age = 0 then text end) as text,
        sum(case when age = 0 then per_wave end) as now,
        sum(case when age > 0 then per_wave end) as earlier
    from keyed
    group by name, measure, runs, spread, newest, baseline, file, line_key
),
grown as (
    select
        *,
        row_number() over (partition by name order by now - coalesce(earlier, 0) desc nulls last, file, line_key)
            as place,
        case when count(earlier) over (partition by name) > 0 and now - coalesce(earlier, 0) >= 0.5 then concat(
            coalesce(file || ':' || cast(line as varchar), '(no source line)'),
            ' +', cast(round(now - coalesce(earlier, 0)) as bigint),
            case when earlier is null and line is not null then ' (new or edited)' end, '  ' || text
        ) end as growth
    from matched
)
select
    nullif(name, '') as kernel,
    max(run) as run,
    round((newest - baseline) / baseline, 6) as change,
    round(2 * spread / baseline, 6) as noise_share,
    case when newest - baseline <= 2 * spread then 'inconclusive' else 'slower' end as verdict,
    measure, baseline, newest, max(baseline_run) as baseline_run, runs,
    max(case when place = 1 then growth end) as line_1,
    max(case when place = 2 then growth end) as line_2,
    max(case when place = 3 then growth end) as line_3
from grown
group by name, measure, runs, spread, newest, baseline
order by change desc, kernel nulls last
