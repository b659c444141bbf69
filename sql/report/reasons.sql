-- Why waves were at each instruction, the largest reason first.
with parts as (
    select variant, capture_id, code_id, reason, false as sampled, cycles as amount from reason_costs
    union all
    select variant, capture_id, code_id, reason, true, samples from sample_costs where reason is not null
)
select p.variant, c.home, c.place, p.reason, p.sampled, cast(sum(p.amount) as bigint) as amount
from parts p
join code_sites c on c.capture_id = p.capture_id and c.code_id = p.code_id
group by p.variant, c.home, c.place, p.reason, p.sampled
having sum(p.amount) > 0
order by p.sampled, amount desc, p.reason
