-- What each reason of `sample_costs` means.
--
-- column: reason   Its name.
-- column: meaning  What the sampled wave was doing.
select reason, meaning
from (values
    ('issued', 'Issuing an instruction: not a stall'),
    ('none', 'Not issuing, with no reason recorded'),
    ('no_instruction_available', 'Waiting for its next instruction to be fetched'),
    ('alu_dependency', 'Held back by a hazard, or for the result of an earlier instruction'),
    ('waitcnt', 'Waiting for earlier memory or LDS accesses to complete'),
    ('internal_instruction', 'In an instruction that needs no pipe, such as s_nop'),
    ('barrier_wait', 'At a barrier, waiting for the other waves'),
    ('arbiter_not_win', 'Ready, but another wave got the pipe'),
    ('arbiter_win_ex_stall', 'Chosen to issue, but the pipe had no room'),
    ('other_wait', 'Waiting for something else, such as a page fault'),
    ('sleep_wait', 'Asleep, as after s_sleep')
) as known (reason, meaning)
