#!/bin/sh
# A nightly job: stores a run, gates it against the last good one, writes reports and prunes the dataset.
#
#     job.sh PROFILER_OUTPUT DATASET RUN REPORTS
#
# RUN names the night, such as 2026-03-01-4f2a9c1. The exit status is the gate's: 3 if it failed.
set -eu
output=$1 dataset=$2 run=$3 reports=$4
wavelake=${WAVELAKE:-wavelake}
mkdir -p "$reports"

"$wavelake" ingest "$output" -o "$dataset" --label "run=$run"

good_runs=$("$wavelake" sql "$dataset" --format csv "
    select r.value
    from labels r
    join labels g on g.capture_id = r.capture_id and g.key = 'gate' and g.value = 'passed'
    join captures c on c.capture_id = r.capture_id
    where r.key = 'run'
    group by r.value
    order by min(c.recorded_at) desc, min(c.ingested_at) desc")
# The first line is the column's name. A job that is run again must not be its own baseline.
last_good=$(printf '%s\n' "$good_runs" | tail -n +2 | grep -vxF -e "$run" | head -n 1)

# The first run meets itself, which checks that it has usable data.
status=0
"$wavelake" diff "$dataset" --before "run=${last_good:-$run}" --after "run=$run" \
    --fail-above "${THRESHOLD:-5%}" -o "$reports/gate.md" || status=$?
if [ "$status" -eq 0 ]; then
    "$wavelake" label "$dataset" gate=passed --label "run=$run"
fi

# The gate lets small steps through, and these show what they add up to.
"$wavelake" trend "$dataset" --by run -o "$reports/trend.csv"
"$wavelake" regressions "$dataset" --by run -o "$reports/regressions.md"

# All of the above needs only totals, so the rows for each execution can go early.
"$wavelake" prune "$dataset" --older-than 14d --yes
"$wavelake" prune "$dataset" --older-than 52w --whole --yes
exit "$status"
