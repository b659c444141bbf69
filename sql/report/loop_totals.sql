-- The totals of each loop that waves entered.
select
    variant, home, place, cast(sum(cycles) as bigint) as cycles,
    cast(sum(trips) as double) / nullif(sum(entries), 0) as mean_trips,
    cast(sum(circle_cycles) as double) / nullif(sum(circles), 0) as mean_cycles
from loop_costs
group by variant, home, place
