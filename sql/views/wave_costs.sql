-- The rows of `instruction_costs`, with what it takes to give any sum of them per wave: divide it by the kernel's sum
-- of `waves`.
--
-- column: capture_id         The capture.
-- column: kernel_id          The kernel.
-- column: kernel             Its name.
-- column: variant            Tells apart different code under one name.
-- column: code_id            The instruction. Null for executions and samples that have no certain one.
-- column: opcode             The first word of its disassembly.
-- column: file               The source file of its innermost inline frame. Null without a line.
-- column: line               The line in that file.
-- column: hits (count)       Executions.
-- column: cycles (cycles)    `latency + idle`.
-- column: samples (samples)  PC samples that landed on it.
-- column: waves (count)      Its executions over those of a complete wave, so that a cut wave counts in part. If the
--                            capture has totals but no complete wave, the waves that ended at it.
select
    c.capture_id, c.kernel_id, c.kernel, c.variant, c.code_id, c.opcode,
    case when c.line > 0 then c.file end as file,
    case when c.line > 0 then c.line end as line,
    c.hits, c.cycles, c.samples,
    case when t.instructions_per_wave > 0 then c.hits / t.instructions_per_wave
         when c.class = 'end' then cast(c.hits as double) end as waves
from instruction_costs c
left join kernel_totals t on t.capture_id = c.capture_id and coalesce(t.kernel_id, -1) = coalesce(c.kernel_id, -1)
where c.hits > 0 or c.samples > 0
