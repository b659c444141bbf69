-- Each change in the number of waves on a trace's shader engine, in order. A stay with no start counts from 0.
with changes as (
    select trace_id, coalesce(begin_time, 0) as time, 1 as change from occupancy where capture_id = $capture
    union all
    select trace_id, end_time, -1 from occupancy where capture_id = $capture and end_time is not null
)
select trace_id, time, cast(sum(change) as bigint) as change
from changes
group by trace_id, time
order by trace_id, time
