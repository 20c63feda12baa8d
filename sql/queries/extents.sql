-- [id, pages] for each relation in $1 (an oid array) whose rows are stored here and can be read.
-- pg_relation_size waits for a locked table, so the caller must guard against that.
SELECT json_build_array(c.oid::int8, pg_relation_size(c.oid) / current_setting('block_size')::int)::text
FROM unnest($1::text::oid[]) wanted (id)
JOIN pg_class c ON c.oid = wanted.id
WHERE c.relkind IN ('r', 'm') AND c.relispopulated AND (c.relpersistence = 'p' OR NOT pg_is_in_recovery())
  AND c.relam = (SELECT oid FROM pg_am WHERE amname = 'heap')
