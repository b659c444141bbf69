-- The functions that each kernel ran, its own first, each with the capture that has the most source lines for it.
with seen as (
    select
        i.variant, c.home, i.capture_id, min(i.kernel_id) as kernel_id, count(c.source) as located,
        count(c.kernel_id) > 0 as is_kernel, min(c.vaddr) as vaddr
    from instruction_costs i
    join code_sites c on c.capture_id = i.capture_id and c.code_id = i.code_id
    group by i.variant, c.home, i.capture_id
),
ranked as (
    select *, row_number() over (partition by variant, home order by located desc, capture_id) as choice
    from seen
)
select variant, home, capture_id, kernel_id
from ranked
where choice = 1
order by variant, is_kernel desc, vaddr nulls last, home
