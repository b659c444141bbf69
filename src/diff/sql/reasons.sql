-- The cycles per wave and the samples of each stall reason.
--
-- Where a listing's totals stand in for missing waves, reasons cover only the waves at hand. So their own cycles tell
-- how many waves they are of, and `wave_costs` does only if no wave is complete.
with parts as (
    select capture_id, kernel_id, kernel, reason, cycles, cast(null as bigint) as samples, cast(null as double) as waves
    from reason_costs
    union all
    select capture_id, kernel_id, kernel, reason, null, samples, null
    from sample_costs
    union all
    select capture_id, kernel_id, kernel, null, null, null, waves
    from wave_costs
),
totals as (
    select
        p.kernel, p.reason, sum(p.cycles) as cycles, sum(p.samples) as samples,
        sum(case when t.cycles_per_wave > 0 then p.cycles / t.cycles_per_wave else p.waves end) as waves
    from parts p
    left join kernel_totals t on t.capture_id = p.capture_id and coalesce(t.kernel_id, -1) = coalesce(p.kernel_id, -1)
    group by p.kernel, p.reason
),
scaled as (
    select
        kernel, reason as item, samples,
        cycles / nullif(round(sum(waves) over (partition by kernel), 6), 0) as cycles
    from totals
)
select * from scaled
where item is not null
order by item
