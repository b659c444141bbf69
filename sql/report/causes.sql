-- The operations that each wait waited for, the most blamed first.
select
    k.variant, w.home, w.place, o.home as own_home, o.place as own_place, cast(sum(b.cycles) as bigint) as cycles
from wait_blame b
join code_sites w on w.capture_id = b.capture_id and w.code_id = b.wait_code_id
left join code_sites o on o.capture_id = b.capture_id and o.code_id = b.code_id
left join dispatch_kernels d
    on d.capture_id = b.capture_id and coalesce(d.dispatch_id, -1) = coalesce(b.dispatch_id, -1)
join chosen_kernels k
    on k.capture_id = b.capture_id and coalesce(k.kernel_id, -1) = coalesce(w.kernel_id, d.kernel_id, -1)
group by k.variant, w.home, w.place, o.home, o.place
order by cycles desc, own_home nulls last, own_place
