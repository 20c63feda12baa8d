-- The server announces almost every schema change by itself. These triggers announce the rest, and
-- send the optional NOTIFY. They are PL/pgSQL with a handler, so that DDL works without the library.

CREATE FUNCTION grasp_internal_invalidate(relation oid) RETURNS void
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'grasp_internal_invalidate_wrapper';

COMMENT ON FUNCTION grasp_internal_invalidate IS 'Internal: makes every connection reread a relation';

CREATE FUNCTION grasp_internal_notify() RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'grasp_internal_notify_wrapper';

COMMENT ON FUNCTION grasp_internal_notify IS 'Internal: sends grasp_schema_changed if the transaction commits';

CREATE FUNCTION grasp_internal_on_silent_change() RETURNS event_trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF tg_tag = 'COMMENT' THEN
        PERFORM @extschema@.grasp_internal_invalidate(objid)
        FROM pg_event_trigger_ddl_commands() WHERE classid = 'pg_class'::regclass;
    ELSE
        -- ALTER EXTENSION does not report which member it added or dropped; 0 stands for all.
        PERFORM @extschema@.grasp_internal_invalidate(0::oid);
    END IF;
EXCEPTION WHEN OTHERS THEN
    RAISE LOG 'grasp could not announce a schema change: %', SQLERRM;
END
$$;

COMMENT ON FUNCTION grasp_internal_on_silent_change IS 'Internal: the event trigger for comments and extension members';

CREATE FUNCTION grasp_internal_on_ddl() RETURNS event_trigger
LANGUAGE plpgsql SECURITY DEFINER AS $$
BEGIN
    -- This runs on all DDL, so it leaves early and spares the cost of a SET clause. Every name is
    -- qualified instead.
    IF coalesce(pg_catalog.current_setting('grasp.notify', true) OPERATOR(pg_catalog.=) 'off', true) THEN
        RETURN;
    END IF;
    BEGIN
        IF tg_event OPERATOR(pg_catalog.=) 'sql_drop' THEN
            PERFORM FROM pg_catalog.pg_event_trigger_dropped_objects() WHERE original AND NOT is_temporary;
        ELSE
            PERFORM FROM pg_catalog.pg_event_trigger_ddl_commands()
            WHERE schema_name IS NULL OR schema_name OPERATOR(pg_catalog.<>) 'pg_temp';
        END IF;
        IF FOUND THEN
            PERFORM @extschema@.grasp_internal_notify();
        END IF;
    EXCEPTION WHEN OTHERS THEN
        RAISE LOG 'grasp could not notify of a schema change: %', SQLERRM;
    END;
END
$$;

COMMENT ON FUNCTION grasp_internal_on_ddl IS 'Internal: the event trigger behind grasp.notify';

REVOKE ALL ON FUNCTION grasp_internal_invalidate, grasp_internal_notify,
    grasp_internal_on_silent_change, grasp_internal_on_ddl FROM PUBLIC;

CREATE EVENT TRIGGER grasp_silent_change ON ddl_command_end WHEN TAG IN ('COMMENT', 'ALTER EXTENSION')
EXECUTE FUNCTION grasp_internal_on_silent_change();
CREATE EVENT TRIGGER grasp_notify_ddl ON ddl_command_end EXECUTE FUNCTION grasp_internal_on_ddl();
CREATE EVENT TRIGGER grasp_notify_drop ON sql_drop EXECUTE FUNCTION grasp_internal_on_ddl();

-- Restores and replication tools run DDL with session_replication_role = replica.
ALTER EVENT TRIGGER grasp_silent_change ENABLE ALWAYS;
ALTER EVENT TRIGGER grasp_notify_ddl ENABLE ALWAYS;
ALTER EVENT TRIGGER grasp_notify_drop ENABLE ALWAYS;

COMMENT ON EVENT TRIGGER grasp_silent_change IS 'Tells grasp of comments and of extension members';
COMMENT ON EVENT TRIGGER grasp_notify_ddl IS 'Sends grasp_schema_changed when grasp.notify is on';
COMMENT ON EVENT TRIGGER grasp_notify_drop IS 'Sends grasp_schema_changed when grasp.notify is on';
