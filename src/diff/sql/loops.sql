-- The loops of each build. An iteration runs from the header to the header, unless no wave came round.
select
    variant, home, place, min(vaddr) as vaddr, min(depth) as depth, min(file) as file, min(lines) as lines,
    coalesce(
        cast(sum(circle_cycles) as double) / nullif(sum(circles), 0),
        cast(sum(cycles) as double) / nullif(sum(passes), 0)
    ) as cycles,
    cast(sum(trips) as double) / nullif(sum(entries), 0) as trips
from loop_costs
group by variant, home, place
order by vaddr nulls last, home, place
