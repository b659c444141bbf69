-- A rule: dead cycles for every reason but a wait for memory.
with totals as (
    select capture_id, dispatch_id, reason, sum(exposed) as lost, sum(cycles) as total_cycles, max(exposed) as exposed
    from cycle_reasons
    where exposed is not null and reason <> 'issue'
    group by capture_id, dispatch_id, reason
),
worst as (
    select t.capture_id, t.dispatch_id, t.reason, t.lost, t.total_cycles, t.exposed, min(r.code_id) as code_id
    from totals t
    join cycle_reasons r
        on r.capture_id = t.capture_id and coalesce(r.dispatch_id, -1) = coalesce(t.dispatch_id, -1)
        and r.reason = t.reason and r.exposed = t.exposed
    where t.lost > 0 and r.exposed > 0
    group by 1, 2, 3, 4, 5, 6
)
select
    capture_id, dispatch_id, cast(null as bigint) as kernel_id, code_id, cast(null as bigint) as cause_code_id,
    'cycles' as basis, cast(lost as bigint) as lost, cast(null as bigint) as whole, finding,
    concat(
        'It left SIMDs without work for ', lost, ' cycles',
        case when code_id is not null then
            concat(', ', cast(round(100.0 * exposed / lost) as bigint), '% of them at this instruction')
        end,
        '.',
        case when total_cycles > lost then concat(' Summed over waves, it took ', total_cycles, '.') end
    ) as evidence,
    remedy
from worst
join (values
    ('barrier', 'Waves wait for each other at barriers',
     '`barriers` shows the code that the late waves were in. Even out that work, or use a second buffer to need fewer '
     || 'barriers.'),
    ('busy_vector_memory', 'Memory instructions queue up before they can issue',
     'Make accesses fewer and wider, let neighbouring lanes touch neighbouring addresses, and spread them among the '
     || 'arithmetic.'),
    ('busy_lds', 'LDS instructions queue up before they can issue',
     'Make accesses fewer and wider, and spread them among the arithmetic. A trace has no addresses; '
     || 'SQ_LDS_BANK_CONFLICT tells whether banks conflict.'),
    ('busy_scalar_memory', 'Scalar loads queue up before they can issue',
     'Keep scalar data side by side, so that fewer and wider loads fetch it.'),
    ('busy_matrix', 'Matrix instructions are held back while no pipe is at work',
     'Alternate between independent accumulators, and prepare operands further ahead.'),
    ('busy_valu', 'Vector instructions are held back while no pipe is at work',
     'Interleave independent work, so that an instruction does not need the result of the one before.'),
    ('busy_scalar', 'Scalar instructions and branches are held back while no pipe is at work',
     'Move index arithmetic and conditions out of loops, or unroll them.'),
    ('nop', 'Waves sit in s_nop',
     'The compiler pads where a result is not yet ready. Put independent instructions between it and its use.'),
    ('drain', 'Waves linger at s_endpgm',
     'A wave ends only when its stores are complete. Store earlier and wider, or give each wave more work.'),
    ('idle', 'Waves lose time between instructions',
     'Before a wave''s first instruction this is start-up: give each wave more work. After a branch it is fetching: '
     || 'unroll. Elsewhere, interleave independent work.'),
    ('wait_other', 'Waves sleep, or wait with no access known to be outstanding',
     'At s_sleep, sleep less or poll for less long. If `summary` shows instructions without an address, supply the '
     || 'code object with --code-object.')
) as reasons (name, finding, remedy) on name = reason
