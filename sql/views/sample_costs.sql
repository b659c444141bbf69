-- The PC samples of each instruction in each kernel of a capture, by method and reason.
--
-- column: capture_id                  The capture.
-- column: kernel_id                   The kernel.
-- column: kernel                      Its name.
-- column: variant                     Tells apart different code under one name.
-- column: code_id                     The instruction. Null for samples with no known one.
-- column: vaddr (address)             Its address in the ELF file.
-- column: text                        Its disassembly.
-- column: file                        The source file of its innermost inline frame.
-- column: line                        The line in that file.
-- column: method                      How the samples were taken.
-- column: reason                      `issued`, or else why the wave did not issue. Null for host-trap samples.
-- column: samples (samples)           How many there are.
-- column: total_active_lanes (count)  The sum of their active lanes.
-- column: max_active_lanes (count)    The most active lanes of any of them.
select
    s.capture_id, k.kernel_id, k.kernel, k.variant, s.code_id, c.vaddr, c.text, c.file, c.line, s.method,
    case when s.issued then 'issued' when s.method = 'stochastic' then coalesce(s.stall_reason, 'none') end as reason,
    s.samples, s.total_active_lanes, s.max_active_lanes
from sample_stats s
left join code c on c.capture_id = s.capture_id and c.code_id = s.code_id
join chosen_kernels k
    on k.capture_id = s.capture_id and coalesce(k.kernel_id, -1) = coalesce(c.kernel_id, s.kernel_id, -1)
