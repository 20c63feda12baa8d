-- [id, column, values] for each [id, schema, table, column] in $1 (a JSON array). pg_stats obeys
-- privileges and row security, and takes no lock.
SELECT json_build_array(wanted -> 0, wanted -> 3, (
           -- Where the values come from a fixed list, the histogram holds the rarer ones.
           SELECT json_agg(json_build_array(array_to_json(most_common_vals), array_to_json(most_common_elems),
                                            CASE WHEN n_distinct > 0 THEN array_to_json(histogram_bounds) END))
           FROM pg_stats
           WHERE schemaname = schema_name AND tablename = table_name AND attname = column_name))::text
FROM json_array_elements($1::text::json) wanted,
LATERAL (SELECT (wanted ->> 1)::name, (wanted ->> 2)::name, (wanted ->> 3)::name OFFSET 0)
    names (schema_name, table_name, column_name)
