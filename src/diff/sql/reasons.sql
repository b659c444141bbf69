-- The cycles per wave and the samples of each stall reason.
with costs as (
    select kernel, reason, cycles, cast(null as bigint) as samples, cast(null as double) as waves
    from reason_costs
    union all
    select kernel, reason, null, samples, null
    from sample_costs
    union all
    select kernel, null, null, null, waves
    from wave_costs
),
totals as (
    select
        kernel, reason as item,
        sum(cycles) / nullif(round(sum(sum(waves)) over (partition by kernel), 6), 0) as cycles, sum(samples) as samples
    from costs
    group by kernel, reason
)
select * from totals
where item is not null
order by item
