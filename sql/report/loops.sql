-- The loops of the functions with one `home`, each before those inside it.
select l.code_id, l.first_code_id, l.last_code_id, l.file, l.first_line, l.last_line
from (select * from loops where capture_id = $capture) l
join (select * from code where capture_id = $capture) c on c.code_id = l.code_id
where coalesce(c.function_hash, c.capture_id) = $home
order by l.nest_order
