-- [id, version] for each relation in $1 (an oid array), at half the cost of relations.sql.
-- The version covers every catalog row that relations.sql reads: an updated row has a new xmin or
-- ctid. VACUUM and ANALYZE write in place and leave it alone.
SELECT json_build_array(c.oid::int8, hashtext(n.nspname::text)::int8 + (
           SELECT sum(hashtext(r.xmin::text) # hashtid(r.ctid))
           FROM (SELECT c.xmin, c.ctid
                 UNION ALL SELECT xmin, ctid FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped
                 UNION ALL SELECT xmin, ctid FROM pg_constraint WHERE conrelid = c.oid
                 UNION ALL SELECT xmin, ctid FROM pg_inherits WHERE inhrelid = c.oid
                 UNION ALL SELECT xmin, ctid FROM pg_description
                           WHERE objoid = c.oid AND classoid = 'pg_class'::regclass) r))::text
FROM unnest($1::text::oid[]) wanted (id)
JOIN pg_class c ON c.oid = wanted.id
JOIN pg_namespace n ON n.oid = c.relnamespace
