-- The storage has a schema of its own, so that GRANT ... ON ALL TABLES IN SCHEMA does not reach it.
-- It holds names and no OIDs: an entry outlives its table, and restores wherever the table is absent.

CREATE SCHEMA grasp_internal;

COMMENT ON SCHEMA grasp_internal IS 'Internal: where grasp keeps terms, examples and joins';

CREATE TABLE grasp_internal.glossary (
    id text PRIMARY KEY,
    kind text NOT NULL,
    phrase text NOT NULL,
    body text,
    names jsonb NOT NULL,
    added_by text NOT NULL,
    added_at timestamptz NOT NULL CHECK (pg_catalog.isfinite(added_at))
);

COMMENT ON TABLE grasp_internal.glossary IS 'Internal: the rows behind grasp_terms, grasp_examples and grasp_joins';
COMMENT ON COLUMN grasp_internal.glossary.id IS 'A hash that makes two concurrent copies of an entry one';
COMMENT ON COLUMN grasp_internal.glossary.kind IS 'term, example or join; any other kind is kept and ignored';
COMMENT ON COLUMN grasp_internal.glossary.phrase IS 'The term or the question; empty for a join';
COMMENT ON COLUMN grasp_internal.glossary.body IS 'The definition or the SQL';
COMMENT ON COLUMN grasp_internal.glossary.names IS
    '[{schema, table, column}] as they were at added_at. A term: its target, then what its definition names. '
    'An example: all that it reads. A join: the left columns, then the right';

CREATE TABLE grasp_internal.renames (
    old_name text[] PRIMARY KEY,
    new_name text[] NOT NULL,
    renamed_at timestamptz NOT NULL CHECK (pg_catalog.isfinite(renamed_at))
);

COMMENT ON TABLE grasp_internal.renames IS
    'Internal: the last rename of each {schema}, {schema, table} or {schema, table, column} in the glossary';

SELECT pg_catalog.pg_extension_config_dump('grasp_internal.glossary', '');
SELECT pg_catalog.pg_extension_config_dump('grasp_internal.renames', '');

-- What the database's owner needs to dump and restore, and no more.
GRANT USAGE ON SCHEMA grasp_internal TO pg_database_owner;
GRANT SELECT, INSERT ON grasp_internal.glossary, grasp_internal.renames TO pg_database_owner;

CREATE FUNCTION grasp_internal.announce_write() RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'grasp_announce_write_wrapper';

COMMENT ON FUNCTION grasp_internal.announce_write IS 'Internal: makes every connection reread the glossary';

-- Logical replication fires only row triggers, and only those enabled ALWAYS.
CREATE TRIGGER announce_write AFTER INSERT OR UPDATE OR DELETE ON grasp_internal.glossary
FOR EACH ROW EXECUTE FUNCTION grasp_internal.announce_write();
CREATE TRIGGER announce_write AFTER INSERT OR UPDATE OR DELETE ON grasp_internal.renames
FOR EACH ROW EXECUTE FUNCTION grasp_internal.announce_write();
ALTER TABLE grasp_internal.glossary ENABLE ALWAYS TRIGGER announce_write;
ALTER TABLE grasp_internal.renames ENABLE ALWAYS TRIGGER announce_write;

CREATE FUNCTION grasp_internal.follow_rename(command pg_ddl_command) RETURNS void
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'grasp_follow_rename_wrapper';

COMMENT ON FUNCTION grasp_internal.follow_rename IS 'Internal: records the command if it is a rename';

-- PL/pgSQL with a handler, so that DDL works without the library and never waits for the storage.
-- Every name is qualified, which is cheaper than setting search_path.
CREATE FUNCTION grasp_internal.on_alter() RETURNS event_trigger
LANGUAGE plpgsql SECURITY DEFINER SET lock_timeout = '20ms' AS $$
BEGIN
    -- Unlike a query, the size also shows an entry that is not committed yet.
    IF pg_catalog.pg_relation_size('grasp_internal.glossary'::pg_catalog.regclass, 'main'::pg_catalog.text)
       OPERATOR(pg_catalog.>) 0 THEN
        PERFORM grasp_internal.follow_rename(command) FROM pg_catalog.pg_event_trigger_ddl_commands();
    END IF;
EXCEPTION WHEN OTHERS THEN
    RAISE LOG 'grasp could not check a command for a rename: %', SQLERRM;
END
$$;

COMMENT ON FUNCTION grasp_internal.on_alter IS 'Internal: the event trigger for renames';

REVOKE ALL ON FUNCTION grasp_internal.announce_write, grasp_internal.follow_rename, grasp_internal.on_alter
FROM PUBLIC;

CREATE EVENT TRIGGER grasp_follow_renames ON ddl_command_end
WHEN TAG IN ('ALTER TABLE', 'ALTER VIEW', 'ALTER MATERIALIZED VIEW', 'ALTER FOREIGN TABLE', 'ALTER SCHEMA')
EXECUTE FUNCTION grasp_internal.on_alter();
ALTER EVENT TRIGGER grasp_follow_renames ENABLE ALWAYS;

COMMENT ON EVENT TRIGGER grasp_follow_renames IS 'Lets terms, examples and joins follow a renamed object';
