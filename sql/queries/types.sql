-- One JSON object for each [type, modifier] pair in $1 (a JSON array), seen through domains and arrays.
SELECT json_build_object('key', pair, 'name', format_type(wanted.id, wanted.modifier), 'base', base,
                         'parts', parts, 'labels', labels, 'checks', checks)::text
FROM json_array_elements($1::text::json) pair,
LATERAL (SELECT (pair ->> 0)::oid, (pair ->> 1)::int) wanted (id, modifier),
LATERAL (
    WITH RECURSIVE chain (id, modifier, is_array, parts) AS (
        SELECT wanted.id, wanted.modifier, false, ARRAY[wanted.id]
        UNION ALL
        SELECT inner_type, CASE t.typtype WHEN 'd' THEN t.typtypmod ELSE modifier END,
               is_array OR t.typtype <> 'd', parts || inner_type
        FROM chain JOIN pg_type t ON t.oid = chain.id,
        LATERAL (SELECT CASE t.typtype WHEN 'd' THEN t.typbasetype ELSE t.typelem END) step (inner_type)
        WHERE t.typtype = 'd' OR (t.typelem <> 0 AND t.typlen = -1 AND t.typstorage <> 'p')
    )
    SELECT CASE (SELECT typtype FROM pg_type WHERE oid = id) WHEN 'e' THEN 'text' ELSE format_type(id, modifier) END
               || CASE WHEN is_array THEN '[]' ELSE '' END AS base,
           parts::int8[] AS parts,
           ARRAY(SELECT enumlabel FROM pg_enum WHERE enumtypid = id ORDER BY enumsortorder) AS labels,
           ARRAY(SELECT pg_get_expr(conbin, 0) FROM pg_constraint
                 WHERE contypid = ANY (parts) AND contype = 'c' ORDER BY contypid, conname) AS checks
    FROM chain ORDER BY cardinality(parts) DESC LIMIT 1
) innermost
