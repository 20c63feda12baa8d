CREATE FUNCTION grasp_add_term(
    term text,
    relation regclass,
    column_name text DEFAULT NULL,
    definition text DEFAULT NULL)
RETURNS void
LANGUAGE c VOLATILE AS 'MODULE_PATHNAME', 'grasp_add_term_wrapper';

COMMENT ON FUNCTION grasp_add_term IS 'Says that a word or phrase means a table or a column';

CREATE FUNCTION grasp_remove_term(term text, relation regclass DEFAULT NULL, column_name text DEFAULT NULL)
RETURNS int
LANGUAGE c VOLATILE AS 'MODULE_PATHNAME', 'grasp_remove_term_wrapper';

COMMENT ON FUNCTION grasp_remove_term IS 'Removes a term, or some of its meanings, and returns how many';

CREATE FUNCTION grasp_add_example(question text, sql text) RETURNS void
LANGUAGE c VOLATILE AS 'MODULE_PATHNAME', 'grasp_add_example_wrapper';

COMMENT ON FUNCTION grasp_add_example IS 'Stores a solved question. The SQL is analyzed and never run';

CREATE FUNCTION grasp_remove_example(question text) RETURNS int
LANGUAGE c VOLATILE AS 'MODULE_PATHNAME', 'grasp_remove_example_wrapper';

COMMENT ON FUNCTION grasp_remove_example IS 'Removes a solved question, and returns how many examples that was';

CREATE FUNCTION grasp_add_join(left_table regclass, left_columns text[], right_table regclass, right_columns text[])
RETURNS void
LANGUAGE c VOLATILE AS 'MODULE_PATHNAME', 'grasp_add_join_wrapper';

COMMENT ON FUNCTION grasp_add_join IS 'Adds a join that no foreign key declares';

CREATE FUNCTION grasp_remove_join(
    left_table regclass,
    left_columns text[] DEFAULT NULL,
    right_table regclass DEFAULT NULL,
    right_columns text[] DEFAULT NULL)
RETURNS int
LANGUAGE c VOLATILE AS 'MODULE_PATHNAME', 'grasp_remove_join_wrapper';

COMMENT ON FUNCTION grasp_remove_join IS 'Removes the added joins that match, and returns how many';

CREATE FUNCTION grasp_remove_dangling() RETURNS int
LANGUAGE c VOLATILE AS 'MODULE_PATHNAME', 'grasp_remove_dangling_wrapper';

COMMENT ON FUNCTION grasp_remove_dangling IS 'Removes the terms, examples and joins whose object is gone';

-- Entries end up in other people's prompts.
REVOKE ALL ON FUNCTION grasp_add_term, grasp_remove_term, grasp_add_example, grasp_remove_example,
    grasp_add_join, grasp_remove_join, grasp_remove_dangling FROM PUBLIC;

CREATE FUNCTION grasp_evaluate(
    schemas text[] DEFAULT NULL,
    max_tables int DEFAULT NULL,
    margin float8 DEFAULT NULL,
    include_tables regclass[] DEFAULT NULL,
    exclude_tables regclass[] DEFAULT NULL,
    engine text DEFAULT NULL,
    max_depth int DEFAULT NULL)
RETURNS TABLE (level text, examples int, "precision" float8, recall float8, completeness float8, mean_kept float8)
LANGUAGE c VOLATILE ROWS 2 AS 'MODULE_PATHNAME', 'grasp_evaluate_wrapper';

COMMENT ON FUNCTION grasp_evaluate IS 'Precision, recall and completeness on the stored examples, each left out of its own run';

-- It returns only what the calling role may see, so the views have nothing further to hide.
CREATE FUNCTION grasp_internal.entries(kind text) RETURNS jsonb
LANGUAGE c VOLATILE STRICT AS 'MODULE_PATHNAME', 'grasp_entries_wrapper';

COMMENT ON FUNCTION grasp_internal.entries IS 'Internal: the rows of grasp_terms, grasp_examples or grasp_joins';

CREATE VIEW grasp_terms WITH (security_barrier) AS
SELECT term, relation::regclass, schema_name, table_name, column_name, definition, dangling, added_by, added_at
FROM pg_catalog.jsonb_to_recordset(grasp_internal.entries('term')) AS entry (
    term text, relation oid, schema_name text, table_name text, column_name text, definition text,
    dangling boolean, added_by text, added_at timestamptz);

COMMENT ON VIEW grasp_terms IS 'The terms on objects that this role may read';

CREATE VIEW grasp_examples WITH (security_barrier) AS
SELECT *
FROM pg_catalog.jsonb_to_recordset(grasp_internal.entries('example')) AS entry (
    question text, sql text, tables text[], reads jsonb, dangling boolean, added_by text, added_at timestamptz);

COMMENT ON VIEW grasp_examples IS 'The solved questions whose SQL this role may run';

CREATE VIEW grasp_joins WITH (security_barrier) AS
SELECT left_table::regclass, left_columns, right_table::regclass, right_columns, left_name, right_name,
       dangling, added_by, added_at
FROM pg_catalog.jsonb_to_recordset(grasp_internal.entries('join')) AS entry (
    left_table oid, left_columns text[], right_table oid, right_columns text[], left_name text, right_name text,
    dangling boolean, added_by text, added_at timestamptz);

COMMENT ON VIEW grasp_joins IS 'The added joins between columns that this role may read';

GRANT SELECT ON grasp_terms, grasp_examples, grasp_joins TO PUBLIC;
