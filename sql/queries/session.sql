-- What the command must know of its connection, before it pins the search path.
SELECT pg_catalog.json_build_object(
    'search_path', pg_catalog.current_schemas(false),
    'schemas', ARRAY(SELECT nspname FROM pg_catalog.pg_namespace WHERE pg_catalog.has_schema_privilege(oid, 'USAGE')),
    'match_values', pg_catalog.current_setting('grasp.match_values', true),
    'extensions', ARRAY(SELECT pg_catalog.json_build_array(extname, extnamespace::pg_catalog.regnamespace)
                        FROM pg_catalog.pg_extension))::pg_catalog.text
