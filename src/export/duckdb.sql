-- A wavelake dataset as it was when this was exported. Use it with: duckdb -init THIS_FILE
-- Tables and views have their usual names, and a canned query is a table macro: from hotspots(kernel => 'gemm');

create or replace temp macro wavelake_literal(value, type_name) as
    'cast(' || coalesce('''' || replace(cast(value as varchar), '''', '''''') || '''', 'null') || ' as ' || type_name || ')';

-- A filter takes one value or a list.
create or replace temp macro wavelake_list(value) as case
    when value is null then cast([] as varchar[])
    when typeof(value) like '%[]' then try_cast(value as varchar[])
    else [cast(value as varchar)]
end;

-- From the pattern of --kernel to one for `ilike`.
create or replace temp macro wavelake_pattern(pattern) as
    case when pattern like '^%' then '' else '%' end
    || translate(regexp_replace(regexp_replace(pattern, '^\^|\$$', '', 'g'), '([\\%_])', '\\\1', 'g'), '*…', '%%')
    || case when pattern like '%$' then '' else '%' end;
