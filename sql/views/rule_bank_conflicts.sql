-- A rule: the part of LDS's time that counters put down to bank conflicts.
--
-- Without `SQ_LDS_IDX_ACTIVE`, an instruction is taken to need one cycle, which errs towards a higher gain.
with totals as (
    select
        capture_id, dispatch_id,
        sum(case when name = 'SQ_LDS_BANK_CONFLICT' then value end) as conflicts,
        sum(case when name = 'SQ_LDS_IDX_ACTIVE' then value end) as active,
        sum(case when name = 'SQ_INSTS_LDS' then value end) as accesses
    from counters
    group by capture_id, dispatch_id
)
select
    capture_id, dispatch_id, cast(null as bigint) as kernel_id, cast(null as bigint) as code_id,
    cast(null as bigint) as cause_code_id,
    'lds_cycles' as basis, try_cast(round(conflicts) as bigint) as lost,
    try_cast(round(coalesce(active, conflicts + accesses)) as bigint) as whole,
    'LDS accesses conflict over banks' as finding,
    concat(
        'SQ_LDS_BANK_CONFLICT counted ', try_cast(round(conflicts) as bigint), ' cycles ',
        case when active is null then concat('for ', try_cast(round(accesses) as bigint), ' LDS instructions')
             else concat('of the ', try_cast(round(active) as bigint), ' in which LDS was active') end,
        '. The kernel gains only as far as LDS holds it up.'
    ) as evidence,
    'Pad or swizzle the rows in LDS, so that the lanes of one access fall into different banks.' as remedy
from totals
where conflicts is not null
