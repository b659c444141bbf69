-- The cost of each stack of inline frames, with a line feed between frames, from the outermost.
with frames as (
    select
        capture_id, code_id,
        string_agg(
            coalesce(function, case when depth > 0 and line > 0 then concat(file, ':', line) end), chr(10)
            order by depth desc
        ) as inlined,
        count(function) > 0 as has_functions
    from source_mappings
    group by capture_id, code_id
),
costs as (
    select variant, capture_id, code_id, file, line, cycles, samples from instruction_costs
)
select
    v.kernel,
    case when c.kernel_id is null then c.function_name end as callee,
    f.inlined, coalesce(f.has_functions, false) as has_functions,
    case when i.code_id is null then '(unknown address)' when i.line > 0 then concat(i.file, ':', i.line) end as leaf,
    cast(sum(i.cycles) as bigint) as cycles, cast(sum(i.samples) as bigint) as samples
from costs i
join variants v on v.variant = i.variant
left join code c on c.capture_id = i.capture_id and c.code_id = i.code_id
left join frames f on f.capture_id = i.capture_id and f.code_id = i.code_id
group by 1, 2, 3, 4, 5
