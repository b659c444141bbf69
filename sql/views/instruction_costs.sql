-- What each instruction cost in each kernel of a capture, over all launches.
--
-- Code in a device function belongs to the kernel that was launched.
--
-- column: capture_id               The capture.
-- column: kernel_id                The kernel.
-- column: kernel                   Its name.
-- column: variant                  Tells apart different code under one name.
-- column: code_id                  The instruction. Null for executions and samples that have no certain one.
-- column: function_hash            With `function_offset`, this finds the same instruction in other captures.
-- column: function_offset (bytes)  Its distance from the start of its function.
-- column: vaddr (address)          Its address in the ELF file.
-- column: text                     Its disassembly.
-- column: opcode                   The first word of that.
-- column: class                    The kind of work.
-- column: file                     The source file of its innermost inline frame.
-- column: line                     The line in that file.
-- column: hits (count)             Executions. Null if it was not traced.
-- column: cycles (cycles)          `latency + idle`.
-- column: latency (cycles)         The time in it, stall included.
-- column: stall (cycles)           The time before it issued.
-- column: idle (cycles)            The gaps before it.
-- column: exposed (cycles)         Its share of the cycles in which a SIMD did no work.
-- column: blamed (cycles)          `cycles`, with the time of each wait moved to the operations that it is blamed on.
-- column: samples (samples)        PC samples that landed on it.
with totals as (
    select
        s.capture_id,
        s.code_id,
        d.kernel_id,
        cast(sum(s.hits) as bigint) as hits,
        cast(sum(s.latency) as bigint) as latency,
        cast(sum(s.stall) as bigint) as stall,
        cast(sum(s.idle) as bigint) as idle,
        cast(sum(s.exposed) as bigint) as exposed,
        cast(sum(s.blamed) as bigint) as blamed,
        cast(sum(s.samples) as bigint) as samples
    from instruction_stats s
    left join dispatch_kernels d
        on d.capture_id = s.capture_id and coalesce(d.dispatch_id, -1) = coalesce(s.dispatch_id, -1)
    group by s.capture_id, s.code_id, d.kernel_id
)
select
    t.capture_id, k.kernel_id, k.kernel, k.variant,
    t.code_id, c.function_hash, c.function_offset, c.vaddr, c.text, c.opcode, c.class, c.file, c.line,
    t.hits, t.latency + coalesce(t.idle, 0) as cycles, t.latency, t.stall, t.idle, t.exposed, t.blamed, t.samples
from totals t
left join code c on c.capture_id = t.capture_id and c.code_id = t.code_id
join chosen_kernels k
    on k.capture_id = t.capture_id and coalesce(k.kernel_id, -1) = coalesce(c.kernel_id, t.kernel_id, -1)
