-- The variant of each launch whose kernel the filters let through.
--
-- column: capture_id    The capture.
-- column: dispatch_key  Its `dispatch_id`, or -1 for the launches without one.
-- column: variant       Its code.
select d.capture_id, coalesce(d.dispatch_id, -1) as dispatch_key, k.variant
from dispatch_kernels d
join chosen_kernels k on k.capture_id = d.capture_id and coalesce(k.kernel_id, -1) = coalesce(d.kernel_id, -1)
