-- psql -v question='Which suppliers sell herbs?' -f examples/ask.sql
\pset tuples_only on
\pset format unaligned
SELECT grasp_context(:'question');
