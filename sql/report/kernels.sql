-- The totals of each kernel that was traced or sampled, the costliest first.
with totals as (
    select
        variant, count(distinct capture_id) as captures,
        cast(sum(hits) as bigint) as hits, cast(sum(cycles) as bigint) as cycles,
        cast(sum(exposed) as bigint) as exposed, cast(sum(blamed) as bigint) as blamed,
        cast(sum(samples) as bigint) as samples
    from instruction_costs
    group by variant
    having sum(cycles) > 0 or sum(samples) > 0
),
facts as (
    select c.variant, min(c.kernel) as kernel, min(p.gpu) as gpu, max(k.vgprs) as vgprs, max(k.sgprs) as sgprs
    from chosen_kernels c
    join captures p on p.capture_id = c.capture_id
    left join kernels k on k.capture_id = c.capture_id and k.kernel_id = c.kernel_id
    group by c.variant
)
select t.*, coalesce(f.kernel, '(unknown kernel)') as name, f.gpu, f.vgprs, f.sgprs
from totals t
join facts f on f.variant = t.variant
order by t.cycles desc nulls last, t.samples desc nulls last, t.variant
