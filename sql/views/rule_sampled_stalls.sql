-- A rule: the stall reasons of stochastic samples. Fewer than ten samples of a reason prove nothing.
--
-- It also supplies the `whole` of each method of sampling.
with sites as (
    select capture_id, kernel_id, method, stall_reason, code_id, sum(samples) as samples
    from sample_stats
    group by capture_id, kernel_id, method, stall_reason, code_id
),
ranked as (
    select
        *,
        sum(samples) over (partition by capture_id, kernel_id, method, stall_reason) as lost,
        row_number() over (
            partition by capture_id, kernel_id, method, stall_reason order by samples desc, code_id nulls last
        ) as position
    from sites
)
select
    capture_id, cast(null as bigint) as dispatch_id, coalesce(kernel_id, -1) as kernel_id, code_id,
    cast(null as bigint) as cause_code_id,
    method as basis, cast(lost as bigint) as lost, cast(lost as bigint) as whole,
    case when lost >= 10 then finding end as finding,
    concat(
        lost, ' samples have the reason ', stall_reason,
        case when code_id is not null then concat(', ', samples, ' of them at this instruction') end,
        '. Samples do not tell how much of it other waves hid.'
    ) as evidence,
    remedy
from ranked
left join (values
    ('waitcnt', 'Sampled waves wait for memory or LDS',
     'Issue the accesses further ahead of the wait. A thread trace tells which of them it is for.'),
    ('barrier_wait', 'Sampled waves wait for each other at barriers',
     'Even out the work before the barrier, or use a second buffer to need fewer barriers.'),
    ('alu_dependency', 'Sampled waves wait for the result of an earlier instruction',
     'Interleave independent work.'),
    ('no_instruction_available', 'Sampled waves wait for instructions to be fetched',
     'Take fewer branches, and keep the hot code small enough for the instruction cache.'),
    ('arbiter_win_ex_stall', 'Sampled waves find their pipe full',
     'Give that pipe fewer and wider instructions, and spread them among other work.'),
    ('arbiter_not_win', 'Sampled waves compete for the same pipe',
     'Execute fewer instructions of this kind. More waves would not help.'),
    ('internal_instruction', 'Sampled waves sit in instructions that do no work, such as s_nop',
     'Put independent instructions between a result and its use, so that the compiler need not pad.')
) as reasons (name, finding, remedy) on name = stall_reason
where position = 1
