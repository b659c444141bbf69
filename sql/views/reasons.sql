-- What each reason of `cycle_reasons` means.
--
-- column: reason   Its name.
-- column: meaning  What the waves were doing.
select reason, meaning
from (values
    ('wait_vector_memory', 'Waiting for global, buffer or scratch memory'),
    ('wait_lds', 'Waiting for LDS'),
    ('wait_scalar_memory', 'Waiting for scalar loads, such as kernel arguments'),
    ('wait_other', 'Waiting, with no access known to be outstanding'),
    ('barrier', 'At a barrier, waiting for the other waves'),
    ('busy_valu', 'Held back for the vector ALU, or for an operand'),
    ('busy_matrix', 'Held back for the matrix unit, or for an operand'),
    ('busy_scalar', 'Held back for the scalar unit'),
    ('busy_scalar_memory', 'Held back until the scalar memory pipe had room'),
    ('busy_vector_memory', 'Held back until the vector memory pipe had room'),
    ('busy_lds', 'Held back until the LDS pipe had room'),
    ('nop', 'In s_nop, which pads for hazards'),
    ('drain', 'In s_endpgm, until the last stores complete'),
    ('suspended', 'In a trap handler, or switched out'),
    ('idle', 'Between instructions: fetching, or awaiting a turn'),
    ('issue', 'Issuing instructions'),
    ('busy_or_issue', 'Held back or issuing: the file does not say which')
) as known (reason, meaning)
