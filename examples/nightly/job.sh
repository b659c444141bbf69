#!/bin/sh
# A nightly job: stores a run, gates it against the last good one, writes reports and prunes the dataset.
#
#     job.sh PROFILER_OUTPUT DATASET RUN REPORTS
#
# RUN names the night, such as 2026-03-01-4f2a9c1, and PROFILER_OUTPUT holds only that night's output.
# The exit status is the gate's: 3 if it failed.
set -eu
output=$1 dataset=$2 run=$3 reports=$4
wavelake=${WAVELAKE:-wavelake}
mkdir -p "$reports"
rm -f "$reports/gate.md" "$reports/trend.csv" "$reports/regressions.md"

run_literal="'$(printf '%s' "$run" | sed "s/'/''/g")'"

# The ids of the captures that meet a condition. Unlike names, they need no quotes.
captures_where() {
    ids=$("$wavelake" sql "$dataset" --format csv "
        with stored as (
            select c.capture_id, c.recorded_at, c.ingested_at,
                max(case when l.key = 'run' then l.value end) as run,
                max(case when l.key = 'gate' then l.value end) as gate,
                max(case when l.key = 'incoming' then l.value end) as incoming
            from captures c left join labels l on l.capture_id = c.capture_id
            group by 1, 2, 3
        ),
        -- A job that is run again must not be its own baseline.
        last_good as (
            select run from stored where gate = 'passed' and run <> $run_literal
            group by run order by min(recorded_at) desc, min(ingested_at) desc limit 1
        )
        select s.capture_id
        from stored s left join (select run as last_good from last_good) g on g.last_good = s.run
        where $1") || return
    printf '%s\n' "$ids" | tail -n +2
}

# Ingest puts its labels on captures that are stored already, so `run` is set only once none of them has another.
incoming=$(date +%s)-$$
"$wavelake" ingest "$output" -o "$dataset" --label "incoming=$incoming"
stale=$(captures_where "incoming = '$incoming' and run <> $run_literal")
if [ -n "$stale" ]; then
    "$wavelake" label "$dataset" --remove incoming --label "incoming=$incoming"
    echo "error: $output has output that is already stored under another run; give each run its own folder" >&2
    exit 1
fi
"$wavelake" label "$dataset" "run=$run" --remove incoming --label "incoming=$incoming"

baseline=$(captures_where "last_good is not null and gate = 'passed'")
others=$(captures_where "run <> $run_literal")
if [ -z "$others" ]; then
    # The very first run meets itself, which checks that it has usable data.
    baseline=$(captures_where "run = $run_literal")
fi

status=0
if [ -n "$baseline" ]; then
    # shellcheck disable=SC2046,SC2086  # Each id is an argument.
    "$wavelake" diff "$dataset" $(printf -- '--before=%s\n' $baseline) --after "run=$run" \
        --fail-above "${THRESHOLD:-5%}" -o "$reports/gate.md" || status=$?
else
    echo 'No other run has passed, so there is no baseline. Give one the label gate=passed.' |
        tee "$reports/gate.md" >&2
    status=3
fi
if [ "$status" -eq 0 ]; then
    "$wavelake" label "$dataset" gate=passed --label "run=$run"
fi

# The gate lets small steps through, and these show what they add up to.
"$wavelake" trend "$dataset" --by run -o "$reports/trend.csv"
"$wavelake" regressions "$dataset" --by run -o "$reports/regressions.md"

# All of the above needs only totals, so the rows for each execution can go early. However old they are, this run and
# its baseline stay.
prunable=$(captures_where "last_good is null and coalesce(run <> $run_literal, true)")
if [ -n "$prunable" ]; then
    options=$(printf '%s\n' "$prunable" | sed 's/^/--capture=/')
    echo "$options" | xargs "$wavelake" prune "$dataset" --older-than 14d --yes
    echo "$options" | xargs "$wavelake" prune "$dataset" --older-than 52w --whole --yes
fi
exit "$status"
