-- The rows of `kernel_totals` as sums, which add up over captures. It reads only tables that the index holds.
--
-- column: capture_id                The capture.
-- column: capture                   Its name.
-- column: recorded_at               When it was recorded, or else ingested.
-- column: ingested_at               When it was ingested.
-- column: kernel_id                 The kernel.
-- column: kernel                    Its name.
-- column: variant                   Tells apart different code under one name.
-- column: plain_calls (count)       The timed launches that were not serialized.
-- column: plain_ns (ns)             The sum of their times.
-- column: serialized_calls (count)  The timed launches that were serialized.
-- column: serialized_ns (ns)        The sum of their times.
-- column: spans (count)             The whole spans of engines.
-- column: span_cycles (cycles)      The sum of their lengths.
-- column: waves (count)             The complete traced waves.
-- column: wave_cycles (cycles)      The sum of their latency and idle time.
-- column: instructions (count)      The instructions that they executed.
-- column: calls (count)             Its launches, timed or not.
-- column: samples (samples)         Its PC samples.
select
    t.capture_id, c.name as capture, coalesce(c.recorded_at, c.ingested_at) as recorded_at, c.ingested_at,
    k.kernel_id, k.kernel, k.variant,
    t.plain_calls, t.plain_calls * t.mean_plain_ns as plain_ns,
    t.serialized_calls, t.serialized_calls * t.mean_serialized_ns as serialized_ns,
    t.spans, t.spans * t.mean_span as span_cycles,
    t.complete_waves as waves, t.complete_waves * t.cycles_per_wave as wave_cycles,
    t.complete_waves * t.instructions_per_wave as instructions,
    t.calls, t.samples
from kernel_totals t
join captures c on c.capture_id = t.capture_id
join chosen_kernels k on k.capture_id = t.capture_id and coalesce(k.kernel_id, -1) = coalesce(t.kernel_id, -1)
