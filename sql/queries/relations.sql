-- One JSON object for each relation in $1 (an oid array). Nothing here locks a relation.
-- The version must equal that of versions.sql; summing it here spares a pass over the catalog.
SELECT row_to_json(relation)::text
FROM (
    SELECT c.oid::int8 AS id,
           hashtext(n.nspname::text)::int8 + (hashtext(c.xmin::text) # hashtid(c.ctid)) + coalesce(a.version, 0)
               + coalesce(d.version, 0) + coalesce(i.version, 0) + coalesce(k.version, 0) AS version,
           CASE c.relpersistence WHEN 't' THEN 'pg_temp' ELSE n.nspname END AS schema,
           c.relname AS name,
           CASE c.relkind WHEN 'v' THEN 'view' WHEN 'm' THEN 'materialized_view'
                          WHEN 'f' THEN 'foreign_table' ELSE 'table' END AS kind,
           -- A key such as date_trunc('day', at) names its columns only in the expression tree.
           CASE c.relkind WHEN 'p' THEN
               (SELECT partattrs::int2[] || ARRAY(
                           SELECT found[1]::int2
                           FROM regexp_matches(partexprs::text, ':varattno (\d+)', 'g') found)
                FROM pg_partitioned_table WHERE partrelid = c.oid)
           END AS partition_key,
           a.columns, d.comments, i.parents, k.primary_key, k.foreign_keys, k.may_list_labels
    FROM unnest($1::text::oid[]) wanted (id)
    JOIN pg_class c ON c.oid = wanted.id
    JOIN pg_namespace n ON n.oid = c.relnamespace,
    LATERAL (
        SELECT sum(hashtext(xmin::text) # hashtid(ctid)) AS version,
               json_agg(json_build_array(attnum, attname, atttypid::int8, atttypmod, attnotnull)) AS columns
        FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped
    ) a,
    LATERAL (
        SELECT sum(hashtext(xmin::text) # hashtid(ctid)) AS version, json_object_agg(objsubid, description) AS comments
        FROM pg_description WHERE objoid = c.oid AND classoid = 'pg_class'::regclass
    ) d,
    LATERAL (
        SELECT sum(hashtext(xmin::text) # hashtid(ctid)) AS version, array_agg(inhparent::int8 ORDER BY inhseqno) AS parents
        FROM pg_inherits WHERE inhrelid = c.oid
    ) i,
    LATERAL (
        SELECT sum(hashtext(xmin::text) # hashtid(ctid)) AS version,
               min(conkey) FILTER (WHERE contype = 'p') AS primary_key,
               json_agg(json_build_array(conname, conkey, confrelid::int8, ARRAY(
                   SELECT (SELECT attname FROM pg_attribute WHERE attrelid = confrelid AND attnum = number)
                   FROM unnest(confkey) number
               ))) FILTER (WHERE contype = 'f') AS foreign_keys,
               -- Only a check that holds a string or a list can list labels.
               count(*) FILTER (WHERE contype = 'c' AND cardinality(conkey) = 1
                                AND conbin::text LIKE ANY (ARRAY['%:constbyval false%', '%{SCALARARRAYOPEXPR %']))
                   > 0 AS may_list_labels
        FROM pg_constraint WHERE conrelid = c.oid
    ) k
) relation
