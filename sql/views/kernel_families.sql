-- Each row of `chosen_kernels`, with a key under which code that has no hash meets its like in other captures.
--
-- Such code is taken for the same if it agrees in name, resources, chip and labels. That is a guess, so a query that
-- adds up a family shows how its captures differ.
--
-- column: capture_id  The capture.
-- column: kernel_id   The kernel.
-- column: kernel      Its demangled name.
-- column: family      The lowest `variant` of the kernels that agree with it.
with settings as (
    select capture_id, string_agg(distinct trait, ' ' order by trait) as setting
    from (
        select capture_id, concat(key, '=', value) as trait from labels
        union all select capture_id, target from agents
        union all select capture_id, gpu from captures
    ) traits
    group by capture_id
)
select
    c.capture_id, c.kernel_id, c.kernel,
    min(c.variant) over (
        partition by k.function_hash, k.vgprs, k.sgprs, k.static_lds_bytes, k.scratch_bytes, s.setting, c.kernel
    ) as family
from chosen_kernels c
left join kernels k on k.capture_id = c.capture_id and k.kernel_id = c.kernel_id
join settings s on s.capture_id = c.capture_id
