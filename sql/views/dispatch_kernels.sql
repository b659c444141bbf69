-- The kernel of each launch, with one row for each `dispatch_id`.
--
-- column: capture_id   The capture.
-- column: dispatch_id  The launch. Those without a number share the row with null.
-- column: kernel_id    Its kernel. Null if that is unknown, or if the row stands for different kernels.
select
    capture_id, dispatch_id,
    case when min(kernel_id) = max(kernel_id) and not bool_or(shares_trace) then min(kernel_id) end as kernel_id
from dispatches
group by capture_id, dispatch_id
