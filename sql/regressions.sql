-- The kernels that are slower in the newest run than in those before it, worst first, with the lines that grew most.
--
-- A run is the captures that share a value of the label `--by`. Kernels match by name, and are judged by their launch
-- times, or else by their engines' spans. The baseline is the median of the earlier runs, so one odd night does not
-- move it. Lines match by their text where both runs have it. `diff` says more about any two runs.
--
-- Two runs compare in the launch sizes that both have, each with the weight that it had in the earlier one. Runs that
-- share no size with the newest count only if all are such, and then with the mean of all their launches.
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
-- column: sizes                 `some differ` if launch sizes that one of the two runs lacks are left out, and
--                               `all differ` if the means of unlike launches are compared.
-- column: measure (heading)     `time_ns`, `serialized_ns` or `span`, as in `trend`.
-- column: baseline              The measure in the baseline run.
-- column: newest                The measure in the newest run, at the baseline's mix of launch sizes.
-- column: baseline_run          The median of the earlier runs, or the faster of the middle two.
-- column: runs (count, detail)  The earlier runs that count.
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
        name, run_key, launch_size, min(run) as run, min(recorded_at) as recorded_at, min(ingested_at) as ingested_at,
        sum(plain_ns) as plain_ns, sum(plain_calls) as plain_calls,
        sum(serialized_ns) as serialized_ns, sum(serialized_calls) as serialized_calls,
        sum(span_cycles) as span_cycles, sum(spans) as spans
    from members
    group by name, run_key, launch_size
),
dated as (
    select
        *,
        min(recorded_at) over (partition by run_key) as run_recorded_at,
        min(ingested_at) over (partition by run_key) as run_ingested_at,
        case when plain_calls > 0 then 1 when serialized_calls > 0 then 2 else 3 end as preference
    from run_totals
),
numbered as (
    select *, dense_rank() over (order by run_recorded_at desc, run_ingested_at desc, run_key desc) as run_age
    from dated
),
aged as (
    select
        *,
        dense_rank() over (partition by name order by run_age) - 1 as age,
        first_value(run_age) over newest_first as newest_age,
        first_value(preference) over newest_first as chosen
    from numbered
    window newest_first as (
        partition by name order by run_age, preference rows between unbounded preceding and current row
    )
),
measured as (
    select
        name, run_key, run, age, launch_size,
        case chosen when 1 then 'time_ns' when 2 then 'serialized_ns' else 'span' end as measure,
        case chosen when 1 then plain_ns when 2 then serialized_ns else span_cycles end as total,
        case chosen when 1 then plain_calls when 2 then serialized_calls else spans end as weight
    from aged
    where age <= $runs and (newest_age = 1 or $by is null)
),
paired as (
    select
        *,
        max(case when age = 0 then total / weight end) over (partition by name, launch_size) as newest_of_size,
        sum(case when age = 0 then total end) over (partition by name)
            / sum(case when age = 0 then weight end) over (partition by name) as newest_of_all,
        count(case when age = 0 then 1 end) over (partition by name) as newest_sizes
    from measured
    where total > 0
),
levels as (
    select
        name, run_key, run, age, measure,
        round(coalesce(
            sum(case when newest_of_size > 0 then total end) / sum(case when newest_of_size > 0 then weight end),
            sum(total) / sum(weight)
        ), 2) as level,
        round(coalesce(
            sum(weight * newest_of_size) / sum(case when newest_of_size > 0 then weight end), max(newest_of_all)
        ), 2) as newest_level,
        count(newest_of_size) as shared_sizes,
        greatest(count(*), max(newest_sizes)) as most_sizes
    from paired
    group by name, run_key, run, age, measure
),
comparable as (
    select
        *,
        level / newest_level as ratio,
        max(case when age > 0 then shared_sizes end) over (partition by name) as most_shared
    from levels
    where newest_level > 0
),
ranked as (
    select
        *,
        row_number() over (partition by name order by age = 0, ratio, age) as place,
        count(case when age > 0 then 1 end) over (partition by name) as runs,
        stddev_samp(case when age > 0 then ratio end) over (partition by name) as ratio_spread
    from comparable
    where shared_sizes > 0 or most_shared = 0
),
judged as (
    select
        name, run_key, run, age, measure, runs,
        max(case when age > 0 then ratio_spread * newest_level end) over (partition by name) as spread,
        max(case when age > 0 then newest_level end) over (partition by name) as newest,
        max(case when age > 0 then level end) over (partition by name) as baseline,
        max(case when age = 0 then null when shared_sizes = 0 then 'all differ'
                 when shared_sizes < most_sizes then 'some differ' end) over (partition by name) as sizes
    from ranked
    where age = 0 or 2 * place - runs in (0, 1)
),
compared as (
    select distinct j.*, m.capture_id, m.kernel_id
    from judged j
    join members m on m.name = j.name and m.run_key = j.run_key
    where 100 * (j.newest - j.baseline) > $above * j.baseline
),
-- What a kernel's row needs is carried along, since each further use of `compared` would compute it again.
run_lines as (
    select
        c.name, c.run, c.age, c.measure, c.runs, c.spread, c.newest, c.baseline, c.sizes,
        regexp_replace(w.file, '.*/', '') as file, w.line, min(trim(replace(s.text, chr(9), ' '))) as text,
        sum(w.cycles) as cycles, sum(w.waves) as waves
    from compared c
    left join wave_costs w on w.capture_id = c.capture_id and coalesce(w.kernel_id, -1) = coalesce(c.kernel_id, -1)
    left join source_lines s on s.capture_id = w.capture_id and s.file = w.file and s.line = w.line
    group by 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11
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
        name, measure, runs, spread, newest, baseline, sizes, file, line_key,
        max(case when age = 0 then run end) as run,
        max(case when age > 0 then run end) as baseline_run,
        max(case when age = 0 then line end) as line,
        max(case when age = 0 then text end) as text,
        sum(case when age = 0 then per_wave end) as now,
        sum(case when age > 0 then per_wave end) as earlier
    from keyed
    group by name, measure, runs, spread, newest, baseline, sizes, file, line_key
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
    sizes, measure, baseline, newest, max(baseline_run) as baseline_run, runs,
    max(case when place = 1 then growth end) as line_1,
    max(case when place = 2 then growth end) as line_2,
    max(case when place = 3 then growth end) as line_3
from grown
group by name, measure, runs, spread, newest, baseline, sizes
order by change desc, kernel nulls last
