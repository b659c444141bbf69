-- Each row of `loop_stats`, with its kernel and its place in the code.
--
-- column: capture_id                     The capture.
-- column: dispatch_id                    The launch.
-- column: loop_id                        The loop.
-- column: variant                        The code of its kernel.
-- column: home                           With `place`, this finds the same loop in other captures.
-- column: place                          As in `code_sites`, for its header.
-- column: vaddr (address)                The address of its header.
-- column: depth                          1 for an outermost loop.
-- column: file                           Its source file.
-- column: lines                          Its first and last line in that file.
-- column: entries (count)                This and the rest are as in `loop_stats`.
-- column: trips (count)                  The passes of those entries.
-- column: min_trips (count)              The fewest of one entry.
-- column: max_trips (count)              The most of one entry.
-- column: passes (count)                 All its passes.
-- column: cycles (cycles)                Their time.
-- column: matrix_cycles (cycles)         The nominal time of their matrix instructions.
-- column: resident_wave_cycles (cycles)  The time of all waves on the SIMD during them.
-- column: circles (count)                Passes from the header to the header.
-- column: circle_cycles (cycles)         Their time.
-- column: circle_squares (cycles squared)  The sum of the squares of their times.
-- column: min_circle (cycles)            The shortest.
-- column: max_circle (cycles)            The longest.
select
    s.capture_id, s.dispatch_id, s.loop_id, k.variant, c.home, c.place, c.vaddr, l.depth, l.file,
    cast(l.first_line as varchar) || '-' || cast(l.last_line as varchar) as lines,
    s.entries, s.trips, s.min_trips, s.max_trips, s.passes, s.cycles, s.matrix_cycles, s.resident_wave_cycles,
    s.circles, s.circle_cycles, s.circle_squares, s.min_circle, s.max_circle
from loop_stats s
join loops l on l.capture_id = s.capture_id and l.loop_id = s.loop_id
join code_sites c on c.capture_id = l.capture_id and c.code_id = l.code_id
left join dispatch_kernels d
    on d.capture_id = s.capture_id and coalesce(d.dispatch_id, -1) = coalesce(s.dispatch_id, -1)
join chosen_kernels k
    on k.capture_id = s.capture_id and coalesce(k.kernel_id, -1) = coalesce(l.kernel_id, d.kernel_id, -1)
