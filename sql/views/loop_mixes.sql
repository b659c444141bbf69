-- The instructions that each loop executed in a launch, by kind.
--
-- Inner loops are included, and called functions are not.
--
-- column: capture_id      The capture.
-- column: dispatch_id     The launch.
-- column: loop_id         The loop.
-- column: matrix (count)  Executions of matrix instructions.
-- column: valu (count)    Those of other vector arithmetic.
-- column: salu (count)    Those of scalar arithmetic and branches.
-- column: lds (count)     Those of LDS accesses.
-- column: memory (count)  Those of vector and scalar memory accesses.
-- column: total (count)   All executions, so also waits, barriers and nops.
with own as (
    select s.capture_id, s.dispatch_id, c.loop_id, c.class, c.unit, sum(s.hits) as hits
    from instruction_stats s
    join code c on c.capture_id = s.capture_id and c.code_id = s.code_id
    where c.loop_id is not null
    group by s.capture_id, s.dispatch_id, c.loop_id, c.class, c.unit
),
nests as (
    select o.capture_id, o.loop_id, i.loop_id as inner_loop_id
    from loops o
    join loops i
        on i.capture_id = o.capture_id and coalesce(i.kernel_id, -1) = coalesce(o.kernel_id, -1)
        and i.nest_order between o.nest_order and o.last_nest_order
)
select
    n.capture_id, dispatch_id, n.loop_id,
    cast(sum(case when class = 'matrix' then hits else 0 end) as bigint) as matrix,
    cast(sum(case when class = 'valu' then hits else 0 end) as bigint) as valu,
    cast(sum(case when class in ('salu', 'branch') then hits else 0 end) as bigint) as salu,
    cast(sum(case when unit = 'lds' then hits else 0 end) as bigint) as lds,
    cast(sum(case when unit in ('vector_memory', 'scalar_memory', 'flat') then hits else 0 end) as bigint) as memory,
    cast(sum(hits) as bigint) as total
from nests n
join own on own.capture_id = n.capture_id and own.loop_id = n.inner_loop_id
group by n.capture_id, dispatch_id, n.loop_id
