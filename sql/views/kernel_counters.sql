-- Each counter of each kernel of a capture, under its name without `_sum`. A reading that is not finite is left out.
--
-- column: capture_id          The capture.
-- column: kernel_id           The kernel.
-- column: kernel              Its demangled name.
-- column: family              Joins the passes of one program, as in `kernel_families`.
-- column: counter             The counter.
-- column: total (count)       Its sum over the launches.
-- column: dispatches (count)  The launches that have it.
with readings as (
    -- Passes can repeat a counter, and a total by AMD is surer than one over the instances that were recorded.
    select
        capture_id, dispatch_id, counter,
        coalesce(avg(case when name <> counter then value end), avg(value)) as value
    from (select *, replace(name, '_sum', '') as counter from counters where abs(value) < 1e308) named
    group by capture_id, dispatch_id, counter
),
totals as (
    select r.capture_id, d.kernel_id, r.counter, sum(r.value) as total, count(*) as dispatches
    from readings r
    left join dispatch_kernels d
        on d.capture_id = r.capture_id and coalesce(d.dispatch_id, -1) = coalesce(r.dispatch_id, -1)
    group by r.capture_id, d.kernel_id, r.counter
)
select t.capture_id, t.kernel_id, k.kernel, k.family, t.counter, t.total, t.dispatches
from totals t
join kernel_families k on k.capture_id = t.capture_id and coalesce(k.kernel_id, -1) = coalesce(t.kernel_id, -1)
