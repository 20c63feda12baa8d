-- One JSON object for each relation in $1 (an oid array). Nothing here locks a relation.
SELECT row_to_json(relation)::text
FROM (
    SELECT c.oid::int8 AS id,
           CASE c.relpersistence WHEN 't' THEN 'pg_temp' ELSE n.nspname END AS schema,
           c.relname AS name,
           CASE c.relkind WHEN 'v' THEN 'view' WHEN 'm' THEN 'materialized_view'
                          WHEN 'f' THEN 'foreign_table' ELSE 'table' END AS kind,
           (SELECT json_agg(json_build_array(attnum, attname, atttypid::int8, atttypmod, attnotnull))
            FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped) AS columns,
           (SELECT json_object_agg(objsubid, description)
            FROM pg_description WHERE objoid = c.oid AND classoid = 'pg_class'::regclass) AS comments,
           ARRAY(SELECT inhparent::int8 FROM pg_inherits WHERE inhrelid = c.oid ORDER BY inhseqno) AS parents,
           -- A key such as date_trunc('day', at) names its columns only in the expression tree.
           CASE c.relkind WHEN 'p' THEN
               (SELECT partattrs::int2[] || ARRAY(
                           SELECT found[1]::int2
                           FROM regexp_matches(partexprs::text, ':varattno (\d+)', 'g') found)
                FROM pg_partitioned_table WHERE partrelid = c.oid)
           END AS partition_key,
           keys.*
    FROM unnest($1::text::oid[]) wanted (id)
    JOIN pg_class c ON c.oid = wanted.id
    JOIN pg_namespace n ON n.oid = c.relnamespace,
    LATERAL (
        SELECT min(k.conkey) FILTER (WHERE k.contype = 'p') AS primary_key,
               json_agg(json_build_array(k.conname, k.conkey, k.confrelid::int8, ARRAY(
                   SELECT (SELECT attname FROM pg_attribute WHERE attrelid = k.confrelid AND attnum = number)
                   FROM unnest(k.confkey) number
               ))) FILTER (WHERE k.contype = 'f') AS foreign_keys,
               -- Only a check that holds a string can list labels.
               count(*) FILTER (WHERE k.contype = 'c' AND cardinality(k.conkey) = 1
                                AND k.conbin::text LIKE '%:constbyval false%') > 0 AS may_list_labels
        FROM pg_constraint k WHERE k.conrelid = c.oid
    ) keys
) relation
