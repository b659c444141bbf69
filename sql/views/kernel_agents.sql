-- The GPU of each kernel: that of its launches, or else that of its capture. A value is null if those GPUs differ in
-- it.
--
-- column: capture_id                The capture.
-- column: kernel_id                 The kernel. Null for what belongs to no known one.
-- column: target                    The chip.
-- column: wave_size (count)         The GPU's usual wave size.
-- column: l1_bytes (bytes)          One vector L1 cache.
-- column: l2_bytes (bytes)          One L2 cache.
-- column: cache_line_bytes (bytes)  A cache line.
select
    k.capture_id, k.kernel_id,
    case when min(a.target) = max(a.target) then min(a.target) end as target,
    case when min(a.wave_size) = max(a.wave_size) then min(a.wave_size) end as wave_size,
    case when min(a.l1_bytes) = max(a.l1_bytes) then min(a.l1_bytes) end as l1_bytes,
    case when min(a.l2_bytes) = max(a.l2_bytes) then min(a.l2_bytes) end as l2_bytes,
    case when min(a.cache_line_bytes) = max(a.cache_line_bytes) then min(a.cache_line_bytes) end as cache_line_bytes
from (select capture_id, kernel_id from kernels union all select capture_id, null from captures) k
left join (select distinct capture_id, kernel_id, agent_id from dispatches where agent_id is not null) d
    on d.capture_id = k.capture_id and d.kernel_id = k.kernel_id
join agents a on a.capture_id = k.capture_id
where d.agent_id is null or d.agent_id = a.agent_id
group by k.capture_id, k.kernel_id
