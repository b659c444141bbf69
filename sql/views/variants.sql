-- The name of each `variant` of `chosen_kernels`.
--
-- A C++ kernel's name can have thousands of characters, so it is faster to group by `variant` and join this last.
--
-- column: variant  The same code in any capture.
-- column: kernel   Its demangled name.
select variant, cast(min(kernel) as varchar) as kernel
from chosen_kernels
group by variant
