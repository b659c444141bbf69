-- Each kernel of each capture: the conditions under which it was timed.
with engines as (
    select capture_id, dispatch_id, kernel_id, max(end_time) - min(begin_time) as span
    from occupancy_slices
    group by capture_id, dispatch_id, kernel_id, trace_id
),
-- Launches can differ in size, so only the engines of one launch are compared.
launch_spreads as (
    select capture_id, dispatch_id, kernel_id, stddev_samp(span) / nullif(avg(span), 0) as spread
    from engines
    group by capture_id, dispatch_id, kernel_id
),
spreads as (
    select s.capture_id, coalesce(s.kernel_id, d.kernel_id, -1) as kernel_key, sqrt(avg(s.spread * s.spread)) as spread
    from launch_spreads s
    left join dispatch_kernels d on d.capture_id = s.capture_id and d.dispatch_id = s.dispatch_id
    group by 1, 2
),
launched as (
    select t.capture_id, d.kernel_id, cast(round(avg(t.launched_waves)) as bigint) as waves
    from traces t
    left join dispatch_kernels d on d.capture_id = t.capture_id and d.dispatch_id = t.dispatch_id
    group by t.capture_id, d.kernel_id
),
products as (
    select capture_id, min(name) as name
    from agents
    group by capture_id
)
select
    k.kernel, t.capture_id, k.variant, t.calls, t.complete_waves, t.samples,
    -- `occupancy_slices` has cut spans too, which would pass for noise.
    case when s.spread > t.stddev_span / t.mean_span then t.stddev_span / t.mean_span
         when t.spans > 1 then s.spread end as engine_spread,
    c.gpu, p.name as product, c.timing_rules, cast(t.traced_cu as varchar) as traced_cu,
    case when t.min_grid_size < t.max_grid_size then concat(t.min_grid_size, ' to ', t.max_grid_size)
         else cast(t.max_grid_size as varchar) end as grid_size,
    cast(t.workgroup_size as varchar) as workgroup_size,
    cast(l.waves as varchar) as engine_waves
from kernel_totals t
join chosen_kernels k on k.capture_id = t.capture_id and coalesce(k.kernel_id, -1) = coalesce(t.kernel_id, -1)
join captures c on c.capture_id = t.capture_id
left join products p on p.capture_id = t.capture_id
left join spreads s on s.capture_id = t.capture_id and s.kernel_key = coalesce(t.kernel_id, -1)
left join launched l on l.capture_id = t.capture_id and coalesce(l.kernel_id, -1) = coalesce(t.kernel_id, -1)
order by t.capture_id, k.variant
