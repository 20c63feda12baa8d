-- The stored tree of each domain check that making a value of a type in $1 (an oid[]) can run.
WITH RECURSIVE part (id) AS (
    SELECT unnest($1::text::oid[])
    UNION
    SELECT inner_type
    FROM part JOIN pg_type t ON t.oid = part.id,
    LATERAL (
        VALUES (typbasetype), (typelem)
        UNION ALL SELECT atttypid FROM pg_attribute WHERE attrelid = typrelid AND attnum > 0
        UNION ALL SELECT rngsubtype FROM pg_range WHERE t.oid IN (rngtypid, rngmultitypid)
    ) step (inner_type)
    WHERE inner_type >= 16384
)
SELECT conbin::text FROM pg_constraint WHERE contypid = ANY (ARRAY(SELECT id FROM part)) AND contype = 'c'
