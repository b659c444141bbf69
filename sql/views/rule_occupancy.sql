-- A rule: dead cycles that more waves on a SIMD could fill, if they are kept out or were never launched.
--
-- More waves can fill no more than the dead cycles, and can speed a SIMD up by no more than their number.
with simds as (
    select
        capture_id, dispatch_id,
        sum(resident_cycles) as resident, sum(dead_cycles) as dead, max(max_waves) as peak, max(waves) as waves
    from simd_stats
    group by capture_id, dispatch_id
),
launches as (
    select
        s.*, d.kernel_id, d.wave_limit, d.limiter, d.lds_bytes, d.next_wave_limit,
        d.vgprs_to_save, d.sgprs_to_save, d.lds_bytes_to_save,
        -- Waves came later that had no room at first. A workgroup puts at least one on a SIMD for each 256 work-items.
        s.waves > s.peak and 256 * s.peak + d.workgroup_size > 256 * d.wave_limit as is_full
    from simds s
    join dispatches d on d.capture_id = s.capture_id and coalesce(d.dispatch_id, -1) = coalesce(s.dispatch_id, -1)
    where s.resident > 0
),
hopes as (
    select
        *,
        case when is_full then next_wave_limit when waves = peak and 2 * peak <= wave_limit then wave_limit end as hoped
    from launches
)
select
    capture_id, dispatch_id, kernel_id, cast(null as bigint) as code_id, cast(null as bigint) as cause_code_id,
    'cycles' as basis,
    cast(least(dead, round(cast(resident as double) * (hoped - peak) / hoped)) as bigint) as lost,
    cast(null as bigint) as whole,
    case when is_full then concat(
        case when limiter = 'lds' then 'LDS holds' when limiter = 'vgprs' then 'Vector registers hold'
             else 'Scalar registers hold' end,
        ' the kernel to ', case when wave_limit = 1 then 'one wave' else concat(wave_limit, ' waves') end, ' per SIMD'
    ) else 'The launch has too few waves to fill the SIMDs' end as finding,
    concat(
        case when is_full and limiter = 'lds' then concat('A workgroup takes ', lds_bytes, ' bytes of LDS. ') end,
        case when is_full then concat('A traced SIMD ran up to ', waves, ' waves, ', peak, ' at a time')
             else concat('A traced SIMD had room for ', wave_limit, ' waves and got at most ', peak) end,
        '. No pipe was at work for ', cast(round(100.0 * dead / resident) as bigint), '% of its time.'
    ) as evidence,
    case when is_full then concat(
        'Save ',
        concat_ws(
            ' and ',
            case when lds_bytes_to_save > 0 then concat(lds_bytes_to_save, ' bytes of LDS') end,
            case when vgprs_to_save > 0 then concat(vgprs_to_save, ' vector registers') end,
            case when sgprs_to_save > 0 then concat(sgprs_to_save, ' scalar registers') end
        ),
        ' to fit ', next_wave_limit, ' waves', case when vgprs_to_save is null then ' if the registers allow it' end,
        ', so that one can work while another waits.'
    ) else 'Divide the work among more workgroups, or run other kernels beside this one.' end as remedy
from hopes
where hoped > peak
