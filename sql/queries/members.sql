-- The ids of the users' relations among $1 (an oid array; NULL means all): no system object,
-- no member of an extension, and no temporary table of another connection.
SELECT c.oid::text
FROM unnest(coalesce($1::text::oid[], ARRAY(
         SELECT oid FROM pg_class WHERE oid >= 16384 AND relkind IN ('r', 'p', 'v', 'm', 'f')))) wanted (id)
JOIN pg_class c ON c.oid = wanted.id
WHERE c.oid >= 16384
  AND c.relkind IN ('r', 'p', 'v', 'm', 'f')
  AND (c.relpersistence <> 't' OR c.relnamespace = pg_my_temp_schema())
  AND c.relnamespace <> ALL (ARRAY(SELECT oid FROM pg_namespace WHERE nspname IN ('pg_catalog', 'information_schema')))
  AND NOT EXISTS (SELECT FROM pg_depend
                  WHERE classid = 'pg_class'::regclass AND objid = c.oid AND objsubid = 0 AND deptype = 'e')
