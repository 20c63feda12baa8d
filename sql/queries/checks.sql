-- The one-column checks of the tables in $1 (an oid array), as [id, expression].
-- pg_get_expr waits for a locked table, so the caller must guard against that.
-- pg_get_constraintdef would read the transaction's snapshot, which may be old.
SELECT json_build_array(conrelid::int8, pg_get_expr(conbin, conrelid))::text
FROM pg_constraint
WHERE conrelid = ANY ($1::text::oid[])
  AND contype = 'c' AND cardinality(conkey) = 1
  -- Deparsing is slow on a wide table, so skip the likes of jsonb_typeof(x) = 'object'.
  AND (conbin::text LIKE '%{SCALARARRAYOPEXPR %'
       OR (conbin::text LIKE '%:constbyval false%' AND conbin::text NOT LIKE '%:funcformat 0 %'))
ORDER BY conrelid, conname
