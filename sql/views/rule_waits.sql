-- A rule: dead cycles in waits, traced back to the kind of operation that set their time.
with each_wait as (
    select
        capture_id, dispatch_id, wait_code_id, reason,
        sum(cycles) as cycles, cast(sum(awaited) as double) / nullif(sum(youngest), 0) as group_size
    from wait_blame
    where code_id is not null
    group by capture_id, dispatch_id, wait_code_id, reason
),
exposed as (
    select
        b.capture_id, b.dispatch_id, b.wait_code_id, b.code_id, w.group_size,
        cast(b.issue_to_completion as double) / nullif(b.awaited, 0) as latency,
        cast(round(cast(r.exposed as double) * b.cycles / w.cycles) as bigint) as exposed,
        case when b.reason = 'wait_lds' then 'lds'
             when b.reason = 'wait_scalar_memory' then 'scalar'
             when c.opcode like 'scratch%' then 'scratch'
             when b.reason = 'wait_vector_memory' then c.class end as kind
    from each_wait w
    join cycle_reasons r
        on r.capture_id = w.capture_id and coalesce(r.dispatch_id, -1) = coalesce(w.dispatch_id, -1)
        and r.code_id = w.wait_code_id and r.reason = w.reason
    join wait_blame b
        on b.capture_id = w.capture_id and coalesce(b.dispatch_id, -1) = coalesce(w.dispatch_id, -1)
        and b.wait_code_id = w.wait_code_id and b.reason = w.reason
    join code c on c.capture_id = b.capture_id and c.code_id = b.code_id
    where b.cycles > 0 and r.exposed > 0
),
ranked as (
    select
        *,
        sum(exposed) over (partition by capture_id, dispatch_id, kind) as lost,
        row_number() over (partition by capture_id, dispatch_id, kind order by exposed desc, wait_code_id, code_id)
            as position
    from exposed
)
select
    capture_id, dispatch_id, cast(null as bigint) as kernel_id, wait_code_id as code_id, code_id as cause_code_id,
    'cycles' as basis, cast(lost as bigint) as lost, cast(null as bigint) as whole, finding,
    concat(
        'Such waits left SIMDs without work for ', lost, ' cycles, ', cast(round(100.0 * exposed / lost) as bigint),
        '% of them at this one. It ends ', cast(round(latency) as bigint), ' cycles after the issue of its cause',
        case when group_size >= 1.5 then
            concat(', the youngest of a group of ', cast(round(group_size) as bigint), ' that `waits` lists')
        end,
        '.'
    ) as evidence,
    remedy
from ranked
join (values
    ('load', 'Waves wait for loads from memory',
     'Issue the loads earlier, such as an iteration ahead, and wait only for those that are needed next. If their '
     || 'latency just grows, bandwidth is the limit: load less, or in an order that hits the caches.'),
    ('store', 'Waves wait for stores to memory',
     'Look for a fence, barrier or later load that makes the wave wait for the store, and move the store after it.'),
    ('atomic', 'Waves wait for atomics on memory',
     'Combine values within the wave or in LDS first, and do not use what the atomic returns unless it is needed.'),
    ('scratch', 'Waves wait for scratch memory: spilled registers, or a private array',
     'Keep fewer values live or allow the kernel more registers, and index private arrays only with constants.'),
    ('lds', 'Waves wait for LDS',
     'Issue LDS reads well ahead of their use and make them wider. SQ_LDS_BANK_CONFLICT tells whether banks conflict.'),
    ('scalar', 'Waves wait for scalar loads, such as kernel arguments',
     'Load arguments and constants once and together, have them preloaded, or give each wave more work.')
) as kinds (name, finding, remedy) on name = kind
where position = 1 and lost > 0
