-- The users' relations among $1 (an oid array; NULL means all), as [id, version].
-- The version changes with any catalog row that relations.sql or checks.sql reads, since an
-- updated row has a new xmin or ctid. VACUUM and ANALYZE write in place and leave it alone.
SELECT json_build_array(c.oid::int8, hashtext(n.nspname::text)::int8 + (
           SELECT sum(hashtext(r.xmin::text) # hashtid(r.ctid))
           FROM (SELECT c.xmin, c.ctid
                 UNION ALL SELECT xmin, ctid FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0
                 UNION ALL SELECT xmin, ctid FROM pg_constraint WHERE conrelid = c.oid
                 UNION ALL SELECT xmin, ctid FROM pg_inherits WHERE inhrelid = c.oid
                 UNION ALL SELECT xmin, ctid FROM pg_description
                           WHERE objoid = c.oid AND classoid = 'pg_class'::regclass) r))::text
FROM unnest(coalesce($1::text::oid[], ARRAY(
         SELECT oid FROM pg_class WHERE oid >= 16384 AND relkind IN ('r', 'p', 'v', 'm', 'f')))) wanted (id)
JOIN pg_class c ON c.oid = wanted.id
JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.oid >= 16384
  AND c.relkind IN ('r', 'p', 'v', 'm', 'f')
  AND (c.relpersistence <> 't' OR c.relnamespace = pg_my_temp_schema())
  AND n.nspname NOT IN ('pg_catalog', 'information_schema')
  AND NOT EXISTS (SELECT FROM pg_depend
                  WHERE classid = 'pg_class'::regclass AND objid = c.oid AND objsubid = 0 AND deptype = 'e')
