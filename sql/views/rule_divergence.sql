-- A rule: sampled vector arithmetic with fewer active lanes than the kernel has elsewhere.
with lanes as (
    select
        capture_id, kernel_id, method, code_id,
        sum(samples) as samples, sum(total_active_lanes) as active,
        max(max(max_active_lanes)) over (partition by capture_id, kernel_id) as width
    from sample_stats
    where total_active_lanes is not null
    group by capture_id, kernel_id, method, code_id
),
ranked as (
    select
        l.*,
        sum(samples) over each_kernel as kernel_samples,
        sum(active) over each_kernel as kernel_active,
        row_number() over (
            partition by l.capture_id, l.kernel_id, method order by samples * width - active desc, l.code_id
        ) as position
    from lanes l
    join code c on c.capture_id = l.capture_id and c.code_id = l.code_id
    where c.class = 'valu' and width > 0
    window each_kernel as (partition by l.capture_id, l.kernel_id, method)
)
select
    capture_id, cast(null as bigint) as dispatch_id, coalesce(kernel_id, -1) as kernel_id, code_id,
    cast(null as bigint) as cause_code_id,
    method as basis, cast(round(kernel_samples - cast(kernel_active as double) / width) as bigint) as lost,
    cast(null as bigint) as whole,
    'Vector instructions run with lanes switched off' as finding,
    concat(
        'In ', kernel_samples, ' samples of vector arithmetic, a mean of ',
        cast(round(cast(kernel_active as double) / kernel_samples) as bigint), ' of ', width, ' lanes was active.'
    ) as evidence,
    'Arrange the work so that the lanes of a wave take the same branches. `divergence` shows where they part.' as remedy
from ranked
where position = 1 and kernel_samples >= 10
