-- The glossary as the role sees it, for the command: one JSON object for each entry that resolves.
SELECT json_build_object('term', json_build_array(term, relation::oid::int8, column_name, definition))::text
FROM @extschema@.grasp_terms WHERE NOT dangling
UNION ALL
SELECT json_build_object('join', json_build_array(left_table::oid::int8, left_columns,
                                                  right_table::oid::int8, right_columns))::text
FROM @extschema@.grasp_joins WHERE NOT dangling
UNION ALL
SELECT json_build_object('example', json_build_array(question, sql, reads))::text
FROM @extschema@.grasp_examples WHERE NOT dangling
