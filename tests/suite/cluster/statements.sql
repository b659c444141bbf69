-- A cluster must answer each as the embedded engine does. Rows are compared in order where there is an `order by`.
select 1 as one;
select * from captures;
select * from instructions;
select * from executions order by capture_id, wave_id, seq limit 20 offset 500;
select capture_id, seq, text from (select * from executions order by time desc, capture_id, wave_id, seq) where seq = 3;
select category, count(*), sum(stall), avg(duration), min(time), max(time), median(idle) from instructions group by 1;
select count(*), count(distinct code_id), count(distinct wave_id), stddev(duration) from instructions;
select category, wave_id % 3 as third, count(*) from instructions group by rollup (category, wave_id % 3);
select distinct category, duration from instructions;
select distinct on (category) category, time from instructions order by category, time desc;
select code_id, max(stall) as most from instructions group by 1 order by most desc, 1 limit 3;
select wave_id, string_agg(category, '' order by seq), first_value(time order by seq desc) from instructions group by 1;
select wave_id, sum(stall) filter (where category = 'valu'), bool_or(idle > 0) from instructions group by 1;

-- Limits, wherever the planner pushes them.
select 7 as seven from labels limit 2;
select count(*) from (select * from labels limit 2);
select count(*) from (select * from instructions limit 11 offset 3);
select count(*) from (select * from instructions where stall > 0 limit 11);
select category, count(*), sum(time) from (select * from instructions order by time, wave_id, seq limit 50) group by 1;
select category, sum(time) from (select * from instructions order by time, wave_id, seq limit 50 offset 9) group by 1;
select count(*) from (select * from instructions limit 11) i join waves w on w.wave_id = i.wave_id;
select count(*) from (select distinct code_id from instructions limit 5);
(select seq from instructions order by 1 desc limit 2) union all (select cu from waves order by 1 limit 3);

-- Windows.
select wave_id, seq, time - lag(time) over (partition by capture_id, wave_id order by seq) as gap from instructions;
select wave_id, rank() over (order by end_time), sum(end_time) over (), ntile(3) over (order by wave_id) from waves;
select seq, sum(stall) over (partition by wave_id order by seq rows between 2 preceding and 1 following) from instructions;
select n % 3, count(*), sum(time) from (select time, row_number() over (order by time) as n from instructions) group by 1;
select wave_id, seq from instructions qualify row_number() over (partition by wave_id order by stall desc, seq) <= 2;

-- Joins, with rows that have no match.
select c.name, l.key, l.value from captures c left join labels l using (capture_id);
select c.text, count(i.seq) from code c left join instructions i using (capture_id, code_id) group by 1;
select c.text, s.hits from code c full join instruction_stats s on s.capture_id = c.capture_id and s.code_id = c.code_id + 3;
select c.name, count(i.seq) from captures c left join instructions i on i.seq > length(c.name) * 1000 group by 1;
select l.key, count(i.seq) from labels l left join instructions i on i.seq < length(l.key) - 4 group by 1;
select count(*), count(w.wave_id), count(c.code_id) from waves w full join code c on c.code_id > w.cu + 30;
select count(*) from waves a, waves b, labels;
select count(*) from waves a join waves b on a.begin_time < b.begin_time;

-- Subqueries and sets.
select wave_id, seq from instructions where stall = (select max(stall) from instructions);
select name, (select count(*) from code where code.capture_id = captures.capture_id) as size from captures;
select name, (select max(seq) from instructions where seq < 0) as absent from captures;
select count(*) from instructions where seq = (select cu from waves where wave_id = 0 and begin_time = 2040);
select sum(cu * (select max(slot) from waves)) from waves;
select name from captures c where not exists (select 1 from waves w where w.capture_id = c.capture_id);
select name from captures where capture_id in (select capture_id from waves) or name = 'first';
select text from code where code_id not in (select code_id from instruction_stats where hits > 20);
select text from code where code_id not in (select code_id from instruction_stats);
select code_id from code except select code_id from instructions where stall > 0;
select code_id from code intersect select code_id from instructions where stall > 0;
select category from instructions union select key from labels union all select 'x';
select n, sum(c) from (select cu as n, count(*) as c from waves group by 1 union all select seq, count(*) from instructions group by 1) group by 1;
select time as t from instructions where seq < 2 union all select end_time from waves order by t;
select count(*) from (select 1 from waves join instructions using (wave_id) union all select 1 from waves);
select cu, seq from waves join instructions using (wave_id) where seq < 2 union all select cu, slot from waves;
select string_agg(distinct word, ' ' order by word) from (select text as word from code union all select name from kernels) group by length(word);
select c.code_id from (select code_id from code where code_id >= 0) c, waves union all select seq from instructions;

-- Tables without rows.
select * from markers;
select count(*) from markers;
select * from waves where capture_id = 1;
select count(*), count(m.capture_id) from waves w left join markers m using (capture_id);
select capture_id from markers union all select capture_id from waves union all select 1;
select count(*) from waves union all select count(*) from labels union all select count(*) from markers;

-- What stays on this machine.
select table_name from information_schema.tables;
select t.table_name, count(*) from information_schema.tables t join waves on t.table_name = 'waves' group by 1;
with recursive up as (select 0 as n union all select n + 1 from up where n < 3) select n, count(*) from up join instructions on seq = n group by 1;
select value, count(*) from range(4) join instructions on seq = value group by 1;
describe waves;

-- What a session makes.
create view long_stalls as select * from instructions where stall > 8;
create table totals as select wave_id, sum(stall) as stall from long_stalls group by 1;
select t.stall, w.cu from totals t join waves w using (wave_id);
select v.label, count(*) from (values (0, 'it''s'), (1, 'é')) v (seq, label) join instructions using (seq) group by 1;
select cast(seq as varchar) || category, category ~ '^v', seq in (1, 2, 3, 5, 8), category like '%\_%' from instructions;
select h.instruction, s.hits from hotspots(kernel => 'gemm') h join instruction_stats s using (hits);
