-- What each instruction cost in each kernel, over all captures.
select
    variant, coalesce(function_hash, capture_id) as home,
    case when function_hash is null then code_id else function_offset end as place,
    cast(sum(hits) as bigint) as hits, cast(sum(cycles) as bigint) as cycles, cast(sum(exposed) as bigint) as exposed,
    cast(sum(blamed) as bigint) as blamed, cast(sum(samples) as bigint) as samples
from instruction_costs
where code_id is not null
group by 1, 2, 3
