-- The shortest time between two samples of one counter in a trace.
with gaps as (
    select time - lag(time) over (partition by cu, counter order by time) as gap
    from trace_counters
    where capture_id = $capture and trace_id = $trace
)
select gap from gaps where gap > 0 order by gap limit 1
