-- The times of `size_totals` and the other measures of `kernel_totals` as sums, which add up over rows and captures.
--
-- A kernel of a capture has a row for each launch size, and one without a size for the measures from `waves` on. It
-- reads only tables that the index holds.
--
-- column: capture_id                The capture.
-- column: capture                   Its name.
-- column: recorded_at               When it was recorded, or else ingested.
-- column: ingested_at               When it was ingested.
-- column: kernel_id                 The kernel.
-- column: kernel                    Its name.
-- column: variant                   Tells apart different code under one name.
-- column: launch_size               Work-items of a launch and of a workgroup, as `1024/256`; `/` if not known.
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
with sums as (
    select
        capture_id, kernel_id, concat(grid_size, '/', workgroup_size) as launch_size,
        plain_calls, plain_calls * mean_plain_ns as plain_ns,
        serialized_calls, serialized_calls * mean_serialized_ns as serialized_ns,
        spans, spans * mean_span as span_cycles,
        0 as waves, cast(null as double) as wave_cycles, cast(null as double) as instructions,
        0 as calls, cast(null as bigint) as samples
    from size_totals
    union all
    select
        capture_id, kernel_id, '/' as launch_size,
        0 as plain_calls, cast(null as double) as plain_ns,
        0 as serialized_calls, cast(null as double) as serialized_ns,
        0 as spans, cast(null as double) as span_cycles,
        complete_waves as waves, complete_waves * cycles_per_wave as wave_cycles,
        complete_waves * instructions_per_wave as instructions,
        calls, samples
    from kernel_totals
)
select
    t.capture_id, c.name as capture, coalesce(c.recorded_at, c.ingested_at) as recorded_at, c.ingested_at,
    k.kernel_id, k.kernel, k.variant, t.launch_size,
    t.plain_calls, t.plain_ns, t.serialized_calls, t.serialized_ns, t.spans, t.span_cycles,
    t.waves, t.wave_cycles, t.instructions, t.calls, t.samples
from sums t
join captures c on c.capture_id = t.capture_id
join chosen_kernels k on k.capture_id = t.capture_id and coalesce(k.kernel_id, -1) = coalesce(t.kernel_id, -1)
