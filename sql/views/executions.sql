-- Each row of `instructions`, with its wave, its kernel and its code.
--
-- column: capture_id         The capture.
-- column: trace_id           The trace, within which times compare.
-- column: dispatch_id        The launch.
-- column: kernel             The name of the wave's kernel.
-- column: wave_id            The wave.
-- column: simd               Its SIMD.
-- column: seq                The position in the wave, from 0.
-- column: time (cycles)      The first attempt to issue.
-- column: stall (cycles)     The part of `duration` before it issued.
-- column: duration (cycles)  The time in it.
-- column: idle (cycles)      The gap before it.
-- column: queued (cycles)    From its issue until its unit reported it executed, if the trace tells.
-- column: code_id            The instruction. Null if its address is not certain.
-- column: vaddr (address)    Its address in the ELF file.
-- column: text               Its disassembly.
-- column: opcode             The first word of that.
-- column: class              The kind of work.
-- column: file               The source file of its innermost inline frame.
-- column: line               The line in that file.
select
    i.capture_id, w.trace_id, w.dispatch_id, k.name as kernel, i.wave_id, w.simd,
    i.seq, i.time, i.stall, i.duration, i.idle, i.queued,
    i.code_id, c.vaddr, c.text, c.opcode, c.class, c.file, c.line
from waves w
left join kernels k on k.capture_id = w.capture_id and k.kernel_id = w.kernel_id
join instructions i on i.capture_id = w.capture_id and i.wave_id = w.wave_id
left join code c on c.capture_id = i.capture_id and c.code_id = i.code_id
