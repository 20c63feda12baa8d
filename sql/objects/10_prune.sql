-- The functions are VOLATILE so that the planner runs each call once, and never in a parallel
-- worker, which has neither this backend's caches nor its temporary tables.

CREATE FUNCTION grasp_prune(
    question text,
    schemas text[] DEFAULT NULL,
    max_tables int DEFAULT NULL,
    margin float8 DEFAULT NULL,
    include_tables regclass[] DEFAULT NULL,
    exclude_tables regclass[] DEFAULT NULL,
    engine text DEFAULT NULL,
    max_depth int DEFAULT NULL)
RETURNS jsonb
LANGUAGE c VOLATILE AS 'MODULE_PATHNAME', 'grasp_prune_wrapper';

COMMENT ON FUNCTION grasp_prune IS 'The tables, columns and joins that a question needs';

CREATE FUNCTION grasp_explain(
    question text,
    schemas text[] DEFAULT NULL,
    max_tables int DEFAULT NULL,
    margin float8 DEFAULT NULL,
    include_tables regclass[] DEFAULT NULL,
    exclude_tables regclass[] DEFAULT NULL,
    engine text DEFAULT NULL,
    max_depth int DEFAULT NULL)
RETURNS TABLE (
    schema_name text,
    table_name text,
    column_name text,
    score float8,
    threshold float8,
    kept boolean,
    reason text)
LANGUAGE c VOLATILE ROWS 100 AS 'MODULE_PATHNAME', 'grasp_explain_wrapper';

COMMENT ON FUNCTION grasp_explain IS 'The answer of grasp_prune as rows, with the near misses';

CREATE FUNCTION grasp_status() RETURNS jsonb
LANGUAGE c VOLATILE AS 'MODULE_PATHNAME', 'grasp_status_wrapper';

COMMENT ON FUNCTION grasp_status IS 'The model, device, runtime and cache sizes of this connection';

CREATE FUNCTION grasp_refresh() RETURNS void
LANGUAGE c VOLATILE AS 'MODULE_PATHNAME', 'grasp_refresh_wrapper';

COMMENT ON FUNCTION grasp_refresh IS 'Drops the caches and the model that this connection holds';
