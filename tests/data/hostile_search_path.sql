-- Shadows the catalog's relations, types, operators and functions with ones that fail when used.

CREATE SCHEMA trap;
DO $do$
DECLARE
    r record;
    body text := $$ LANGUAGE plpgsql AS 'BEGIN RAISE EXCEPTION ''ran a planted function''; END' $$;
BEGIN
    CREATE TEMP TABLE concrete AS
    SELECT p.oid, proname, oidvectortypes(proargtypes) AS arguments, prorettype::regtype AS result
    FROM pg_proc p
    WHERE pronamespace = 'pg_catalog'::regnamespace AND NOT EXISTS (
        SELECT FROM pg_type t WHERE t.oid = ANY (proargtypes::oid[] || prorettype) AND typtype = 'p'
            AND typname NOT IN ('anyarray', 'anyelement', 'anycompatiblearray', 'anycompatible'))
        AND prorettype <> 'anyarray'::regtype AND proname NOT LIKE '%\_in';
    FOR r IN SELECT * FROM concrete LOOP
        EXECUTE format('CREATE FUNCTION trap.%I(%s) RETURNS %s %s', r.proname, r.arguments, r.result, body);
    END LOOP;
    FOR r IN SELECT oprname, oprleft::regtype AS l, oprright::regtype AS r, proname
             FROM pg_operator JOIN concrete ON concrete.oid = oprcode WHERE oprleft <> 0 LOOP
        EXECUTE format('CREATE OPERATOR trap.%s (LEFTARG = %s, RIGHTARG = %s, FUNCTION = trap.%I)',
                       r.oprname, r.l, r.r, r.proname);
    END LOOP;
    FOR r IN SELECT relname FROM pg_class WHERE relkind IN ('r', 'v')
             AND (relnamespace = 'pg_catalog'::regnamespace OR relname LIKE 'grasp%') LOOP
        EXECUTE format('CREATE TYPE trap.%I AS ()', r.relname);
        EXECUTE format('CREATE TEMP VIEW %I AS SELECT', r.relname);
    END LOOP;
    CREATE TYPE trap.text AS ();
    CREATE TYPE trap.name AS ();
    CREATE TYPE trap.oid AS ();
    CREATE TYPE trap.jsonb AS ();
    CREATE TYPE trap.regclass AS ();
END $do$;
SET search_path = trap, pg_catalog;
