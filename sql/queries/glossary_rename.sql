-- Records those renames in $1, a JSON array, that an entry may need. The others are left out, so
-- that tools that rename a new staging table on every run do not make the table grow.
INSERT INTO grasp_internal.renames
SELECT old_name, new_name, clock_timestamp()
FROM json_to_recordset($1::json) AS rename (old_name text[], new_name text[]),
LATERAL (SELECT CASE cardinality(old_name) WHEN 1 THEN 'schema' ELSE 'table' END,
                coalesce(old_name[2], old_name[1])) renamed (level, name)
WHERE EXISTS (SELECT FROM grasp_internal.glossary WHERE names @> jsonb_build_array(jsonb_build_object(level, name)))
   OR EXISTS (SELECT FROM grasp_internal.renames earlier WHERE name = ANY (earlier.new_name))
   -- There may be entries that this snapshot does not show.
   OR current_setting('transaction_isolation') <> 'read committed'
   OR EXISTS (SELECT FROM pg_locks
              WHERE relation = 'grasp_internal.glossary'::regclass AND mode = 'RowExclusiveLock')
ON CONFLICT (old_name) DO UPDATE SET new_name = excluded.new_name, renamed_at = excluded.renamed_at
