-- What the rules of `advise` say of each launch. Each rule is a view named `rule_*`, with these columns.
--
-- Over a kernel's rows of one `basis`, a finding's gain is the sum of its `lost` over the sum of all `whole`.
--
-- column: capture_id     The capture.
-- column: dispatch_id    The launch.
-- column: kernel_id      The kernel, if it is not simply that of the launch.
-- column: code_id        The instruction that loses most. Null if it is about the whole launch.
-- column: cause_code_id  The instruction behind that one, if there is one.
-- column: basis          What `lost` and `whole` count.
-- column: lost           The most that could be saved.
-- column: whole          The row's part of all that was measured.
-- column: finding        What costs the time. Null in a row that only adds to `whole`.
-- column: evidence       The measurements behind it.
-- column: remedy         What to try.
select * from rule_waits
union all select * from rule_stalls
union all select * from rule_work
union all select * from rule_occupancy
union all select * from rule_imbalance
union all select * from rule_sampled_stalls
union all select * from rule_divergence
union all select * from rule_counters
