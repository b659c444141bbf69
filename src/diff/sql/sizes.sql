-- The times of each launch size of each kernel of each capture.
select
    k.kernel, t.capture_id, c.gpu, t.grid_size, t.workgroup_size,
    t.plain_calls, t.mean_plain_ns, t.stddev_plain_ns, t.serialized_calls, t.mean_serialized_ns, t.stddev_serialized_ns,
    t.spans, t.mean_span, t.stddev_span
from size_totals t
join chosen_kernels k on k.capture_id = t.capture_id and coalesce(k.kernel_id, -1) = coalesce(t.kernel_id, -1)
join captures c on c.capture_id = t.capture_id
order by t.capture_id, k.variant, t.grid_size, t.workgroup_size
