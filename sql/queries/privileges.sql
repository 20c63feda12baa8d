-- What the current role may select from each relation in $1 (an oid array), as [id, access]:
-- "all", "none" or {"columns": [...]}.
SELECT json_build_array(c.oid::int8, CASE
           WHEN has_schema_privilege(c.relnamespace, 'USAGE') IS NOT TRUE THEN '"none"'
           WHEN has_table_privilege(c.oid, 'SELECT') THEN '"all"'
           ELSE coalesce((SELECT json_build_object('columns', json_agg(attname))
                          FROM pg_attribute
                          WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped
                            AND CASE WHEN attacl IS NOT NULL THEN has_column_privilege(attrelid, attnum, 'SELECT') END
                          HAVING count(*) > 0), '"none"')
       END)::text
FROM unnest($1::text::oid[]) wanted (id)
JOIN pg_class c ON c.oid = wanted.id
