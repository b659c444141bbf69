-- The instructions of one row of functions.sql, once for each inline frame from the outermost.
-- Without a hash, code outside any kernel can belong to another one, so it is listed only if it was hit.
select
    c.code_id, case when c.function_hash is null then c.code_id else c.function_offset end as place,
    c.function_hash is not null or coalesce(c.kernel_id, -1) = $kernel as belongs,
    c.vaddr, c.text, case when coalesce(m.depth, 0) = 0 then c.function_name end as function_name,
    m.function, m.file, nullif(m.line, 0) as line
from (select * from code where capture_id = $capture) c
left join (select * from source_mappings where capture_id = $capture) m on m.code_id = c.code_id
where coalesce(c.function_hash, c.capture_id) = $home
    and (c.function_hash is not null or coalesce(c.kernel_id, $kernel) = $kernel)
order by c.code_object_id nulls last, c.vaddr nulls last, c.code_id, m.depth desc
