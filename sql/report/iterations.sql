-- The time of each iteration of each kernel's six costliest loops. Long loops are summed into 120 ranges or so.
with totals as (
    select
        variant, home, place, cast(max(coalesce(max_trips, passes)) / 120 + 1 as bigint) as step,
        row_number() over (partition by variant order by sum(cycles) desc, home, place) as position
    from loop_costs
    where circles > 0
    group by variant, home, place
),
chosen as (
    select c.capture_id, coalesce(c.dispatch_id, -1) as dispatch_key, c.loop_id, t.variant, t.home, t.place, t.step
    from totals t
    join loop_costs c on c.variant = t.variant and c.home = t.home and c.place = t.place
    where t.position <= 6
),
followed as (
    select c.*, w.wave_id
    from chosen c
    join waves w on w.capture_id = c.capture_id and coalesce(w.dispatch_id, -1) = c.dispatch_key
)
select
    f.variant, f.home, f.place, min(i.iteration) as first, max(i.iteration) as last,
    round(avg(cast(i.cycles as double)), 1) as mean, min(i.cycles) as shortest, max(i.cycles) as longest
from followed f
join loop_iterations i on i.capture_id = f.capture_id and i.wave_id = f.wave_id and i.loop_id = f.loop_id
where i.full_circle
group by f.variant, f.home, f.place, least(i.iteration / f.step, 240)
order by first
