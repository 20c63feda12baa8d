CREATE FUNCTION grasp_context(
    question text,
    schemas text[] DEFAULT NULL,
    max_tables int DEFAULT NULL,
    margin float8 DEFAULT NULL,
    include_tables regclass[] DEFAULT NULL,
    exclude_tables regclass[] DEFAULT NULL,
    engine text DEFAULT NULL,
    max_depth int DEFAULT NULL,
    format text DEFAULT NULL,
    max_tokens int DEFAULT NULL,
    sample_rows int DEFAULT NULL,
    examples int DEFAULT NULL)
RETURNS text
LANGUAGE c VOLATILE AS 'MODULE_PATHNAME', 'grasp_context_wrapper';

COMMENT ON FUNCTION grasp_context IS 'The part of the schema that a question needs, as text for a prompt';

CREATE FUNCTION grasp_check_sql(sql text) RETURNS text
LANGUAGE c VOLATILE AS 'MODULE_PATHNAME', 'grasp_check_sql_wrapper';

COMMENT ON FUNCTION grasp_check_sql IS
    'Returns the statement if it is one read-only SELECT that this role may run, or raises an error; never runs it';

CREATE FUNCTION grasp_sql(
    question text,
    schemas text[] DEFAULT NULL,
    max_tables int DEFAULT NULL,
    margin float8 DEFAULT NULL,
    include_tables regclass[] DEFAULT NULL,
    exclude_tables regclass[] DEFAULT NULL,
    engine text DEFAULT NULL,
    max_depth int DEFAULT NULL,
    format text DEFAULT NULL,
    max_tokens int DEFAULT NULL,
    sample_rows int DEFAULT NULL,
    examples int DEFAULT NULL)
RETURNS text
LANGUAGE c VOLATILE AS 'MODULE_PATHNAME', 'grasp_sql_wrapper';

COMMENT ON FUNCTION grasp_sql IS 'One checked SELECT for a question, written by the LLM at grasp.llm_url; never runs it';

-- It spends the server's API key and sends names off the machine.
REVOKE EXECUTE ON FUNCTION grasp_sql FROM PUBLIC;
