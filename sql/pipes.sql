-- How busy each pipe of a SIMD was while a kernel ran.
--
-- A stochastic sample notes, for the whole SIMD, which pipes were offered an instruction in that cycle and which
-- refused it. A pipe that often refuses is a bottleneck. If all are mostly unused, the waves are waiting, and `stalls`
-- says why.
--
-- example: --kernel gemm
--
-- column: kernel (heading, section)   The kernel of the sampled waves.
-- column: variant (heading, section)  Tells apart different code under one name.
-- column: samples (samples, heading)  Its samples that have arbiter bits.
-- column: pipe                        AMD's name for the pipe.
-- column: accepted_share              The part of `samples` in which it took an instruction.
-- column: refused_share               The part in which it refused one.
-- column: unused_share                The part in which it was offered none.
-- column: meaning                     What it runs.
--
-- legend: Shares are of the kernel's samples. They describe the whole SIMD, not the sampled wave.
-- needs: stochastic PC samples in JSON or rocpd, since the CSV has no arbiter bits (`rocprofv3
--        --pc-sampling-beta-enabled --pc-sampling-method stochastic --output-format json`)
with totals as (
    select
        k.variant, p.pipe,
        cast(sum(p.samples) as bigint) as samples,
        cast(sum(p.accepted) as double) as accepted,
        cast(sum(p.refused) as double) as refused
    from pipe_stats p
    join chosen_kernels k on k.capture_id = p.capture_id and coalesce(k.kernel_id, -1) = coalesce(p.kernel_id, -1)
    where p.samples > 0
    group by k.variant, p.pipe
)
select
    v.kernel, t.variant, samples, pipe,
    accepted / samples as accepted_share,
    refused / samples as refused_share,
    (samples - accepted - refused) / samples as unused_share,
    case pipe
        when 'valu' then 'Vector ALU'
        when 'matrix' then 'Matrix unit'
        when 'lds' then 'LDS accesses'
        when 'lds_direct' then 'Direct LDS loads'
        when 'scalar' then 'Scalar ALU and scalar memory'
        when 'vmem_tex' then 'Buffer and image accesses'
        when 'flat' then 'Flat, global and scratch accesses'
        when 'exp' then 'Exports'
        when 'misc' then 'Everything else'
        when 'brmsg' then 'Branches and messages'
    end as meaning
from variants v
join totals t on t.variant = v.variant
order by max(samples) over (partition by t.variant) desc, t.variant, accepted + refused desc, pipe
