-- Each kernel of each capture, and a row with a null kernel for what belongs to no known one.
--
-- A canned query's `--kernel`, `--label` and `--capture` leave out rows of this view, and so of all that join it.
--
-- column: capture_id  The capture.
-- column: kernel_id   The kernel.
-- column: kernel      Its demangled name.
-- column: symbol      Its name in the code object.
-- column: variant     Equal for the same code in any capture. Without a full listing, it is unique to the capture.
select
    capture_id,
    kernel_id,
    name as kernel,
    symbol,
    coalesce(lower(to_hex(function_hash)), concat(capture_id, '/', kernel_id)) as variant
from kernels
union all
select capture_id, null, null, null, concat(capture_id, '/')
from captures
