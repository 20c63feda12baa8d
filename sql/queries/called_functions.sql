-- One JSON object for each function in $1 (an oid[]), and for each one behind a user's aggregate.
-- OIDs below 16384 are built in.
WITH shipped (class, id, extension) AS NOT MATERIALIZED (
    SELECT classid, objid, extname FROM pg_depend JOIN pg_extension e ON e.oid = refobjid
    WHERE refclassid = 'pg_extension'::regclass AND deptype = 'e'
), called (id, is_direct) AS (
    SELECT unnest($1::text::oid[]), true
    UNION ALL
    SELECT unnest(ARRAY[aggtransfn, aggfinalfn, aggcombinefn, aggserialfn, aggdeserialfn,
                        aggmtransfn, aggminvtransfn, aggmfinalfn]::oid[]), false
    FROM pg_aggregate
    WHERE aggfnoid = ANY ($1::text::oid[]) AND aggfnoid::oid >= 16384
      AND NOT EXISTS (SELECT FROM shipped WHERE class = 'pg_proc'::regclass AND id = aggfnoid)
)
SELECT json_build_object(
    'name', proname,
    'defaults', CASE WHEN p.oid >= 16384 THEN proargdefaults::text END,
    'volatility', provolatile,
    'permitted', NOT is_direct OR has_function_privilege(p.oid, 'EXECUTE'),
    'source', CASE WHEN p.oid < 16384 THEN 'pg_catalog'
                   ELSE (SELECT extension FROM shipped WHERE class = 'pg_proc'::regclass AND id = p.oid) END,
    -- Whether it is behind a type, or a shipped operator or cast. Only superusers create types' functions.
    'is_syntax', provolatile = 's' AND (
        EXISTS (SELECT FROM pg_operator o
                WHERE oprcode = p.oid
                  AND (o.oid < 16384 OR EXISTS (SELECT FROM shipped WHERE class = o.tableoid AND id = o.oid)))
        OR EXISTS (SELECT FROM pg_cast c
                   WHERE castfunc = p.oid
                     AND (c.oid < 16384 OR EXISTS (SELECT FROM shipped WHERE class = c.tableoid AND id = c.oid)))
        OR EXISTS (SELECT FROM pg_type
                   WHERE p.oid IN (typinput, typoutput) AND (oid < 16384 OR typtype = 'b'))))::text
FROM called JOIN pg_proc p ON p.oid = called.id
