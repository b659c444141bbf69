-- Each trace, once for each kernel that had waves in it. Those with the most instructions come first.
with held as (
    select capture_id, trace_id, kernel_id from waves
    union
    select capture_id, trace_id, kernel_id from occupancy_slices
)
select distinct
    k.variant, k.kernel, t.capture_id, p.name as capture, t.trace_id, t.dispatch_id, t.shader_engine, t.traced_cu,
    t.begin_time, t.end_time, t.traced_waves, t.instructions, t.counter_interval
from traces t
join captures p on p.capture_id = t.capture_id
left join held h on h.capture_id = t.capture_id and h.trace_id = t.trace_id
left join dispatch_kernels d
    on d.capture_id = t.capture_id and coalesce(d.dispatch_id, -1) = coalesce(t.dispatch_id, -1)
join chosen_kernels k
    on k.capture_id = t.capture_id and coalesce(k.kernel_id, -1) = coalesce(h.kernel_id, d.kernel_id, -1)
order by t.instructions desc, t.capture_id, t.trace_id, k.variant
