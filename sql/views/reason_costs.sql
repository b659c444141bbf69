-- The cycles of `instruction_costs`, by reason.
--
-- column: capture_id       The capture.
-- column: kernel_id        The kernel.
-- column: kernel           Its name.
-- column: variant          Tells apart different code under one name.
-- column: code_id          The instruction. Null for executions whose address is not certain.
-- column: vaddr (address)  Its address in the ELF file.
-- column: text             Its disassembly.
-- column: file             The source file of its innermost inline frame.
-- column: line             The line in that file.
-- column: reason           What the waves were doing.
-- column: cycles (cycles)  Summed over all traced waves.
-- column: exposed (cycles)  Its share of the cycles in which a SIMD did no work.
with totals as (
    select
        r.capture_id, r.code_id, d.kernel_id, r.reason,
        cast(sum(r.cycles) as bigint) as cycles, cast(sum(r.exposed) as bigint) as exposed
    from cycle_reasons r
    left join dispatch_kernels d
        on d.capture_id = r.capture_id and coalesce(d.dispatch_id, -1) = coalesce(r.dispatch_id, -1)
    group by r.capture_id, r.code_id, d.kernel_id, r.reason
)
select
    t.capture_id, k.kernel_id, k.kernel, k.variant, t.code_id, c.vaddr, c.text, c.file, c.line,
    t.reason, t.cycles, t.exposed
from totals t
left join code c on c.capture_id = t.capture_id and c.code_id = t.code_id
join chosen_kernels k
    on k.capture_id = t.capture_id and coalesce(k.kernel_id, -1) = coalesce(c.kernel_id, t.kernel_id, -1)
